"""HITS, Katz and eigenvector centrality.

Each function takes a `Graph`, or anything that `Graph` takes, with its keywords. It stops once the error is within
`tol`, and raises `ConvergenceError` if that needs more than `max_iterations`. The result's `error_bound` is the error
reached, and `proved` says whether that is a proof or an estimate. `only`, `side`, `with_columns` and `report` work as
they do for `pagerank`.
"""

from typing import Any, Unpack

import numpy as np

from ._graph import VertexWeights
from ._options import TableOptions, whole_number
from ._result import Result
from ._tables import Table


def _limits(tol: float, max_iterations: int | None) -> tuple[float, int]:
    if not tol > 0:
        raise ValueError(f"tol must be positive, not {tol}")
    return tol, 0 if max_iterations is None else whole_number("max_iterations", max_iterations, least=1)


def _facts(report: dict[str, Any], *more: str) -> dict[str, Any]:
    return {name: report[name] for name in ("error_bound", "proved", "iterations", *more)}


def hits(
    graph: Any, *, tol: float = 1e-10, max_iterations: int | None = None, **options: Unpack[TableOptions]
) -> Result:
    """Each vertex's `authority`, which ranks it, and its score as a `hub`. Each sums to 1; `tol` is an L1 distance.

    >>> result = hits([("list", "ash"), ("list", "box"), ("note", "ash")])
    >>> [(name, round(score, 3)) for name, score in result.top(2)]
    [('ash', 0.618), ('box', 0.382)]
    >>> result.hub.round(3).tolist()
    [0.0, 0.0, 0.618, 0.382]
    """
    limits = _limits(tol, max_iterations)
    table = Table(graph, options)
    built = table.graph
    hubs, authorities = built._new(np.float64), built._new(np.float64)
    report = built._call("hits", *limits, hubs, authorities)
    return table.result({"authority": authorities, "hub": hubs}, **_facts(report))


def katz(
    graph: Any,
    *,
    alpha: float | None = None,
    beta: VertexWeights | None = None,
    tol: float = 1e-10,
    max_iterations: int | None = None,
    **options: Unpack[TableOptions],
) -> Result:
    """Each vertex's `katz` centrality: `beta`, plus `alpha` times the sum of its in-neighbours' centralities.

    The scores are then divided by their Euclidean `length`, which the result has too, as it has `alpha`.

    Args:
        graph: a `Graph`, or anything that `Graph` takes, with its keywords.
        alpha: below 1 over the graph's largest eigenvalue. Default: about half of that. One that diverges raises
            `ConvergenceError`, with the largest that works.
        beta: what vertices have of their own, given as for the `seeds` of `pagerank`. Default: 1 for each.
        tol: the largest Euclidean distance from the exact scores.
        max_iterations: raises `ConvergenceError` if `tol` needs more. Default: 100,000.

    >>> result = katz([(1, 2), (2, 3)], alpha=0.5)
    >>> (result.scores * result.length).round(6).tolist(), result.proved
    ([1.0, 1.5, 1.75], True)
    """
    limits = _limits(tol, max_iterations)
    if alpha is not None and not alpha > 0:
        raise ValueError(f"alpha must be positive, not {alpha}")
    table = Table(graph, options)
    built = table.graph
    scores = built._new(np.float64)
    report = built._call("katz", *limits, alpha or 0, built._weights_by_slot("beta", beta), scores)
    return table.result({"katz": scores}, **_facts(report, "alpha", "length"))


def eigenvector(
    graph: Any, *, tol: float = 1e-10, max_iterations: int | None = None, **options: Unpack[TableOptions]
) -> Result:
    """Each vertex's `eigenvector` centrality, along in-edges. The scores have unit length; `tol` is Euclidean.

    The result has the `eigenvalue`, and `may_be_ambiguous` if strong components tie for it, which leaves other answers.
    An acyclic graph raises `ValueError`.

    >>> result = eigenvector([(1, 2), (2, 3)], directed=False)
    >>> result.scores.round(3).tolist(), round(result.eigenvalue, 3)
    ([0.5, 0.707, 0.5], 1.414)
    """
    limits = _limits(tol, max_iterations)
    table = Table(graph, options)
    built = table.graph
    scores = built._new(np.float64)
    report = built._call("eigenvector", *limits, scores)
    return table.result({"eigenvector": scores}, **_facts(report, "eigenvalue", "may_be_ambiguous"))
