"""Strong components, k-core and harmonic centrality, against those peers that this Python can import."""

import importlib.util
import json
import statistics
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse

from .component_peers import load
from .process import run
from .schedule import Schedule
from .tools import HERE

LARGE_GRAPHS = ["kron-20", "cnr-2000", "cit-HepPh", "road-FLA"]
GRAPHS = {"scc": LARGE_GRAPHS, "kcore": LARGE_GRAPHS, "harmonic": ["kron-15", "cnr-2000", "cit-HepPh", "road-FLA"]}
PEERS = {
    "scc": ["igraph", "networkit", "rustworkx", "scipy"],
    "kcore": ["igraph", "networkit", "rustworkx"],
    "harmonic": ["igraph", "networkit"],
}
# NetworKit's harmonic centrality is far behind igraph's on cnr-2000, and needs minutes on the other graphs.
ONLY_GRAPH = {("harmonic", "networkit"): "cnr-2000"}
MOST_EXACT_VERTICES = 50_000
SAMPLED_VERTICES = 200


def first_vertices(graph: Path) -> Path:
    """The graph, or the edges among as many of its lowest ids as the peers can search from."""
    ids, edges = load(graph, undirected=False)
    if len(ids) <= MOST_EXACT_VERTICES:
        return graph
    part = graph.with_stem(f"{graph.stem}-first")
    np.savetxt(part, ids[edges[edges.max(axis=1) < MOST_EXACT_VERTICES]], fmt="%d")
    return part


def solve(barge: Path, name: str, graph: Path, *options: object) -> float:
    """Leaves the table beside the graph."""
    report = graph.with_suffix(".report")
    run(barge, name, graph, "--sort", "vertex", "-o", graph.with_suffix(".values"), "--report", report, *options)
    return float(json.loads(report.read_text())["seconds"]["solve"])


def print_comparison(prepare: Callable[[str], Path], barge: Path, name: str, threads: int, schedule: Schedule) -> None:
    peers = [peer for peer in PEERS[name] if importlib.util.find_spec(peer)]
    print(f"\n| {name} | Barge | {' | '.join(peers)} |\n|---|---|{'---|' * len(peers)}")
    ratios = []
    for label in GRAPHS[name]:
        graph = first_vertices(prepare(label)) if name == "harmonic" else prepare(label)
        own = schedule.median(partial(solve, barge, name, graph, "--threads", threads))
        job = [name, graph, schedule, graph.with_suffix(".values")]
        theirs = {
            peer: run(sys.executable, HERE / "component_peers.py", peer, *job, threads=threads).number(r"solve (\S+)")
            for peer in peers
            if ONLY_GRAPH.get((name, peer), label) == label
        }
        cells = [f"{theirs[peer]:.3g}" if peer in theirs else "" for peer in peers]
        print(f"| {graph.stem} | {own:.3g} | {' | '.join(cells)} |")
        ratios += [min(theirs.values()) / own] if theirs else []
    if ratios:
        print(f"\nGeometric mean against the fastest peer: {statistics.geometric_mean(ratios):.1f}x")


def print_estimate_errors(graph: Path, barge: Path, threads: int) -> None:
    """HyperBall against searches backwards from a seeded sample of the vertices."""
    ids, edges = load(graph, undirected=False)
    backwards = sparse.csr_array((np.ones(len(edges)), (edges[:, 1], edges[:, 0])), shape=(len(ids), len(ids)))
    sample = np.random.default_rng(1).choice(len(ids), SAMPLED_VERTICES, replace=False)
    searches = (sparse.csgraph.dijkstra(backwards, indices=vertex, unweighted=True) for vertex in sample)
    exact = np.array([np.sum(1 / distances[distances > 0]) for distances in searches])
    print("\n| Registers | Seconds | Observed error (RMS) | Largest |\n|---|---|---|---|")
    for registers in (16, 64, 256, 1024):
        seconds = solve(barge, "harmonic", graph, "--threads", threads, "--registers", registers)
        found = np.loadtxt(graph.with_suffix(".values"), skiprows=1, usecols=1)[sample]
        errors = found[exact > 0] / exact[exact > 0] - 1
        print(f"| {registers} | {seconds:.2g} | {np.sqrt(np.mean(errors**2)):.1%} | {np.abs(errors).max():.1%} |")


def print_components(prepare: Callable[[str], Path], barge: Path, threads: int, schedule: Schedule) -> None:
    for name in GRAPHS:
        print_comparison(prepare, barge, name, threads, schedule)
    print_estimate_errors(prepare("cnr-2000"), barge, threads)
