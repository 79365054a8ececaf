"""Chooses the rows of a ranking, and adds columns to it. With `comm`, all of this is collective."""

import os
from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from ._arrays import Array, objects
from ._graph import NOWHERE, Graph, Path, VertexWeights
from ._options import CHOICES, Side
from ._result import Result

COLUMNS = ("position", "percentile", "in_degree", "out_degree")


def check_side(graph: Graph, keyword: str, side: Side | None) -> None:
    if side not in CHOICES["vertices_side"]:
        raise ValueError(f"{keyword} must be 'source' or 'target', not {side!r}")
    if side and not graph.bipartite:
        raise ValueError(f"{keyword}= needs bipartite=True")


def _sides(graph: Graph, side: Side | None) -> Sequence[Side]:
    return [side] if side else ["source", "target"] if graph.bipartite else ["source"]


def shown_by_slot(graph: Graph, side: Side | None, only: VertexWeights | None) -> Array | None:
    """Whether each slot may have a row, or None if all may. Vertices of `only` that the graph lacks are skipped."""
    if only is None:
        return None if side is None else graph._ids_by_slot() % 2 == (side == "target")
    vertices, _ = graph._split(only)
    shown = np.zeros(graph._facts.slots, bool)
    is_known = False
    for searched in _sides(graph, side):
        addresses = graph._find(vertices, searched)
        shown[addresses["slot"][addresses["rank"] == graph._context.rank]] = True
        is_known |= bool((addresses["rank"] != NOWHERE).any())
    with graph._context.agreed("only"):
        if not is_known:
            raise ValueError("only= has no vertex of the graph")
    return shown


def hide_seeds(graph: Graph, shown: Array | None, seeds: Array, with_neighbors: bool) -> Array:
    shown = np.ones(graph._facts.slots, bool) if shown is None else shown
    graph._call("hide_seeds", seeds, with_neighbors, shown)
    return shown


def explained_id(graph: Graph, vertex: Hashable, side: Side | None) -> int:
    sides = _sides(graph, side)
    found = [searched for searched in sides if graph._find(objects([vertex]), searched)["rank"][0] != NOWHERE]
    if len(found) > 1:
        raise ValueError(f"{vertex!r} in explain= is both a source and a target; give side=")
    return graph._id_of("explain", vertex, (found or sides)[0])


def check_columns(graph: Graph, names: Iterable[str]) -> None:
    for name in names:
        if name not in COLUMNS:
            raise ValueError(f"with_columns takes {', '.join(map(repr, COLUMNS))}, not {name!r}")
        if name in ("position", "percentile") and not graph._is_everywhere:
            raise ValueError(f"{name!r} needs all the scores, so it does not go with results='local'")


def shape(graph: Graph, whole: Result, shown: Array | None, side: Side | None, names: Sequence[str]) -> Result:
    """The rows of `whole` that are `shown`, with the columns `names`."""
    rows = np.arange(len(whole)) if shown is None else np.flatnonzero(graph._gather_one(shown.astype(np.uint32)))
    scores = whole.scores[rows]
    more: dict[str, Array] = {}
    if "position" in names:
        more["position"] = 1 + np.argsort(np.argsort(-scores, kind="stable"))
    if "percentile" in names:
        rising = np.sort(whole.scores if side is None else whole.scores[whole.sides == side])
        more["percentile"] = 100 * np.searchsorted(rising, scores, side="right") / len(rising)
    if "in_degree" in names or "out_degree" in names:
        by_slot = {"in_degree": graph._new(np.int64), "out_degree": graph._new(np.int64)}
        graph._call("degrees", *by_slot.values())
        more |= {name: graph._gather_one(degrees)[rows] for name, degrees in by_slot.items()}
    return whole._part(rows, {name: more[name] for name in names}, has_one_side=side is not None)


def write_report(graph: Graph, path: Path, scores: Array, shown: Array | None, side: Side | None, done: str) -> None:
    if graph._ids is not None or graph._facts.id_offset != 0:
        raise ValueError("report= needs ids that are strings or integers from 0, in a frame, arrays or a file")
    read = repr(graph).removeprefix("<barge.Graph: ").removesuffix(">")
    summary = "\n".join([f"Read {read}.", *graph.notes, done])
    graph._call("report", os.fsencode(path), scores, shown, CHOICES["vertices_side"].index(side), summary)
