"""The five Graphalytics algorithms, against GAP on one rank and libgrape-lite on two."""

import json
import sys
from functools import cached_property
from pathlib import Path

from .process import mpirun, run
from .tools import HERE, Timing

GAP_PROGRAMS = {"bfs": "bfs", "sssp": "sssp", "wcc": "cc"}
GAP_GRAPHS = ["kron-22", "uniform-22", "cnr-2000", "road-FLA"]
GRAPE_ALGORITHMS = ["bfs", "sssp", "wcc", "cdlp", "lcc"]
GRAPE_GRAPHS = ["kron-20", "uniform-20", "cnr-2000", "road-FLA"]
DELTAS = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048]


class AlgorithmTrial:
    """All tools get the graph without loops and repeats, as Graphalytics has it."""

    def __init__(self, graph: Path, binaries: Path, threads: int, gap: Path | None, grape: Path | None) -> None:
        self.graph, self.binaries, self.threads, self.gap_folder, self.run_app = graph, binaries, threads, gap, grape
        self.verified: set[tuple[str, str]] = set()
        if not graph.with_suffix(".simple.json").exists():
            run(sys.executable, HERE / "algorithm_reference.py", graph)
        self.root: int = json.loads(graph.with_suffix(".simple.json").read_text())["root"]

    def edges(self, name: str) -> Path:
        return self.graph.with_suffix(".simple.wel" if name == "sssp" else ".simple.el")

    def is_right(self, tool: str, name: str, results: list[Path]) -> bool:
        """Checks a tool's first result, and removes each."""
        verdict = "right"
        if (tool, name) not in self.verified:
            verdict = run(sys.executable, HERE / "algorithm_reference.py", self.graph, name, *results).output.strip()
        self.verified.add((tool, name))
        for path in results:
            path.unlink()
        return verdict == "right"

    def barge(self, name: str, ranks: int) -> Timing:
        output, report = self.graph.with_suffix(".values"), self.graph.with_suffix(".report")
        options: list[object] = ["--threads", self.threads // ranks, "-o", output, "--report", report]
        options += {"bfs": ["--root", self.root], "sssp": ["--root", self.root, "--weight", 3]}.get(name, [])
        finished = run(*(mpirun(ranks) if ranks > 1 else []), self.binaries / "barge", name, self.edges(name), *options)
        if not self.is_right(f"Barge on {ranks}", name, [output]):
            sys.exit(f"barge {name} is wrong on {self.graph.name}")
        facts = json.loads(report.read_text())
        return Timing(finished.seconds, facts["seconds"]["solve"], facts["peak_memory_bytes"])

    @cached_property
    def best_delta(self) -> int:
        """GAP leaves the width of its buckets to the user, so it gets the fastest."""
        assert self.gap_folder
        built = self.graph.with_suffix(".wsg")
        run(self.gap_folder / "converter", "-f", self.edges("sssp"), "-w", "-b", built)
        command = [self.gap_folder / "sssp", "-f", built, "-r", self.root, "-n", 3, "-d"]
        best = min(
            DELTAS, key=lambda delta: run(*command, delta, threads=self.threads).number(r"Average Time:\s+(\S+)")
        )
        built.unlink()
        return best

    def gap(self, name: str) -> Timing:
        """GAP writes nothing, so its own verifier checks its first run."""
        assert self.gap_folder
        options: list[object] = ["-n", 1, "-r", self.root, *(["-d", self.best_delta] if name == "sssp" else [])]
        options += [] if ("GAP", name) in self.verified else ["-v"]
        self.verified.add(("GAP", name))
        finished = run(self.gap_folder / GAP_PROGRAMS[name], "-f", self.edges(name), *options, threads=self.threads)
        if "FAIL" in finished.output:
            print(f"GAP's {name} fails its own verifier on {self.graph.name}", file=sys.stderr)
        return Timing(finished.seconds, finished.number(r"Trial Time:\s+(\S+)"), finished.peak_bytes)

    def grape(self, name: str) -> Timing:
        folder = self.graph.with_suffix(".grape")
        folder.mkdir(exist_ok=True)
        options: list[object] = ["--application", name, "--opt", "--directed", "--app_concurrency", self.threads // 2]
        options += ["--vfile", self.graph.with_suffix(".simple.v"), "--efile", self.edges(name), "--out_prefix", folder]
        finished = run(*mpirun(2), self.run_app, *options, "--bfs_source", self.root, "--sssp_source", self.root)
        if not self.is_right("libgrape-lite", name, sorted(folder.iterdir())):
            print(f"libgrape-lite's {name} is wrong on {self.graph.name}", file=sys.stderr)
        return Timing(finished.seconds, finished.number(r"run algorithm: (\S+)"), finished.peak_bytes)
