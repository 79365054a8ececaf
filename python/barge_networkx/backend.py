"""NetworkX's functions whose meaning matches an algorithm of Barge, with NetworkX's own arguments, results and errors.

A call that Barge would answer differently raises NotImplementedError, which lets NetworkX fall back on its own code.
"""

import graphlib
import sys
from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import cached_property
from typing import Any

import networkx as nx
import numpy as np

import barge
from barge._arrays import Array, objects
from barge._inputs import networkx_edges

from .centrality import (  # noqa: F401 (NetworkX looks for them here)
    eigenvector_centrality,
    eigenvector_centrality_numpy,
    hits,
    katz_centrality,
    katz_centrality_numpy,
)

Finder = Callable[[barge.Graph], barge.Result]  # of components


class NumberedGraph:
    """A copy of a NetworkX graph whose nodes are numbered in their own order. NetworkX keeps it for later calls."""

    __networkx_backend__ = "barge"

    def __init__(self, graph: Any, attributes: list[Hashable]) -> None:
        self.nodes, self._sources, self._targets, weights = networkx_edges(graph, attributes)
        self.weights = dict(zip(attributes, weights, strict=True))
        self._is_directed: bool = graph.is_directed()
        self._is_multigraph: bool = graph.is_multigraph()
        self._built: dict[Hashable, barge.Graph] = {}

    def is_directed(self) -> bool:
        return self._is_directed

    def is_multigraph(self) -> bool:
        return self._is_multigraph

    def __getstate__(self) -> dict[str, object]:
        """It lies in the user's graph, which must stay fit to pickle."""
        return {**self.__dict__, "_built": {}}

    @cached_property
    def number_of(self) -> dict[Hashable, int]:
        return {node: number for number, node in enumerate(self.nodes)}

    def built(self, weight: Hashable = None) -> barge.Graph:
        if weight not in self._built:
            columns = (self._sources, self._targets, *self._weight_column(weight))
            self._built[weight] = barge.Graph(columns, directed=self._is_directed, vertices=np.arange(len(self.nodes)))
        return self._built[weight]

    def _weight_column(self, weight: Hashable) -> list[Array]:
        if weight is None:
            return []
        weights = self.weights[weight]
        if weights.dtype.kind not in "biuf" or weights.ndim != 1 or not np.all(np.isfinite(weights) & (weights >= 0)):
            raise NotImplementedError("Barge needs weights that are finite numbers, and not negative")
        return [weights] if np.any(weights != 1) else []

    def has_loops(self) -> bool:
        return bool(np.any(self._sources == self._targets))

    def has_mutual_edges(self) -> bool:
        """Whether two edges join the same two nodes."""
        ends = np.sort(np.array([self._sources, self._targets], np.int64), axis=0)
        pairs = ends[0] * len(self.nodes) + ends[1]
        return len(np.unique(pairs)) < len(pairs)

    def edges_between(self, labels: Array) -> Iterator[tuple[int, int]]:
        """The labels at the ends of each edge, where they differ."""
        sources, targets = labels[self._sources], labels[self._targets]
        differ = sources != targets
        return zip(sources[differ].tolist(), targets[differ].tolist(), strict=True)

    def by_node(self, values: Array) -> dict[Hashable, Any]:
        return dict(zip(self.nodes, values.tolist(), strict=True))

    def vector(self, weights: Mapping[Hashable, float] | None) -> Array | None:
        """NetworkX ignores nodes that are not in the graph."""
        if weights is None:
            return None
        vector = np.array([weights.get(node, 0) for node in self.nodes], np.float64)
        if not np.all(np.isfinite(vector) & (vector >= 0)):
            raise NotImplementedError("Barge needs weights of nodes that are finite, and not negative")
        return vector


def convert_from_nx(graph: Any, edge_attrs: Mapping[Hashable, object] | None = None, **_: object) -> NumberedGraph:
    return NumberedGraph(graph, list(edge_attrs or ()))


def convert_to_nx(result: object, **_: object) -> object:
    return result


def can_run(name: str, args: tuple[object, ...], kwargs: Mapping[str, object]) -> bool | str:
    """Declines before the graph is converted."""
    if any(callable(argument) for argument in (*args, *kwargs.values())):
        return "Barge cannot call a function for each edge"
    return True


def pagerank(
    G: NumberedGraph,
    alpha: float = 0.85,
    personalization: Mapping[Hashable, float] | None = None,
    max_iter: int = 100,
    tol: float = 1e-6,
    nstart: Mapping[Hashable, float] | None = None,
    weight: Hashable = "weight",
    dangling: Mapping[Hashable, float] | None = None,
) -> dict[Hashable, float]:
    if not G.nodes:
        return {}
    if not 0 <= alpha < 1:
        raise NotImplementedError("Barge needs an alpha from 0 up to but not including 1")
    seeds, sinks, start = G.vector(personalization), G.vector(dangling), G.vector(nstart)
    if seeds is not None and not seeds.any():
        raise ZeroDivisionError("the personalization has no weight on any node")
    if any(vector is not None and not vector.any() for vector in (sinks, start)):
        raise NotImplementedError("Barge needs some weight in dangling and nstart")
    if max_iter <= 0:
        raise nx.PowerIterationFailedConvergence(max_iter)
    least_provable = 100 * sys.float_info.epsilon / (1 - alpha)
    ranks = barge.pagerank(
        G.built(weight),
        damping=alpha,
        tol=max(tol, least_provable),
        seeds=seeds,
        dangling="teleport" if sinks is None else sinks,
        start=start,
    )
    return G.by_node(ranks.scores)


def _nearest_first(G: NumberedGraph, distances: Array, cutoff: float | None, are_whole: bool) -> dict[Hashable, Any]:
    reached = np.flatnonzero(
        distances < np.inf if cutoff is None else (distances < np.inf) & (distances <= max(cutoff, 0))
    )
    reached = reached[np.argsort(distances[reached], kind="stable")]
    values = distances[reached].astype(np.int64 if are_whole else np.float64)
    return dict(zip(objects(G.nodes)[reached].tolist(), values.tolist(), strict=True))


def single_source_shortest_path_length(
    G: NumberedGraph, source: Hashable, cutoff: float | None = None
) -> dict[Hashable, int]:
    if source not in G.number_of:
        raise nx.NodeNotFound(f"Source {source} is not in G")
    # NetworkX starts another level while the last one is below the cutoff.
    deepest = None if cutoff is None else float(np.ceil(cutoff))
    return _nearest_first(G, barge.bfs(G.built(), G.number_of[source]).scores, deepest, are_whole=True)


def single_source_dijkstra_path_length(
    G: NumberedGraph, source: Hashable, cutoff: float | None = None, weight: Hashable = "weight"
) -> dict[Hashable, float]:
    if source not in G.number_of:
        raise nx.NodeNotFound(f"Node {source} not found in graph")
    if cutoff is not None and cutoff < 0:
        raise NotImplementedError("Barge needs a cutoff that is not negative")
    graph = G.built(weight)
    are_whole = weight is None or G.weights[weight].dtype.kind != "f"
    if graph.weighted and are_whole and G.weights[weight].sum(dtype=np.float64) >= 2**53:
        raise NotImplementedError("Barge adds weights as doubles, which would round these integers")
    search = barge.sssp if graph.weighted else barge.bfs
    return _nearest_first(G, search(graph, G.number_of[source]).scores, cutoff, are_whole)


def _first_nodes(G: NumberedGraph, directed: bool, find: Finder = barge.wcc) -> Array:
    """For each node, the number of the first one in its component."""
    if G.is_directed() != directed:
        raise nx.NetworkXNotImplemented(f"not implemented for {'directed' if G.is_directed() else 'undirected'} type")
    return find(G.built()).scores


def _groups(G: NumberedGraph, firsts: Array) -> Iterator[set[Hashable]]:
    order = np.argsort(firsts, kind="stable")
    groups = np.split(objects(G.nodes)[order], np.flatnonzero(np.diff(firsts[order])) + 1) if G.nodes else []
    return (set(group.tolist()) for group in groups)


def _count_components(G: NumberedGraph, directed: bool, find: Finder = barge.wcc) -> int:
    return int(np.count_nonzero(_first_nodes(G, directed, find) == np.arange(len(G.nodes))))


def _is_one_component(G: NumberedGraph, directed: bool, find: Finder = barge.wcc) -> bool:
    count = _count_components(G, directed, find)
    if count == 0:
        raise nx.NetworkXPointlessConcept("Connectivity is undefined for the null graph.")
    return count == 1


def connected_components(G: NumberedGraph) -> Iterator[set[Hashable]]:
    return _groups(G, _first_nodes(G, directed=False))


def number_connected_components(G: NumberedGraph) -> int:
    return _count_components(G, directed=False)


def is_connected(G: NumberedGraph) -> bool:
    return _is_one_component(G, directed=False)


def weakly_connected_components(G: NumberedGraph) -> Iterator[set[Hashable]]:
    return _groups(G, _first_nodes(G, directed=True))


def number_weakly_connected_components(G: NumberedGraph) -> int:
    return _count_components(G, directed=True)


def is_weakly_connected(G: NumberedGraph) -> bool:
    return _is_one_component(G, directed=True)


def strongly_connected_components(G: NumberedGraph) -> Iterator[set[Hashable]]:
    """As in NetworkX, a component comes after all those that it has edges to."""
    firsts = _first_nodes(G, directed=True, find=barge.scc)
    groups = dict(zip(np.unique(firsts).tolist(), _groups(G, firsts), strict=True))
    order = graphlib.TopologicalSorter(dict.fromkeys(groups, ()))
    for source, target in G.edges_between(firsts):
        order.add(source, target)
    return (groups[first] for first in order.static_order())


def number_strongly_connected_components(G: NumberedGraph) -> int:
    return _count_components(G, directed=True, find=barge.scc)


def is_strongly_connected(G: NumberedGraph) -> bool:
    return _is_one_component(G, directed=True, find=barge.scc)


def core_number(G: NumberedGraph) -> dict[Hashable, int]:
    if G.is_multigraph():
        raise nx.NetworkXNotImplemented("not implemented for multigraph type")
    if G.has_loops():
        raise nx.NetworkXNotImplemented("Input graph has self loops, which core_number does not permit")
    if G.is_directed() and G.has_mutual_edges():
        raise NotImplementedError("Barge counts a neighbour once, where NetworkX counts its edges both ways")
    return G.by_node(barge.kcore(G.built()).scores)


def harmonic_centrality(
    G: NumberedGraph, nbunch: object = None, distance: Hashable = None, sources: object = None
) -> dict[Hashable, float]:
    if nbunch is not None or distance is not None or sources is not None:
        raise NotImplementedError("Barge's harmonic centrality is for all nodes and sources, and counts edges")
    return G.by_node(barge.harmonic(G.built(), method="exact").scores)


def clustering(G: NumberedGraph, nodes: object = None, weight: Hashable = None) -> dict[Hashable, float]:
    if G.is_directed() or G.is_multigraph() or weight is not None or nodes is not None:
        raise NotImplementedError("Barge's clustering matches only for all nodes of a plain undirected graph")
    return G.by_node(barge.lcc(G.built()).scores)
