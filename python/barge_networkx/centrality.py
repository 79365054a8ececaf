"""NetworkX's HITS, Katz and eigenvector centrality. As for PageRank, the default `max_iter` is no limit."""

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np

import barge

if TYPE_CHECKING:
    from .backend import NumberedGraph

Scores = dict[Hashable, float]
ACCURATE = 1e-10  # for the functions that NetworkX solves to rounding error
DEFAULT_MAX_ITER = 100
STEPS_PER_RESTART = 10  # about; for HITS, `max_iter` counts the restarts of ARPACK


def _tolerance(tol: float) -> float:
    """NetworkX's tolerances are for a change, which can be met where the same error cannot."""
    return max(tol, ACCURATE)


def hits(
    G: "NumberedGraph", max_iter: int = 100, tol: float = 1e-8, nstart: object = None, normalized: bool = True
) -> tuple[Scores, Scores]:
    if not G.nodes:
        return {}, {}
    if max_iter <= 0:
        raise nx.PowerIterationFailedConvergence(max_iter)
    if not normalized:
        raise NotImplementedError("Barge gives normalized scores")
    limit = None if max_iter >= DEFAULT_MAX_ITER else STEPS_PER_RESTART * max_iter
    try:
        result = barge.hits(G.built("weight"), tol=_tolerance(tol), max_iterations=limit)
    except barge.ConvergenceError as error:
        raise NotImplementedError(str(error)) from error
    return G.by_node(result.hub), G.by_node(result.authority)


def _katz(G: "NumberedGraph", alpha: float, beta: Any, tol: float, normalized: bool, weight: Hashable) -> Scores:
    if not G.nodes:
        return {}
    if not isinstance(beta, Mapping | int | float) or not 0 < alpha < np.inf:
        raise NotImplementedError("Barge needs a positive alpha, and a number or a dict as beta")
    if isinstance(beta, Mapping) and beta.keys() != G.number_of.keys():
        raise nx.NetworkXError("beta dictionary must have a value for every node")
    own = G.vector(beta if isinstance(beta, Mapping) else dict.fromkeys(G.nodes, beta))
    if own is None or not own.any():
        raise NotImplementedError("Barge needs some beta above 0")
    result = barge.katz(G.built(weight), alpha=alpha, beta=own, tol=_tolerance(tol))
    return G.by_node(result.scores if normalized else result.scores * result.length)


def katz_centrality(
    G: "NumberedGraph",
    alpha: float = 0.1,
    beta: Any = 1.0,
    max_iter: int = 1000,
    tol: float = 1e-6,
    nstart: object = None,
    normalized: bool = True,
    weight: Hashable = None,
) -> Scores:
    if G.nodes and max_iter <= 0:
        raise nx.PowerIterationFailedConvergence(max_iter)
    try:
        return _katz(G, alpha, beta, tol, normalized, weight)
    except barge.ConvergenceError as error:
        raise nx.PowerIterationFailedConvergence(max_iter) from error


def katz_centrality_numpy(
    G: "NumberedGraph", alpha: float = 0.1, beta: Any = 1.0, normalized: bool = True, weight: Hashable = None
) -> Scores:
    try:
        return _katz(G, alpha, beta, ACCURATE, normalized, weight)
    except barge.ConvergenceError as error:
        raise NotImplementedError(str(error)) from error


def _eigenvector(G: "NumberedGraph", tol: float, weight: Hashable) -> barge.Result:
    if not G.nodes:
        raise nx.NetworkXPointlessConcept("cannot compute centrality for the null graph")
    try:
        return barge.eigenvector(G.built(weight), tol=_tolerance(tol))
    except (ValueError, barge.ConvergenceError) as error:  # NetworkX gives an acyclic graph whatever it has reached
        raise NotImplementedError(str(error)) from error


def eigenvector_centrality(
    G: "NumberedGraph", max_iter: int = 100, tol: float = 1e-6, nstart: object = None, weight: Hashable = None
) -> Scores:
    if nstart is not None:
        raise NotImplementedError("Barge starts from equal scores")
    if G.nodes and max_iter <= 0:
        raise nx.PowerIterationFailedConvergence(max_iter)
    return G.by_node(_eigenvector(G, tol, weight).scores)


def eigenvector_centrality_numpy(
    G: "NumberedGraph", weight: Hashable = None, max_iter: int = 50, tol: float = 0
) -> Scores:
    result = _eigenvector(G, tol, weight)
    if len(np.unique(barge.scc(G.built(weight)).scores)) > 1:  # NetworkX refuses these, with a tie or without
        raise nx.AmbiguousSolution("the graph is not strongly connected, so its eigenvector may not be unique")
    return G.by_node(result.scores)
