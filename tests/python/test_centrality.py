import networkx as nx
import pytest

import barge


@pytest.fixture(scope="module")
def graph(edges):
    """The same edges for NetworkX, whose centralities take no repeats."""
    summed = nx.DiGraph()
    for source, target, weight in zip(*(column.tolist() for column in edges), strict=True):
        summed.add_edge(source, target, weight=weight + summed.get_edge_data(source, target, {}).get("weight", 0))
    return summed


def test_hits_agrees_with_networkx(edges, graph):
    result = barge.hits(edges)
    hubs, authorities = nx.hits(graph, tol=0)
    assert result.to_dict() == pytest.approx(authorities, abs=1e-10)
    assert dict(zip(result, result.hub, strict=True)) == pytest.approx(hubs, abs=1e-10)


def test_katz_agrees_with_networkx(edges, graph):
    beta = {node: 1 + node % 3 for node in graph}
    result = barge.katz(edges, beta=beta)
    assert result.proved
    assert result.to_dict() == pytest.approx(
        nx.katz_centrality_numpy(graph, result.alpha, beta, weight="weight"), abs=1e-10
    )


def test_eigenvector_agrees_with_networkx(edges, graph):
    result = barge.eigenvector(edges)
    assert not result.may_be_ambiguous
    assert barge.eigenvector([(1, 2), (3, 4)], directed=False).may_be_ambiguous
    assert result.to_dict() == pytest.approx(nx.eigenvector_centrality(graph, 1000, 1e-15, weight="weight"), abs=1e-10)


def test_what_has_no_answer_is_refused():
    with pytest.raises(barge.ConvergenceError, match=r"the largest that works is 0\.999"):
        barge.katz([(1, 2), (2, 1)], alpha=2)
    with pytest.raises(ValueError, match="acyclic"):
        barge.eigenvector([(1, 2), (2, 3)])
