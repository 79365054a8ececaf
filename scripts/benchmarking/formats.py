"""Writes one graph in every format and kind of id, and times ranking each. All must give the same scores."""

import json
import sys
from pathlib import Path

from .process import run
from .tools import HERE, Timing

# Rows, with the scale and edge factor of the kron graph that has them.
SIZES = {"1M": (16, 16), "10M": (19, 20)}
URL = '"https://www.site" ({0} % 5003) ".example/articles/" {0} "/index.html"'
LISTS = 'sort -s -k1,1n $G | awk -v n=$N \'{{while (v < $1) printf "\\n%s", {0}; printf " %s", $2}} END {{print ""}}\''

# The file's ending, a shell command that writes it from $G, which has $N vertices from 1 and $M edges, and options.
# Weights depend on the source alone, so they change no score.
FORMATS: dict[str, tuple[str, str, list[str]]] = {
    "Dense integers": ("txt", "cat $G", []),
    "Integer CSV with a header": ("csv", "echo source,target; tr ' ' , < $G", []),
    "CSV with two text columns": (
        "csv",
        """echo source,target,kind,day; awk '{print $1 "," $2 ",link,2024-05-1" NR % 9}' $G""",
        [],
    ),
    "Quoted integers": ("csv", """sed 's/^/"/; s/ /","/; s/$/"/' $G""", []),
    "NetworkX dicts": ("txt", "sed 's/$/ {}/' $G", []),
    "Sparse 64-bit ids": (
        "txt",
        """awk '{printf "%d%010d %d%010d\\n", 1e9 + $1 * 7919 % 7e8, $1, 1e9 + $2 * 7919 % 7e8, $2}' $G""",
        [],
    ),
    "Integer weights": ("txt", "awk '{print $0, $1 % 97 + 1}' $G", ["--weight", "3"]),
    "Decimal weights": ("txt", "awk '{print $0, ($1 % 997 + 1) / 100}' $G", ["--weight", "3"]),
    "URLs": ("csv", f"echo source,target; awk -v OFS=, '{{print {URL.format('$1')}, {URL.format('$2')}}}' $G", []),
    "Quoted URLs": (
        "csv",
        f"echo source,target; awk -v q='\"' -v OFS=, '{{print q {URL.format('$1')} q, q {URL.format('$2')} q}}' $G",
        [],
    ),
    "Matrix Market": ("mtx", "echo %%MatrixMarket matrix coordinate pattern general; echo $N $N $M; cat $G", []),
    "DIMACS": ("gr", "echo p sp $N $M; awk '{print \"a\", $0, 1}' $G", []),
    "Adjacency list": ("adjlist", LISTS.format("++v"), []),
    "METIS": ("graph", 'printf "$N $((M / 2))"; ' + LISTS.format("substr(++v, 1, 0)"), ["--directed"]),
    "gzip": ("gz", "gzip -1 < $G", []),
    "zstd": ("zst", "zstd < $G", []),
    "xz": ("xz", "xz -0 -T0 < $G", []),
    "bzip2": ("bz2", "bzip2 < $G", []),
    "UTF-16": ("txt", "iconv -t UTF-16 $G", []),
}
RENUMBER = "awk '{for (i = 1; i < 3; i++) if (!($i in id)) id[$i] = ++n; print id[$1], id[$2]}'"


def write_once(path: Path, command: str) -> Path:
    if not path.exists():
        run("bash", "-c", f"set -eo pipefail; ({command}) > '{path}.part'; mv '{path}.part' '{path}'")
    return path


class FormatTrial:
    def __init__(self, size: str, binaries: Path, work: Path, threads: int) -> None:
        self.size, self.binaries, self.work, self.threads = size, binaries, work, threads
        scale, factor = SIZES[size]
        generate = f"'{binaries}/barge' generate kron --scale {scale} --edge-factor {factor} --quiet"
        self.graph = write_once(work / f"formats-{size}.el", f"{generate} | {RENUMBER}")
        self.output = work / "formats.scores"
        if not self.graph.with_suffix(".json").exists():
            run(sys.executable, HERE / "reference.py", self.graph)
        self.facts = json.loads(self.graph.with_suffix(".json").read_text())
        self.verified: set[str] = set()

    def file(self, name: str) -> Path:
        ending, command, _ = FORMATS[name]
        variables = f"G='{self.graph}' N={self.facts['vertices']} M={self.facts['edges']}"
        return write_once(
            self.work / f"formats-{self.size}-{name.replace(' ', '-')}.{ending}", f"{variables}; {command}"
        )

    def verify(self, tool: str) -> None:
        """The names differ, so the scores are compared in sorted order; the tests check that names go with scores."""
        if tool not in self.verified:
            error = float(run(sys.executable, HERE / "reference.py", self.graph, "sorted", self.output).output)
            if not error <= 1.01e-6:
                sys.exit(f"{tool} at {self.size}: the L1 error is {error:.3g}")
        self.verified.add(tool)
        self.output.unlink()

    def barge(self, name: str) -> Timing:
        options = [*FORMATS[name][2], "--tol", 1e-6, "--threads", self.threads, "-o", self.output]
        finished = run(self.binaries / "pagerank", self.file(name), *options)
        self.verify(name)
        return Timing(finished.seconds, 0, finished.peak_bytes)

    def peer(self, python: Path, tool: str) -> Timing:
        finished = run(python, HERE / "url_job.py", tool, self.file("URLs"), self.output, threads=self.threads)
        self.verify(tool)
        return Timing(finished.seconds, 0, finished.peak_bytes)
