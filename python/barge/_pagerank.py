"""PageRank."""

from collections.abc import Hashable, Sequence
from typing import Any, Literal, Unpack

import numpy as np

from . import _tables
from ._graph import Path, VertexWeights
from ._options import ReadOptions, Side, whole_number
from ._result import Result


def pagerank(
    data: Any,
    *,
    damping: float = 0.85,
    tol: float = 1e-10,
    seeds: VertexWeights | None = None,
    dangling: Literal["teleport", "uniform"] | VertexWeights = "teleport",
    start: VertexWeights | None = None,
    max_iterations: int | None = None,
    iterations: int | None = None,
    seed_side: Side | None = None,
    unknown_seeds: Literal["refuse", "skip"] = "refuse",
    side: Side | None = None,
    only: VertexWeights | None = None,
    exclude: Literal["seeds", "neighbors"] | None = None,
    with_columns: Sequence[str] = (),
    explain: Hashable | None = None,
    report: Path | None = None,
    **options: Unpack[ReadOptions],
) -> Result:
    """Each vertex's PageRank. The scores sum to 1, and are within `result.error_bound` of the exact ones in L1.

    Args:
        data: a `Graph`, or anything that `Graph` takes, with its keywords.
        damping: the chance of following an edge, from 0 up to but not including 1.
        tol: the largest L1 error. It is proved, not estimated.
        seeds: where teleports go: a vertex, a collection of them, a dict or Series of weights, or an array of floats
            in the order of `graph.vertices`. Default: everywhere alike.
        dangling: where the scores of vertices without out-edges go: with the "teleport"s, "uniform"ly everywhere, or
            by weights as for `seeds`.
        start: earlier scores, such as a `Result`, which save iterations if they are close.
        max_iterations: raises `ConvergenceError` if `tol` needs more. Default: no limit.
        iterations: makes exactly so many steps from equal scores, whatever the error.
        seed_side: whether the seeds of a bipartite graph are each a "source", as by default, or a "target".
        unknown_seeds: "skip" leaves out seeds that are not vertices, and counts them in `result.skipped_seeds`.
        side: gives only this side of a bipartite graph. This and the next two change no score.
        only: gives only these vertices, as far as the graph has them.
        exclude: leaves out the "seeds", or them and their "neighbors".
        with_columns: adds any of "position", "percentile", "in_degree" and "out_degree".
        explain: gives each in-neighbour's `share` of this vertex's score instead. With the result's `teleported` and
            `from_dangling`, they add up to its `total`.
        report: also writes the ranking to this file, as an HTML page.

    >>> ranks = pagerank([("Jazz", "Piano"), ("Piano", "Jazz"), ("Blues", "Jazz")], seeds={"Blues": 1})
    >>> [(name, round(score, 3)) for name, score in ranks.top(2)]
    [('Jazz', 0.459), ('Piano', 0.391)]
    >>> ranks.error_bound <= 1e-10
    True
    """
    if not 0 <= damping < 1:
        raise ValueError(f"damping must be from 0 up to but not including 1, not {damping}")
    if not tol > 0:
        raise ValueError(f"tol must be positive, not {tol}")
    limit = 0 if max_iterations is None else whole_number("max_iterations", max_iterations, least=1)
    steps = -1 if iterations is None else whole_number("iterations", iterations)
    rule = dangling if isinstance(dangling, str) else None
    if rule not in (None, "teleport", "uniform"):
        raise ValueError(f"dangling must be 'teleport', 'uniform' or weights by vertex, not {rule!r}")
    if unknown_seeds not in ("refuse", "skip"):
        raise ValueError(f"unknown_seeds must be 'refuse' or 'skip', not {unknown_seeds!r}")
    if exclude not in (None, "seeds", "neighbors"):
        raise ValueError(f"exclude must be 'seeds' or 'neighbors', not {exclude!r}")
    if exclude and seeds is None:
        raise ValueError("exclude= needs seeds=")
    if explain is not None and (iterations is not None or with_columns):
        raise ValueError("explain= does not go with iterations= or with_columns=")

    table = _tables.Table(data, {**options, "side": side, "only": only, "with_columns": with_columns, "report": report})
    graph = table.graph
    _tables.check_side(graph, "seed_side", seed_side)
    facts: dict[str, Any] = {}
    teleport = None
    if seeds is not None:
        teleport, is_known = graph._weigh("seeds", seeds, unknown_seeds == "skip", seed_side or "source")
        if unknown_seeds == "skip":
            facts["skipped_seeds"] = int(np.count_nonzero(~is_known))
            with graph._context.agreed("seeds"):
                if not is_known.any():
                    raise ValueError("seeds= needs a vertex of the graph")
        if exclude:
            table.shown = _tables.hide_seeds(graph, table.shown, teleport, with_neighbors=exclude == "neighbors")
    earlier = graph._weights_by_slot("start", start, skips_unknown=True)
    sinks = graph._weights_by_slot("dangling", None if rule else dangling)
    explained = None if explain is None else _tables.explained_id(graph, explain, side)

    scores = graph._new(np.float64)
    is_uniform = rule == "uniform"
    made, bound = graph._call("pagerank", damping, tol, limit, steps, teleport, earlier, sinks, is_uniform, scores)
    facts = {"error_bound": bound, "iterations": made} | facts
    if explained is None:
        return table.result({"pagerank": scores}, **facts)
    table.write_report({"pagerank": scores}, facts)
    shares = graph._new(np.float64)
    parts = graph._call("explain", damping, teleport, sinks, is_uniform, scores, explained, shares)
    facts |= dict(zip(("teleported", "from_dangling", "total"), parts, strict=True))
    return graph._result({"share": shares}, **facts)._part(_tables.shown_rows(graph, shares > 0), {}, False)
