"""spectral_job.py BARGE THREADS SCHEDULE EDGE_LIST [ALGORITHM:TOOL...] times HITS, Katz and eigenvector centrality.

Prints a line of JSON for each algorithm and tool, or for those that are named. A peer that cannot be imported is left
out. Only the solve is timed: every tool has built its graph before. Errors are distances from a reference that SciPy
finds, in L1 for scores that sum to 1 and in L2 for those of unit length.
"""

import importlib
import importlib.util
import json
import subprocess
import sys
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import linalg

from benchmarking.schedule import Schedule, timed

TOLERANCE = 1e-10
PART_OF_LIMIT = 0.85  # Katz's alpha, times the largest eigenvalue
MOST_POWER_STEPS = 300  # ARPACK is faster long before that
ALGORITHMS = ("hits", "katz", "eigenvector")


class Problem:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.ids, ends = np.unique(np.fromfile(path, np.int64, sep=" "), return_inverse=True)
        self.edges = ends.astype(np.int32).reshape(-1, 2)
        self.ones = np.ones(len(self.ids))
        self.out = sparse.csr_array((np.ones(len(self.edges)), self.edges.T), shape=(len(self.ids),) * 2)
        self.into = self.out.T.tocsr()
        saved = path.with_suffix(".spectral.npz")
        if not saved.exists():
            np.savez(saved, **self.find_references())
        self.references = dict(np.load(saved))
        self.alpha = float(self.references["alpha"])

    def find_references(self) -> dict[str, Any]:
        eigenvector = scaled("eigenvector", self.arpack("eigenvector", 1e-14))
        self.alpha = PART_OF_LIMIT / np.linalg.norm(self.into @ eigenvector)
        katz = scaled("katz", self.power("katz", MOST_POWER_STEPS))
        hits = scaled("hits", self.arpack("hits", 1e-14))
        return {"hits": hits, "katz": katz, "eigenvector": eigenvector, "alpha": self.alpha}

    def error(self, name: str, scores: Any) -> float:
        return float(np.linalg.norm(scaled(name, scores) - self.references[name], 1 if name == "hits" else 2))

    def step(self, name: str, scores: Any) -> Any:
        if name == "katz":
            return self.alpha * (self.into @ scores) + 1
        return self.into @ (self.out @ scores if name == "hits" else scores)

    def power(self, name: str, steps: int, start: Any = None) -> Any:
        scores = self.ones if start is None else start
        for _ in range(steps):
            scores = self.step(name, scores)
            if name != "katz":
                scores /= scores.sum()
        return scores

    def fewest_steps(self, name: str) -> int | None:
        """Power iteration is told exactly when to stop, for nothing."""
        scores = self.ones
        for steps in range(1, MOST_POWER_STEPS + 1):
            scores = self.power(name, 1, scores)
            if self.error(name, scores) <= TOLERANCE:
                return steps
        return None

    def arpack(self, name: str, tolerance: float) -> Any:
        operator = linalg.LinearOperator(self.out.shape, partial(self.step, name), dtype=float)
        if name == "hits" or self.is_symmetric:
            return linalg.eigsh(operator, 1, which="LA", v0=self.ones, tol=tolerance)[1][:, 0]
        return linalg.eigs(operator, 1, which="LR", v0=self.ones, tol=tolerance)[1][:, 0]

    @cached_property
    def is_symmetric(self) -> bool:
        return bool((self.out != self.into).nnz == 0)

    def krylov(self) -> Any:
        operator = linalg.LinearOperator(self.out.shape, lambda x: x - self.alpha * (self.into @ x), dtype=float)
        return (linalg.cg if self.is_symmetric else linalg.bicgstab)(operator, self.ones, rtol=TOLERANCE)[0]

    @cached_property
    def igraph(self) -> Any:
        return importlib.import_module("igraph").Graph(len(self.ids), self.edges, directed=True)

    @cached_property
    def networkit(self) -> Any:
        graph = importlib.import_module("networkit").Graph(len(self.ids), directed=True)
        graph.addEdges(tuple(np.ascontiguousarray(self.edges.T, np.uint64)))
        return graph

    @cached_property
    def rustworkx(self) -> Any:
        graph = importlib.import_module("rustworkx").PyDiGraph()
        graph.extend_from_edge_list(list(map(tuple, self.edges.tolist())))
        return graph


def scaled(name: str, scores: Any) -> Any:
    sizes = np.abs(np.array([scores[i] for i in range(len(scores))] if hasattr(scores, "keys") else scores))
    return sizes / np.linalg.norm(sizes, 1 if name == "hits" else 2)


def prepare_peer(problem: Problem, name: str, tool: str, threads: int) -> Callable[[], Any] | None:
    """The call to time, which gives the scores, or for HITS the authorities; None if the tool has none."""
    if tool == "scipy-power":
        steps = problem.fewest_steps(name)
        return partial(problem.power, name, steps) if steps else None
    if tool == "scipy-krylov":
        _ = problem.is_symmetric
        return problem.krylov if name == "katz" else partial(problem.arpack, name, TOLERANCE)
    if not importlib.util.find_spec(tool):
        return None
    module, graph = importlib.import_module(tool), getattr(problem, tool)
    if tool == "igraph":
        return {"hits": graph.authority_score, "eigenvector": graph.eigenvector_centrality}.get(name)
    if tool == "networkit":
        module.setNumberOfThreads(threads)
        return {
            "katz": lambda: module.centrality.KatzCentrality(graph, problem.alpha, 1, TOLERANCE).run().scores(),
            "eigenvector": lambda: module.centrality.EigenvectorCentrality(graph, TOLERANCE**1.5).run().scores(),
        }.get(name)
    limits = {"max_iter": 100_000, "tol": TOLERANCE / len(problem.ids)}  # it multiplies that by the vertices
    return {
        "hits": lambda: module.hits(graph, max_iter=100_000, tol=TOLERANCE)[1],
        "katz": lambda: module.katz_centrality(graph, problem.alpha, max_iter=100_000, tol=TOLERANCE),
        "eigenvector": lambda: module.eigenvector_centrality(graph, **limits),
    }[name]


def time_barge(problem: Problem, name: str, program: str, threads: int) -> tuple[float, Any]:
    output, report = problem.path.with_suffix(".values"), problem.path.with_suffix(".report")
    command = [program, name, problem.path, "--threads", threads, "--quiet", "--report", report, "-o", output]
    command += ["--sort", "vertex", "--digits", 17, *(["--alpha", problem.alpha] if name == "katz" else [])]
    subprocess.run([str(word) for word in command], check=True)
    scores = np.loadtxt(output, skiprows=1, usecols=-1)
    output.unlink()
    return json.loads(report.read_text())["seconds"]["solve"], scores


def main() -> None:
    program, threads = sys.argv[1], int(sys.argv[2])
    schedule, problem = Schedule.parse(sys.argv[3]), Problem(Path(sys.argv[4]))
    tools = ("barge", "scipy-power", "scipy-krylov", "igraph", "networkit", "rustworkx")
    for case in sys.argv[5:] or [f"{name}:{tool}" for name in ALGORITHMS for tool in tools]:
        name, tool = case.split(":")
        if tool == "barge":
            job = partial(time_barge, problem, name, program, threads)
        elif call := prepare_peer(problem, name, tool, threads):
            job = partial(timed, call)
        else:
            continue
        seconds, scores = schedule.measure(job)
        line = {"algorithm": name, "tool": tool, "seconds": seconds, "error": problem.error(name, scores)}
        print(json.dumps(line), flush=True)


if __name__ == "__main__":
    main()
