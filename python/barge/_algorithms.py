"""Searches, components, communities, clustering, cores and harmonic centrality.

Each function takes a `Graph`, or anything that `Graph` takes, with its keywords. `only`, `side`, `with_columns` and
`report` work as they do for `pagerank`.
"""

from collections.abc import Hashable
from typing import Any, Literal, Unpack

import numpy as np

from ._arrays import Array
from ._graph import Graph
from ._native import serial
from ._options import TableOptions, whole_number
from ._result import Result
from ._tables import Table

UNREACHED = 2**32 - 1
HARMONIC_METHODS = ("auto", "exact", "estimate")
REGISTERS = [2**power for power in range(4, 17)]


def _count_edges(graph: Graph, root: Hashable) -> Array:
    depths = graph._new(np.uint32)
    graph._call("bfs", graph._id_of("root", root), depths)
    return np.where(depths == UNREACHED, np.inf, depths)


def bfs(data: Any, root: Hashable, **options: Unpack[TableOptions]) -> Result:
    """Each vertex's `depth`: the fewest edges that lead to it from `root`, or infinity.

    >>> bfs([(1, 2), (2, 3), (4, 1)], root=1).to_dict()
    {1: 0.0, 2: 1.0, 3: 2.0, 4: inf}
    """
    table = Table(data, options, serial.BFS_LAYOUTS, weight=None)
    graph = table.graph
    return table.result({"depth": _count_edges(graph, root)}, lowest_first=True)


def sssp(data: Any, root: Hashable, **options: Unpack[TableOptions]) -> Result:
    """Each vertex's `distance`: the least sum of weights along edges from `root`, or infinity.

    >>> sssp([("a", "b", 1.5), ("b", "c", 2), ("a", "c", 9)], root="a").to_dict()
    {'a': 0.0, 'b': 1.5, 'c': 3.5}
    """
    if options.get("duplicates") == "collapse":
        options["duplicates"] = "shortest"
    table = Table(data, options, serial.SSSP_LAYOUTS, lengths=True)
    graph = table.graph
    if graph.weighted:
        distances = graph._new(np.float64)
        graph._call("sssp", graph._id_of("root", root), distances)
    elif graph._has_unit_weights or graph.num_edges == 0:
        distances = _count_edges(graph, root)
    else:
        raise ValueError("the edges have no weights; name their column with weight=, or count edges with barge.bfs")
    return table.result({"distance": distances}, lowest_first=True)


def wcc(data: Any, **options: Unpack[TableOptions]) -> Result:
    """Each vertex's weakly connected `component`, named by its first vertex.

    >>> wcc([("b", "a"), ("c", "d")]).to_dict()
    {'a': 'a', 'b': 'a', 'c': 'c', 'd': 'c'}
    """
    table = Table(data, options, serial.WCC_LAYOUTS, weight=None)
    graph = table.graph
    components = graph._new(np.uint64)
    graph._call("wcc", components)
    return table.result({"component": components}, are_vertices=True)


def cdlp(data: Any, *, iterations: int = 10, **options: Unpack[TableOptions]) -> Result:
    """Each vertex's `community`, by label propagation as LDBC Graphalytics defines it. It is named by a vertex.

    >>> cdlp([(1, 2), (2, 3), (3, 1), (7, 8), (8, 9), (9, 7)]).to_dict()
    {1: 1, 2: 1, 3: 1, 7: 7, 8: 7, 9: 7}
    """
    steps = whole_number("iterations", iterations)
    table = Table(data, options, serial.CDLP_LAYOUTS, weight=None)
    graph = table.graph
    labels = graph._new(np.uint64)
    graph._call("cdlp", steps, labels)
    return table.result({"community": labels}, are_vertices=True)


def lcc(data: Any, **options: Unpack[TableOptions]) -> Result:
    """Each vertex's local `clustering` coefficient: the share of the possible edges among its neighbours that exist.

    >>> lcc([(1, 2), (2, 3), (3, 1), (3, 4)], directed=False).to_dict()
    {1: 1.0, 2: 1.0, 3: 0.3333333333333333, 4: 0.0}
    """
    table = Table(data, options, serial.LCC_LAYOUTS, weight=None)
    graph = table.graph
    coefficients = graph._new(np.float64)
    graph._call("lcc", coefficients)
    return table.result({"clustering": coefficients})


def scc(data: Any, **options: Unpack[TableOptions]) -> Result:
    """Each vertex's strongly connected `component`, named by its first vertex.

    >>> scc([("b", "a"), ("a", "b"), ("b", "c")]).to_dict()
    {'a': 'a', 'b': 'a', 'c': 'c'}
    """
    table = Table(data, options, serial.SCC_LAYOUTS, weight=None)
    graph = table.graph
    components = graph._new(np.uint64)
    graph._call("scc", components)
    return table.result({"component": components}, are_vertices=True)


def kcore(data: Any, **options: Unpack[TableOptions]) -> Result:
    """Each vertex's `core` number: the largest k such that it is in a subgraph where all have k neighbours or more.

    Direction, loops and repeats are ignored.

    >>> kcore([(1, 2), (2, 3), (3, 1), (3, 4)]).to_dict()
    {1: 2, 2: 2, 3: 2, 4: 1}
    """
    table = Table(data, options, serial.KCORE_LAYOUTS, weight=None)
    graph = table.graph
    cores = graph._new(np.uint64)
    graph._call("kcore", cores)
    return table.result({"core": cores})


def harmonic(
    data: Any,
    *,
    method: Literal["auto", "exact", "estimate"] = "auto",
    registers: int | None = None,
    **options: Unpack[TableOptions],
) -> Result:
    """Each vertex's `harmonic` centrality: the sum of 1 / distance from every other vertex, counting edges.

    "auto" is exact for graphs of up to some 50,000 vertices, unless `registers` are given. An estimate is HyperBall's,
    with 256 registers by default; four times as many halve its error. The result's `standard_error` is a fraction of
    each score, and 0 if they are exact.

    >>> scores = harmonic([(1, 2), (2, 3)])
    >>> scores.to_dict(), scores.standard_error
    ({1: 0.0, 2: 1.0, 3: 1.5}, 0.0)
    """
    if method not in HARMONIC_METHODS:
        raise ValueError(f"method must be one of {', '.join(map(repr, HARMONIC_METHODS))}, not {method!r}")
    if registers is not None and registers not in REGISTERS:
        raise ValueError(f"registers must be a power of two from {REGISTERS[0]} to {REGISTERS[-1]}, not {registers!r}")
    table = Table(data, options, serial.HARMONIC_LAYOUTS, weight=None)
    graph = table.graph
    scores = graph._new(np.float64)
    used, error = graph._call("harmonic", HARMONIC_METHODS.index(method), int(registers or 0), scores)
    return table.result({"harmonic": scores}, registers=used, standard_error=error)
