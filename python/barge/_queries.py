"""Personalized PageRank for many seed sets at once."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, Unpack
from weakref import WeakKeyDictionary

import numpy as np

from . import _tables
from ._arrays import Array, objects, results_as_arrays
from ._graph import ADDRESS, NOWHERE, Graph, VertexWeights, as_graph, describe_columns
from ._options import ReadOptions, Side, whole_number
from ._result import Result

RANKED = np.dtype([("id", np.uint64), ("address", ADDRESS), ("score", np.float64)])  # barge_ranked
REPORT = np.dtype(  # barge_query_report
    [("rows", "u8"), ("bound", "f8"), ("iterations", "u8"), ("converged", "?"), ("proved", "?"), ("local", "?")],
    align=True,
)
OUT_ROWS = 2  # BARGE_OUT_ROWS
EXCLUSIONS = (None, "seeds", "neighbors")  # barge_exclusion


class Catalog(NamedTuple):
    """The vertices of all ranks, in the order of `graph.vertices`."""

    vertices: Array  # the user's ids
    ids: Array  # the library's
    by_id: Array  # the order that sorts those
    is_target: Array  # in a bipartite graph


class Seeds(NamedTuple):
    """A barge_queries, with the user's ids."""

    queries: int
    starts: Array | None
    vertices: Array
    is_target: Array
    weights: Array


_catalogs: WeakKeyDictionary[Graph, Catalog] = WeakKeyDictionary()


def _catalog(graph: Graph) -> Catalog:
    """Only a graph's first call pays for it."""
    if graph not in _catalogs:
        columns = describe_columns({"id": graph._ids_by_slot()})
        form = graph._facts.id_type, graph._facts.id_offset
        vertices, ids = results_as_arrays(*graph._call("results", columns, *form, True, False, is_linear=True))
        is_target = (ids % 2 == 1) & graph.bipartite
        _catalogs[graph] = Catalog(graph._users_ids(vertices), ids.copy(), np.argsort(ids, kind="stable"), is_target)
    return _catalogs[graph]


def _is_matrix(graph: Graph, given: Any) -> bool:
    """A table of whole numbers lists vertices, unless it has a column for each."""
    if getattr(given, "ndim", 0) != 2 or hasattr(given, "columns"):
        return False
    return hasattr(given, "tocsr") or given.shape[1] == graph.num_vertices or np.asarray(given).dtype.kind == "f"


def _from_matrix(given: Any, known: Catalog) -> Seeds:
    if given.shape[1] != len(known.vertices):
        raise ValueError(f"a matrix as seed_sets needs a column for each of the {len(known.vertices)} vertices")
    if not hasattr(given, "tocsr"):
        return Seeds(given.shape[0], None, known.vertices, known.is_target, np.ascontiguousarray(given, np.float64))
    rows = given.tocsr()
    starts, weights = rows.indptr.astype(np.uint64), np.ascontiguousarray(rows.data, np.float64)
    return Seeds(given.shape[0], starts, known.vertices[rows.indices], known.is_target[rows.indices], weights)


def _from_sets(graph: Graph, given: Any, known: Catalog, side: Side | None) -> Seeds:
    if isinstance(given, str | bytes) or hasattr(given, "columns"):
        raise TypeError("seed_sets must be a list or a dict of seed sets, or a matrix of weights")
    all_ids, all_sides, all_weights = [], [np.empty(0, bool)], [np.empty(0)]
    for seeds in given:
        if isinstance(seeds, np.ndarray) and seeds.dtype.kind == "f":
            if seeds.shape != known.vertices.shape:
                raise ValueError(f"an array of floats in seed_sets needs one for each of the {len(known.ids)} vertices")
            ids, is_target, weights = known.vertices, known.is_target, seeds
        else:
            ids, weights = graph._split(seeds)
            has_sides = isinstance(seeds, Result) and seeds.sides is not None
            is_target = seeds.sides == "target" if has_sides else np.full(len(ids), side == "target")
        all_ids.append(ids)
        all_sides.append(is_target)
        all_weights.append(weights)
    starts = np.cumsum([0, *map(len, all_ids)], dtype=np.uint64)
    # NumPy would join integers and strings as strings.
    is_mixed = len({ids.dtype for ids in all_ids}) != 1
    joined = objects([vertex for ids in all_ids for vertex in ids.tolist()]) if is_mixed else np.concatenate(all_ids)
    return Seeds(len(all_ids), starts, joined, np.concatenate(all_sides), np.concatenate(all_weights))


def _addresses(graph: Graph, seeds: Seeds, skips_unknown: bool) -> Array:
    addresses = np.empty(len(seeds.vertices), ADDRESS)
    parts: dict[Side, Array] = {"source": ~seeds.is_target}
    if graph.bipartite:
        parts["target"] = seeds.is_target
    for side, part in parts.items():
        vertices = seeds.vertices[part]
        addresses[part] = graph._find(vertices, side) if skips_unknown else graph._locate("seed_sets", vertices, side)
    return addresses


def _skip_unknown(seeds: Seeds, addresses: Array) -> tuple[Seeds, Array, Array, Array]:
    """The seeds and addresses that are left; and for each query, how many it lost and whether it is left."""
    if seeds.starts is None:
        return seeds, addresses, np.zeros(seeds.queries, np.intp), np.ones(seeds.queries, bool)
    owners = np.repeat(np.arange(seeds.queries), np.diff(seeds.starts).astype(np.intp))

    def count(is_counted: Array) -> Array:
        return np.bincount(owners[is_counted], minlength=seeds.queries)

    # The library would find these mistakes too, but it numbers only the queries that it gets.
    for query in np.flatnonzero(count(~(np.isfinite(seeds.weights) & (seeds.weights >= 0))))[:1]:
        raise ValueError(f"query {query}: the weights of seeds must be finite and not negative")
    for query in np.flatnonzero(count(seeds.weights > 0) == 0)[:1]:
        raise ValueError(f"query {query} has no seed with a weight above zero")
    is_known = addresses["rank"] != NOWHERE
    is_kept = is_known & (seeds.weights > 0)
    sizes = count(is_kept)
    starts = np.cumsum([0, *sizes[sizes > 0]], dtype=np.uint64)
    left = Seeds(len(starts) - 1, starts, seeds.vertices[is_kept], seeds.is_target[is_kept], seeds.weights[is_kept])
    return left, addresses[is_kept], count(~is_known), sizes > 0


def _with_gaps(answers: Array, is_asked: Array) -> Array:
    """Zeros stand for the queries that were not asked."""
    spread = np.zeros((len(is_asked), *answers.shape[1:]), answers.dtype)
    spread[is_asked] = answers
    return spread


def pagerank_many(
    data: Any,
    seed_sets: Any,
    *,
    top: int = 10,
    damping: float = 0.85,
    tol: float = 1e-10,
    until: Literal["tol", "order"] = "tol",
    exclude: Literal["seeds", "neighbors"] | None = None,
    only: VertexWeights | None = None,
    unknown_seeds: Literal["refuse", "skip"] = "refuse",
    seed_side: Side | None = None,
    side: Side | None = None,
    dangling: Literal["teleport", "uniform"] = "teleport",
    max_iterations: int | None = None,
    **options: Unpack[ReadOptions],
) -> Any:
    """The highest vertices by personalized PageRank, for each of many seed sets. It is far faster than a loop.

    Gives a list with a `Result` for each seed set, or a dict of them for a dict. Each has its rows highest first, and
    its own `error_bound`, `iterations` and `order_proved`.

    Args:
        data: a `Graph`, or anything that `Graph` takes, with its keywords.
        seed_sets: a list or a dict of what `pagerank` takes as `seeds`; or a matrix of weights, dense or sparse, with a
            row for each query and its columns in the order of `graph.vertices`.
        top: the rows for each query.
        damping, tol, max_iterations: as for `pagerank`, for each query.
        until: "order" ends a query once its rows and their order are proved, or `tol` is met.
        exclude: leaves out each query's "seeds", or them and their out-"neighbors". Scores do not change.
        unknown_seeds: "skip" leaves out seeds that are not vertices, and counts them in each result's `skipped_seeds`.
            A query that has no other seed gets a result without rows.
        only, seed_side, side: as for `pagerank`. They apply before the `top` are taken.
        dangling: where the scores of vertices without out-edges go: with the "teleport"s, or "uniform"ly everywhere.

    >>> links = [("Jazz", "Piano"), ("Piano", "Jazz"), ("Blues", "Jazz")]
    >>> answers = pagerank_many(links, {"ann": ["Blues"], "bob": {"Jazz": 2}}, top=1, exclude="seeds")
    >>> {query: ranks.vertices.tolist() for query, ranks in answers.items()}
    {'ann': ['Jazz'], 'bob': ['Piano']}
    """
    if not tol > 0:
        raise ValueError(f"tol must be positive, not {tol}")
    limit = 0 if max_iterations is None else whole_number("max_iterations", max_iterations, least=1)
    top = whole_number("top", top, least=1)
    for keyword, value, choices in (
        ("until", until, ("tol", "order")),
        ("exclude", exclude, EXCLUSIONS),
        ("unknown_seeds", unknown_seeds, ("refuse", "skip")),
        ("dangling", dangling, ("teleport", "uniform")),
    ):
        if value not in choices:
            raise ValueError(f"{keyword} must be one of {choices}, not {value!r}")

    graph = as_graph(data, options, OUT_ROWS)
    _tables.check_side(graph, "seed_side", seed_side)
    _tables.check_side(graph, "side", side)
    known = _catalog(graph)
    names = list(seed_sets) if isinstance(seed_sets, Mapping) else None
    with graph._context.agreed("seed_sets"):
        given = seed_sets.values() if isinstance(seed_sets, Mapping) else seed_sets
        seeds = _from_matrix(given, known) if _is_matrix(graph, given) else _from_sets(graph, given, known, seed_side)
    addresses = _addresses(graph, seeds, unknown_seeds == "skip")
    skipped, is_asked = None, np.ones(seeds.queries, bool)
    if unknown_seeds == "skip":
        with graph._context.agreed("seed_sets"):
            seeds, addresses, skipped, is_asked = _skip_unknown(seeds, addresses)
    allowed = _tables.shown_by_slot(graph, side, only)
    top = max(min(top, graph.num_vertices), 1)
    rows, reports = np.empty((seeds.queries, top), RANKED), np.empty(seeds.queries, REPORT)
    queries = seeds.queries, seeds.starts, addresses, seeds.weights, len(addresses)
    settings = top, damping, tol, limit, dangling == "uniform", until == "order", EXCLUSIONS.index(exclude), allowed
    graph._call("pagerank_many", *queries, *settings, rows, reports)
    if not is_asked.all():
        rows, reports = _with_gaps(rows, is_asked), _with_gaps(reports, is_asked)

    places = known.by_id[np.searchsorted(known.ids, rows["id"], sorter=known.by_id)]
    ranked = known.vertices[places]
    sides = objects(["source", "target"])[known.is_target[places].astype(np.intp)] if graph.bipartite else None
    scores = np.ascontiguousarray(rows["score"])
    results = []
    for query, (count, bound, iterations, _, proved, _) in enumerate(reports.tolist()):
        facts = {"error_bound": bound, "iterations": iterations, "order_proved": proved}
        if skipped is not None:
            facts["skipped_seeds"] = int(skipped[query])
        own_sides = None if sides is None else sides[query, :count]
        results.append(Result(ranked[query, :count], {"pagerank": scores[query, :count]}, False, facts, own_sides))
    return results if names is None else dict(zip(names, results, strict=True))
