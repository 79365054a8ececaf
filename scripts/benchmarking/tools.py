"""How to run and verify each tool on one graph."""

import hashlib
import json
import sys
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .process import Finished, TimedOut, mpirun, run

HERE = Path(__file__).parent
FIXED_STEPS = 20
USUAL_DAMPING, HIGH_DAMPING = 0.85, 0.99
PRINTING_ERROR = 5e-9  # nine significant digits of scores that sum to 1


@dataclass
class Timing:
    whole: float
    solve: float
    peak_bytes: int
    steps: int = 0


def reference_for(damping: float) -> str:
    return {USUAL_DAMPING: "exact", HIGH_DAMPING: "slow"}[damping]


class Trial:
    def __init__(self, graph: Path, binaries: Path, threads: int) -> None:
        self.graph, self.binaries, self.threads = graph, binaries, threads
        self.output = graph.with_suffix(".scores")
        self.verified: set[object] = set()
        if not graph.with_suffix(".json").exists():
            run(sys.executable, HERE / "reference.py", graph)
        self.facts: dict[str, int] = json.loads(graph.with_suffix(".json").read_text())

    def verify(self, tool: str, results: list[Path], reference: str, allowed: float) -> None:
        """Checks the results and removes them. Bytes that have passed once need no second check."""
        key: list[object] = [reference, allowed]
        for path in results:
            with path.open("rb") as file:
                key.append(hashlib.file_digest(file, "sha256").digest())
        if tuple(key) not in self.verified:
            error = float(run(sys.executable, HERE / "reference.py", self.graph, reference, *results).output)
            if not error <= allowed:
                sys.exit(f"{tool} on {self.graph.name}: the L1 error is {error:.3g}, above {allowed:.3g}")
            self.verified.add(tuple(key))
        for path in results:
            path.unlink()

    def barge(self, ranks: int, tolerance: float | None, threads: int = 0, damping: float = USUAL_DAMPING) -> Timing:
        """Without a tolerance, 20 fixed steps. Below the printing error it writes all digits, to be checked in full."""
        report = self.graph.with_suffix(".report")
        options: list[object] = ["--tol", tolerance] if tolerance else ["--iterations", FIXED_STEPS]
        allowed = (tolerance or 0) + PRINTING_ERROR
        if tolerance and tolerance < PRINTING_ERROR:
            options, allowed = [*options, "--digits", 17], tolerance
        options += ["--threads", threads or self.threads // ranks, "--damping", damping]
        options += ["-o", self.output, "--report", report]
        finished = run(*(mpirun(ranks) if ranks > 1 else []), self.binaries / "pagerank", self.graph, *options)
        self.verify("Barge", [self.output], reference_for(damping) if tolerance else "fixed", allowed)
        facts = json.loads(report.read_text())
        return Timing(finished.seconds, facts["seconds"]["solve"], facts["peak_memory_bytes"], facts["iterations"])

    def barge_steps(
        self, launcher: list[object], steps: int, *options: object, graph: Path | None = None
    ) -> tuple[Finished, float]:
        """Also returns the seconds of the steps."""
        report = self.graph.with_suffix(".report")
        options = (*options, "--iterations", steps, "--threads", self.threads if not launcher else 1)
        pagerank = self.binaries / "pagerank"
        finished = run(*launcher, pagerank, graph or self.graph, *options, "-o", self.output, "--report", report)
        if steps == FIXED_STEPS:
            self.verify("Barge", [self.output], "fixed", PRINTING_ERROR)
        return finished, json.loads(report.read_text())["seconds"]["solve"]

    def steps(self, launcher: list[object], *options: object, graph: Path | None = None) -> dict[str, Any]:
        """The report of a run of fixed steps."""
        self.barge_steps(launcher, FIXED_STEPS, *options, graph=graph)
        return dict(json.loads(self.graph.with_suffix(".report").read_text()))

    def vertex_program(self) -> Timing:
        program = self.binaries / "benchmarks/pagerank_program"
        finished = run(program, self.graph, self.output, threads=self.threads)
        self.verify("The vertex program", [self.output], "fixed", PRINTING_ERROR)
        return Timing(finished.seconds, finished.number(r"solve (\S+)"), finished.peak_bytes)

    def gap(self, program: Path) -> Timing:
        """GAP writes no scores, so its own verifier checks the first run, which is the warm-up."""
        first = program not in self.verified
        options = ["-n1", "-i", "1000", "-t", "1e-6", *(["-v"] if first else [])]
        finished = run(program, "-f", self.graph, *options, threads=self.threads)
        if first and "PASS" not in finished.output:
            print(f"{program.name} fails its own verifier on {self.graph.name}", file=sys.stderr)
        self.verified.add(program)
        return Timing(finished.seconds, finished.number(r"Trial Time:\s+(\S+)"), finished.peak_bytes)

    def pcpm(self, program: Path, converter: Path) -> Timing:
        """PCPM writes no scores. It gets the fewest power steps that reach 1e-6, and converting is not timed."""
        converted = self.graph.with_suffix(".csr")
        if not converted.exists():
            run(converter, self.graph, converted)
        command = [program.resolve(), converted.resolve(), self.threads, self.facts["steps"]]
        with chdir(self.graph.parent):  # it leaves a file where it runs
            finished = run(*command)
        return Timing(finished.seconds, finished.number(r", ([\d.]+)\s*$"), finished.peak_bytes)

    def grape_steps(self, program: Path, launcher: list[object], steps: int) -> tuple[Finished, float]:
        folder = self.graph.with_suffix(".grape")
        folder.mkdir(exist_ok=True)
        options: list[object] = ["--application", "pagerank", "--opt", "--directed", "--pr_mr", steps]
        options += ["--vfile", self.graph.with_suffix(".v"), "--efile", self.graph, "--out_prefix", folder]
        finished = run(*launcher, program, *options, "--app_concurrency", self.threads // 2)
        if steps == FIXED_STEPS:
            self.verify("libgrape-lite", sorted(folder.iterdir()), "fixed", 1e-6)
        return finished, finished.number(r"run algorithm: (\S+)")

    def grape(self, program: Path) -> Timing:
        finished, seconds = self.grape_steps(program, mpirun(2), FIXED_STEPS)
        return Timing(finished.seconds, seconds, finished.peak_bytes)

    def igraph(self, python: Path, damping: float, tries: int = 8) -> Timing:
        """At a high damping some of igraph's runs never end. They are stopped, and do not count."""
        limit = ["timeout", 40] if damping == HIGH_DAMPING else []
        arguments = [HERE / "igraph_job.py", self.graph, self.graph.with_suffix(".v"), self.output, damping]
        try:
            finished = run(*limit, python, *arguments, threads=self.threads)
        except TimedOut:
            print(f"igraph did not finish on {self.graph.name}", file=sys.stderr)
            if tries == 1:
                raise
            return self.igraph(python, damping, tries - 1)
        self.verify("igraph", [self.output], reference_for(damping), 1e-8)
        return Timing(finished.seconds, finished.number(r"solve (\S+)"), finished.peak_bytes)


def add_outlinks(binaries: Path, launcher: list[object], method: str) -> Timing:
    """6 million vertices and 100 million links. The program verifies its own in-links."""
    finished = run(*launcher, binaries / "benchmarks/add_outlinks", method, 6_000_000, 100_000_000)
    return Timing(finished.seconds, finished.number(r"seconds (\S+)"), finished.peak_bytes)
