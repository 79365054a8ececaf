"""Turns frames, arrays, matrices and NetworkX graphs into the frames of edges and vertices that the library reads.

No library but NumPy is imported for this: the user's data shows which ones are in use.
"""

import sys
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from operator import methodcaller
from typing import Any

import numpy as np

from ._arrays import Array, objects
from ._columns import Column, number_objects, to_column, to_frame
from ._options import conditions, ignores_weights

ROLES = ("source", "target", "weight")


@dataclass
class Input:
    edges: object
    options: Mapping[str, Any]  # with columns as the library knows them
    vertices: object = None
    rows: int | None = None  # of both frames, if that is known
    ids: Array | None = None  # what the frames' numbers stand for, unless they are the ids themselves
    labels: Sequence[Hashable] = ()  # of the columns, for messages
    unread: list[Hashable] = field(default_factory=list)  # columns that the library sees as missing values
    has_unit_weights: bool = False  # where there are no weights, the data's own library takes them as 1
    kept: object = None  # the memory that the frames point to


def to_input(data: Any, options: Mapping[str, Any]) -> Input:
    if data is None and options.get("comm") is not None:  # a rank without rows
        data = []
    if _is_instance(data, "networkx", "Graph"):
        return _from_networkx(data, options)
    if "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(data):
        return _from_matrix(data, options)
    if _is_instance(data, "pandas", "DataFrame"):
        return _from_table(list(data.columns), [column for _, column in data.items()], options)
    if _is_instance(data, "polars", "LazyFrame"):
        data = data.collect()
    if hasattr(data, "__arrow_c_stream__") and not hasattr(data, "dtype"):
        return _from_stream(data, options)
    if isinstance(data, Mapping):
        return _from_table(list(data), list(data.values()), options) if _is_table(data) else _refuse(data)
    if isinstance(data, tuple) and len(data) in (2, 3):
        return _from_columns(data, options)
    if hasattr(data, "shape"):
        return _from_array(np.asarray(data.detach() if hasattr(data, "detach") else data), options)
    if isinstance(data, Iterable) and not isinstance(data, str | bytes):
        return _from_rows(list(data), options)
    return _refuse(data)


def _is_instance(data: object, module: str, name: str) -> bool:
    return isinstance(data, getattr(sys.modules.get(module), name, ()))


def _is_table(data: Mapping[Any, Any]) -> bool:
    """A dictionary of neighbours must not pass for one of columns."""
    if not all(isinstance(key, str) and not isinstance(value, Mapping | set) for key, value in data.items()):
        return False
    lists = [value for value in data.values() if isinstance(value, list | tuple)]
    return not any(isinstance(item, str) and item in data for column in lists for item in column[:100])


def _refuse(data: object) -> Input:
    raise TypeError(
        f"this {type(data).__name__} is not a graph; give a frame, a tuple (sources, targets), a list of pairs, "
        "a SciPy matrix or a NetworkX graph"
    )


def _from_stream(data: Any, options: Mapping[str, Any]) -> Input:
    given = Input(edges=data.__arrow_c_stream__(), options=options)
    if options.get("vertices") is not None:
        declared = to_column(options["vertices"], is_id=True)
        if declared.kind == "objects":
            raise TypeError("with an Arrow table, vertices= must be all integers or all strings")
        given.vertices = to_frame(["vertex"], [declared])
        given.kept = declared
    return given


def _from_columns(columns: Sequence[Any], options: Mapping[str, Any]) -> Input:
    if all(isinstance(column, tuple) and len(column) in (2, 3) for column in columns):
        raise ValueError("this tuple could hold columns or edges; give edges as a list, or columns as a tuple of lists")
    return _from_table(ROLES[: len(columns)], columns, options)


def _from_rows(rows: list[Any], options: Mapping[str, Any]) -> Input:
    is_edge = (hasattr(row, "__len__") and not isinstance(row, str | bytes | Mapping) for row in rows)
    widths = set(map(len, rows)) if all(is_edge) else {0}
    if widths not in (set(), {2}, {3}):
        raise ValueError(
            "a list must hold edges, all as (source, target) or all as (source, target, weight); "
            "give columns as a tuple (sources, targets)"
        )
    columns = list(zip(*rows, strict=True)) or [(), ()]
    return _from_table(ROLES[: len(columns)], columns, options)


def _from_array(array: Array, options: Mapping[str, Any]) -> Input:
    if array.dtype.names:
        return _from_table(array.dtype.names, [array[name] for name in array.dtype.names], options)
    if array.ndim != 2 or (array.shape[1] != 2 and "source" not in options):
        raise ValueError(
            f"an array of edges must have the shape (edges, 2), not {array.shape}; give tuple(array) if its rows are "
            "sources and targets, tuple(array.T) if its columns are sources, targets and weights, or "
            "scipy.sparse.csr_array(array) if it is an adjacency matrix"
        )
    return _from_table(range(array.shape[1]), list(array.T), options)


def _find_ends(labels: Sequence[Hashable], options: Mapping[str, Any]) -> list[int]:
    """The two columns of ids, in any order, if that is plain. The library decides in all other cases."""
    ends = [options.get(role, role) for role in ROLES[:2]]
    if all(end in labels for end in ends):
        return [labels.index(end) for end in ends]
    return [0, 1] if len(labels) == 2 else []


def _from_table(labels: Sequence[Hashable], data: Sequence[Any], options: Mapping[str, Any]) -> Input:
    names = [label if isinstance(label, str) else f"[{label}]" for label in labels]
    # By their numbers from 1, since the library would take a label like 0 or "0" for one.
    chosen = {role: labels.index(options[role]) + 1 for role in ROLES if options.get(role) in labels}
    given = Input(edges=None, options={**options, **chosen}, labels=labels)
    ends = _find_ends(labels, options)
    filters = conditions(options)

    def may_be_used(index: int) -> bool:
        is_named = index + 1 in chosen.values() or "weight" in names[index].lower()
        return not ends or index in ends or is_named or bool(filters) or isinstance(options.get("weight"), int)

    used = {index: to_column(column, index in ends) for index, column in enumerate(data) if may_be_used(index)}
    lengths = {len(column.values) for column in used.values()}
    if len(lengths) > 1:
        raise ValueError(f"the columns differ in length: {' and '.join(map(str, sorted(lengths)))}")
    rows = max(lengths, default=0)
    columns = [used.get(index) or Column("numbers", np.zeros(rows, np.uint8)) for index in range(len(data))]
    declared = [] if options.get("vertices") is None else [to_column(options["vertices"], is_id=True)]

    id_columns = [columns[end] for end in ends] + declared
    kinds = {column.kind for column in id_columns if len(column.values) > 0}
    if ends and ("objects" in kinds or len(kinds) > 1):
        if any(condition.startswith(names[end]) for condition in filters for end in ends):
            raise ValueError("where= can test ids only if they are all integers or all strings")
        given.ids, (columns[ends[0]], columns[ends[1]], *declared) = number_objects(id_columns)
    elif "objects" in kinds:
        raise TypeError("give source= and target=, since the vertices are neither all integers nor all strings")

    for index, column in enumerate(columns):
        if column.kind == "objects" and (filters or index + 1 == chosen.get("weight")):
            columns[index] = to_column([str(value) for value in column.values], is_id=False)
        elif column.kind == "objects":
            columns[index] = Column("numbers", np.full(rows, np.nan, np.float32))
            given.unread.append(labels[index])

    given.edges = to_frame(names, columns)
    given.vertices = to_frame(["vertex"], declared) if declared else None
    given.rows = rows + sum(len(column.values) for column in declared)
    given.kept = columns, declared
    return given


def _refuse_columns(options: Mapping[str, Any], names: Iterable[str], data: str) -> None:
    for name in names:
        if options.get(name) is not None:
            raise TypeError(f"{name}= does not apply to {data}")


def _from_numbered(count: int, columns: Sequence[Array], options: Mapping[str, Any]) -> Input:
    """For data whose vertices are the numbers below `count`."""
    given = _from_table(ROLES[: len(columns)], columns, {**options, "vertices": np.arange(count)})
    given.has_unit_weights = True
    return given


def _from_matrix(matrix: Any, options: Mapping[str, Any]) -> Input:
    _refuse_columns(options, (*ROLES, "where", "vertices", "restrict", "bipartite"), "a matrix")
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"an adjacency matrix must be square, not of the shape {matrix.shape}")
    entries = matrix.tocoo(copy=False)
    columns = [entries.row, entries.col]
    # Weights of 1 would only slow the sweeps, unless they are to be added up.
    if not ignores_weights(options) and (options.get("duplicates") == "sum" or np.any(entries.data != 1)):
        columns.append(entries.data)
    return _from_numbered(matrix.shape[0], columns, options)


def networkx_edges(graph: Any, weights: Iterable[Hashable]) -> tuple[list[Hashable], Array, Array, list[Array]]:
    """The nodes, the numbers of each edge's ends, and each of its attributes in `weights`, or 1 where it lacks one.

    The loops are all in iterators that are written in C, which is several times faster than graph.edges.
    """
    nodes = list(graph)
    number_of = dict(zip(nodes, range(len(nodes)), strict=True))
    adjacency = dict(graph.adjacency())
    neighbors = list(map(adjacency.__getitem__, nodes))
    degrees = np.fromiter(map(len, neighbors), np.int64, len(nodes))
    sources = np.repeat(np.arange(len(nodes)), degrees)
    targets = np.fromiter(map(number_of.__getitem__, chain.from_iterable(neighbors)), np.int64, len(sources))

    def values(mappings: Iterable[Any]) -> Iterable[Any]:
        return chain.from_iterable(map(methodcaller("values"), mappings))

    if graph.is_multigraph():
        repeats = np.fromiter(map(len, values(neighbors)), np.int64, len(sources))
        sources, targets = np.repeat(sources, repeats), np.repeat(targets, repeats)
        neighbors = list(values(neighbors))
    columns = [list(map(methodcaller("get", name, 1), values(neighbors))) for name in weights]
    kept = slice(None) if graph.is_directed() else sources <= targets  # an undirected edge is listed at both ends
    return nodes, sources[kept], targets[kept], [np.array(column)[kept] for column in columns]


def _from_networkx(graph: Any, options: Mapping[str, Any]) -> Input:
    _refuse_columns(options, ("source", "target", "where", "vertices", "restrict", "bipartite"), "a NetworkX graph")
    if options.get("directed") and not graph.is_directed():
        raise ValueError("the edges of an undirected NetworkX graph have no direction; leave out directed=True")
    attribute = options.get("weight", "weight")
    nodes, sources, targets, weights = networkx_edges(graph, [] if ignores_weights(options) else [attribute])
    must_exist = attribute not in (None, "weight") and len(sources) > 0
    if must_exist and not any(attribute in attributes for *_, attributes in graph.edges(data=True)):
        raise ValueError(f"no edge has the attribute {attribute!r}")
    if options.get("duplicates") != "sum":
        weights = [column for column in weights if np.any(column != 1)]
    options = {name: value for name, value in options.items() if name != "weight"}
    if not graph.is_directed():
        options["directed"] = False
    given = _from_numbered(len(nodes), [sources, targets, *weights], options)
    given.ids = objects(nodes)
    return given
