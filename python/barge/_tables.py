"""Chooses the rows of a result, and adds columns to it. With `comm`, all of this is collective."""

import os
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from ._arrays import Array, objects
from ._graph import NOWHERE, Graph, Path, VertexWeights, as_graph, describe_columns
from ._options import CHOICES, ReadOptions, Side, TableOptions, check_names
from ._result import Result, in_rank_order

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


class Table:
    """The result that an algorithm is about to give. Making one builds its `graph`, and checks the `TableOptions`."""

    def __init__(self, data: Any, options: Mapping[str, Any], layouts: int = 0, **defaults: object) -> None:
        check_names(options, TableOptions.__annotations__)
        of_graph = {name: value for name, value in options.items() if name in ReadOptions.__annotations__}
        self.graph = graph = as_graph(data, of_graph, layouts, **defaults)
        self.side: Side | None = options.get("side")
        names = options.get("with_columns", ())
        self._names: list[str] = [names] if isinstance(names, str) else list(names)
        self._report: Path | None = options.get("report")
        check_side(graph, "side", self.side)
        for name in self._names:
            if name not in COLUMNS:
                raise ValueError(f"with_columns takes {', '.join(map(repr, COLUMNS))}, not {name!r}")
            if name in ("position", "percentile") and not graph._is_everywhere:
                raise ValueError(f"{name!r} needs all the scores, so it does not go with results='local'")
        if self._report is not None and (graph._ids is not None or graph._facts.id_offset != 0):
            raise ValueError("report= needs ids that are strings or integers from 0, in a frame, arrays or a file")
        self.shown = shown_by_slot(graph, self.side, options.get("only"))

    def result(
        self, columns: Mapping[str, Array], *, are_vertices: bool = False, lowest_first: bool = False, **facts: Any
    ) -> Result:
        """As Graph._result, for the rows that are shown. It also writes the report."""
        graph = self.graph
        lowest_first |= are_vertices
        self.write_report(columns, facts, are_vertices, lowest_first)
        whole = graph._result(columns, are_vertices=are_vertices, lowest_first=lowest_first, **facts)
        if self.shown is None and not self._names:
            return whole
        rows = shown_rows(graph, self.shown) if self.shown is not None else np.arange(len(whole))
        # Vertices go by the library's ids, since the user's need have no order.
        keys = graph._gather_one(next(iter(columns.values()))) if are_vertices else whole.scores
        more: dict[str, Array] = {}
        if "position" in self._names:
            more["position"] = 1 + np.argsort(np.argsort(in_rank_order(keys[rows], lowest_first), kind="stable"))
        if "percentile" in self._names:
            rising = np.sort(keys if self.side is None else keys[whole.sides == self.side])
            more["percentile"] = 100 * np.searchsorted(rising, keys[rows], side="right") / len(rising)
        if "in_degree" in self._names or "out_degree" in self._names:
            by_slot = {"in_degree": graph._new(np.int64), "out_degree": graph._new(np.int64)}
            graph._call("degrees", *by_slot.values())
            more |= {name: graph._gather_one(degrees)[rows] for name, degrees in by_slot.items()}
        return whole._part(rows, {name: more[name] for name in self._names}, has_one_side=self.side is not None)

    def write_report(
        self,
        columns: Mapping[str, Array],
        facts: Mapping[str, Any],
        are_vertices: bool = False,
        lowest_first: bool = False,
    ) -> None:
        if self._report is None:
            return
        graph = self.graph
        read = repr(graph).removeprefix("<barge.Graph: ").removesuffix(">")
        lines = [f"Read {read}.", *graph.notes]
        if "error_bound" in facts:
            lines.append(f"Ranked to an error of about {facts['error_bound']:.2g} at most.")
        title = "PageRank" if "pagerank" in columns else " and ".join(columns).capitalize()
        side = CHOICES["vertices_side"].index(self.side)
        table = describe_columns(columns, are_vertices), self.shown, side, lowest_first
        graph._call("report", os.fsencode(self._report), *table, title, "\n".join(lines))


def shown_rows(graph: Graph, shown: Array) -> Array:
    return np.flatnonzero(graph._gather_one(shown.astype(np.uint32)))
