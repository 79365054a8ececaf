"""Many personalized queries on one graph, against PowerPush and igraph."""

import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .process import run
from .schedule import Schedule, timed

# Each graph, and whether its edges are taken both ways.
GRAPHS = {"cnr-2000": False, "kron-20": False, "cit-HepPh": True, "road-FLA": False}
QUERIES, TOP = 256, 20
DENSE_GRAPH, DENSE_QUERIES, DENSE_DAMPING = "cit-HepPh", 64, 0.5
# Where PowerPush is slow, it gets only the first of the queries.
PEER_QUERIES = {"kron-20": 8, "cit-HepPh": 64, "road-FLA": 64}
CHECKED_QUERIES = 2


class QueryTrial:
    """All tools get the graph numbered from 0 and without loops, which PowerPush would drop."""

    def __init__(self, source: Path, undirected: bool, binaries: Path, threads: int) -> None:
        self.stem = source.with_name(source.stem + "-queries")
        self.undirected, self.binaries, self.threads = undirected, binaries, threads
        if not self.file("npy").exists():
            edges = np.fromfile(source, dtype=np.int64, sep=" ").reshape(-1, 2)
            edges = edges[edges[:, 0] != edges[:, 1]]
            edges = np.unique(edges, return_inverse=True)[1].reshape(-1, 2).astype(np.uint32)
            self.file("el").write_text("".join(f"{source} {target}\n" for source, target in edges.tolist()))
            np.save(self.file("npy"), edges)
        self.edges: NDArray[np.uint32] = np.load(self.file("npy"))
        self.arcs = np.concatenate([self.edges, self.edges[:, ::-1]]) if undirected else self.edges
        self.vertices = int(self.edges.max()) + 1
        self.seeds = np.random.default_rng(1).integers(self.vertices, size=10 * QUERIES)

    def file(self, suffix: str) -> Path:
        return self.stem.with_suffix("." + suffix)

    def barge(self, seeds: NDArray[np.int64], *options: object, top: int = TOP) -> float:
        """Seconds for each query."""
        self.file("seeds").write_text("".join(f"{i} {seed}\n" for i, seed in enumerate(seeds)))
        words: list[object] = [self.file("el"), *(["--undirected"] if self.undirected else []), *options]
        words += ["--queries", self.file("seeds"), "--top", top, "--digits", 17, "--threads", self.threads]
        run(self.binaries / "pagerank", *words, "-o", self.file("tsv"), "--report", self.file("json"))
        return float(json.loads(self.file("json").read_text())["seconds"]["solve"]) / len(seeds)

    def untied(self, count: int) -> NDArray[np.int64]:
        """The first queries' seeds whose highest rows, and the one after them, have no tie."""
        self.barge(self.seeds[:count], top=TOP + 1)
        scores = np.loadtxt(self.file("tsv"), skiprows=1)[:, 2].reshape(count, TOP + 1)
        return np.asarray(self.seeds[:count][(-np.diff(scores) > 1e-10).all(axis=1)])

    def verify(self, tolerance: float) -> None:
        """Compares the last run's first queries with power iteration."""
        table = np.loadtxt(self.file("tsv"), skiprows=1)
        sources, targets = self.arcs.T
        shares = 0.85 / np.bincount(sources, minlength=self.vertices)[sources]
        step = sparse.csr_array((shares, (targets, sources)), shape=(self.vertices, self.vertices))
        for query in range(CHECKED_QUERIES):
            scores, change = np.zeros(self.vertices), 1.0
            while change > tolerance / 1000:
                following = step @ scores
                following[self.seeds[query]] += 1 - following.sum()
                scores, change = following, np.abs(following - scores).sum()
            rows = table[table[:, 0] == query]
            missed = np.sort(scores)[-TOP] - rows[:, 2].min()
            if max(np.abs(scores[rows[:, 1].astype(int)] - rows[:, 2]).sum(), missed) > 1.01 * tolerance:
                sys.exit(f"query {query} is wrong on {self.stem.name}")

    def powerpush(self, program: Path, count: int) -> float:
        """Seconds for each query, on one thread."""
        self.arcs.tofile(self.file("bin"))
        self.file("meta").write_text(f"n={self.vertices}\nm={len(self.arcs)}\n")
        self.file("query").write_text("".join(f"{seed}\n" for seed in self.seeds[:count]))
        words: list[object] = ["-algo", "PowForPush", "-alpha", 0.15, "-l1_error", 1e-6, "-meta", self.file("meta")]
        words += ["-graph_binary", self.file("bin"), "-query", self.file("query"), "-query_size", count]
        return run(program, *words).number(r"Average Time Used (\S+)")


def print_dense(trial: QueryTrial, schedule: Schedule) -> None:
    """Every vertex has a weight in every query. Both tools are called from this Python, on a graph that is built."""
    import igraph  # noqa: PLC0415

    import barge  # noqa: PLC0415

    random = np.random.default_rng(1)
    weights = random.uniform(0.1, 1, len(trial.edges))
    seeds = random.random((DENSE_QUERIES, trial.vertices))
    sources, targets = trial.edges.T
    ours = barge.Graph((sources, targets, weights), directed=False)
    theirs = igraph.Graph(n=trial.vertices, edges=trial.edges, edge_attrs={"weight": weights})

    def with_igraph() -> list[list[float]]:
        solve = partial(theirs.personalized_pagerank, damping=DENSE_DAMPING, weights="weight")
        return [solve(reset=row) for row in seeds]

    with_barge = partial(barge.pagerank_many, ours, seeds, top=TOP, damping=DENSE_DAMPING)
    own_seconds, answers = schedule.measure(partial(timed, with_barge))
    peer_seconds, expected = schedule.measure(partial(timed, with_igraph))
    for answer, scores in zip(answers, expected, strict=True):
        if np.abs(np.array(scores)[answer.vertices] - answer.scores).sum() > 1e-9:
            sys.exit("Barge and igraph disagree on dense seeds")
    own, peer = own_seconds / DENSE_QUERIES, peer_seconds / DENSE_QUERIES
    print(f"\nDense seeds: Barge {1000 * own:.2f} ms a query, igraph {1000 * peer:.1f} ms, {peer / own:.1f}x")


def print_queries(
    prepare: Callable[[str], Path],
    binaries: Path,
    threads: int,
    schedule: Schedule,
    powerpush: Path | None,
    dense: bool,
) -> None:
    print("| Graph | 1e-6 | PowerPush | Ratio | 1e-10 | `--until order` | 10x the queries |\n" + "|---" * 7 + "|")
    for name, undirected in GRAPHS.items():
        trial = QueryTrial(prepare(name), undirected, binaries, threads)
        loose = schedule.median(partial(trial.barge, trial.seeds[:QUERIES], "--tol", 1e-6))
        trial.verify(1e-6)
        count = PEER_QUERIES.get(name, QUERIES)
        # PowerPush has one thread, so it is credited with a perfect speed-up on the others.
        peer = schedule.median(partial(trial.powerpush, powerpush, count)) / threads if powerpush else float("nan")
        tight = trial.barge(trial.seeds[:QUERIES])
        trial.verify(1e-10)
        untied = trial.untied(QUERIES)
        gain = trial.barge(untied) / trial.barge(untied, "--until", "order") if len(untied) else float("nan")
        growth = 10 * trial.barge(trial.seeds, "--tol", 1e-6) / loose
        cells = [f"{1000 * loose:.3g}", f"{1000 * peer:.3g}", f"{peer / loose:.1f}x", f"{1000 * tight:.3g}"]
        cells += [f"{gain:.1f}x on {len(untied)}", f"{growth:.1f}x"]
        print(f"| {name} | {' | '.join(cells)} |")
        if dense and name == DENSE_GRAPH:
            dense_trial = trial
    if dense:
        print_dense(dense_trial, schedule)
