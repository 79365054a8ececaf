"""PageRank."""

from typing import Any, Literal, Unpack

import numpy as np

from ._graph import VertexWeights, as_graph
from ._options import ReadOptions, whole_number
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

    graph = as_graph(data, options)
    vectors = (
        graph._weights_by_slot("seeds", seeds),
        graph._weights_by_slot("start", start, skips_unknown=True),
        graph._weights_by_slot("dangling", None if rule else dangling),
    )
    scores = graph._new(np.float64)
    made, bound = graph._call("pagerank", damping, tol, limit, steps, *vectors, rule == "uniform", scores)
    return graph._result({"pagerank": scores}, error_bound=bound, iterations=made)
