"""component_peers.py PEER ALGORITHM EDGES SCHEDULE [TABLE]: prints the median seconds that a peer takes to solve.

The peer gets its own kind of graph ready built, and for k-core one without directions, loops and repeats. If Barge's
TABLE is given, the two results must agree.
"""

import importlib
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarking.schedule import Schedule, timed

Solver = tuple[
    Callable[[], Any], Callable[[Any], Any]
]  # what is timed, and what makes a value per vertex of its result


def load(path: Path, undirected: bool) -> tuple[Any, Any]:
    """The ids, and the distinct edges between their places."""
    cached = path.with_suffix(".undirected.npz" if undirected else ".directed.npz")
    if not cached.exists():
        ids, ends = np.unique(np.fromfile(path, np.int64, sep=" "), return_inverse=True)
        edges = np.sort(ends.reshape(-1, 2), axis=1) if undirected else ends.reshape(-1, 2)
        edges = edges[edges[:, 0] != edges[:, 1]]
        keys = np.sort(edges[:, 0] * len(ids) + edges[:, 1])
        keys = keys[np.diff(keys, prepend=-1) != 0]
        np.savez(cached, ids=ids, edges=np.stack(np.divmod(keys, len(ids)), axis=1))
    with np.load(cached) as saved:
        return saved["ids"], saved["edges"]


def from_groups(groups: list[list[int]], count: int) -> Any:
    labels = np.empty(count, np.int64)
    labels[np.concatenate(groups)] = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    return labels


def by_igraph(name: str, count: int, edges: Any) -> Solver:
    igraph = importlib.import_module("igraph")
    graph = igraph.Graph(n=count, directed=name != "kcore")
    graph.add_edges(edges)
    if name == "harmonic":
        return lambda: graph.harmonic_centrality(mode="in", normalized=False), np.array
    if name == "kcore":
        return graph.coreness, np.array
    # A graph remembers that it is strongly connected, and then answers at once. A lone vertex prevents that.
    graph.add_vertices(1)
    return lambda: igraph.GraphBase.connected_components(graph, "strong"), lambda labels: np.array(labels[:count])


def by_networkit(name: str, count: int, edges: Any) -> Solver:
    networkit = importlib.import_module("networkit")
    graph = networkit.Graph(count, directed=name != "kcore")
    # Its harmonic centrality follows out-edges.
    ends = edges[:, ::-1] if name == "harmonic" else edges
    graph.addEdges((ends[:, 0].copy(), ends[:, 1].copy()))
    if name == "harmonic":
        return lambda: networkit.centrality.HarmonicCloseness(graph, False).run(), lambda run: np.array(run.scores())
    if name == "kcore":
        return lambda: networkit.centrality.CoreDecomposition(graph).run(), lambda run: np.array(run.scores())
    find = networkit.components.StronglyConnectedComponents
    return lambda: find(graph).run(), lambda run: np.array(run.getPartition().getVector())


def by_rustworkx(name: str, count: int, edges: Any) -> Solver:
    rustworkx = importlib.import_module("rustworkx")
    graph = rustworkx.PyGraph() if name == "kcore" else rustworkx.PyDiGraph()
    graph.add_nodes_from(range(count))
    graph.extend_from_edge_list(list(zip(edges[:, 0].tolist(), edges[:, 1].tolist(), strict=True)))
    if name == "kcore":
        return lambda: rustworkx.core_number(graph), lambda cores: np.array([cores[i] for i in range(count)])
    return lambda: rustworkx.strongly_connected_components(graph), lambda groups: from_groups(groups, count)


def by_scipy(name: str, count: int, edges: Any) -> Solver:
    sparse = importlib.import_module("scipy.sparse")
    matrix = sparse.csr_array((np.ones(len(edges)), tuple(edges.T.astype(np.int32))), shape=(count, count))
    return lambda: sparse.csgraph.connected_components(matrix, connection="strong"), lambda found: found[1]


PEERS = {"igraph": by_igraph, "networkit": by_networkit, "rustworkx": by_rustworkx, "scipy": by_scipy}


def main() -> None:
    peer, name, path, schedule, *table = sys.argv[1:]
    ids, edges = load(Path(path), undirected=name == "kcore")
    solve, values_of = PEERS[peer](name, len(ids), edges)
    seconds, result = Schedule.parse(schedule).measure(partial(timed, solve))
    values = values_of(result)
    if name == "scc":
        _, firsts, groups = np.unique(values, return_index=True, return_inverse=True)
        values = ids[firsts[groups]]
    if table and not np.allclose(np.loadtxt(table[0], skiprows=1, usecols=1), values, rtol=1e-8, atol=0):
        sys.exit(f"Barge and {peer} disagree on {name} of {path}")
    print("solve", seconds)


if __name__ == "__main__":
    main()
