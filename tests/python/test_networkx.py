"""The backend, which NetworkX finds only if the package is installed."""

import json
import pickle
import re
from pathlib import Path

import networkx as nx
import pytest

import barge_networkx

THEIR_TESTS = [
    "link_analysis",
    "centrality.tests.test_eigenvector_centrality",
    "centrality.tests.test_katz_centrality",
    "components.tests.test_connected",
    "centrality.tests.test_harmonic_centrality",
    "components.tests.test_strongly_connected",
    "components.tests.test_weakly_connected",
    "shortest_paths.tests.test_unweighted",
    "shortest_paths.tests.test_weighted",
    "tests.test_cluster",
    "tests.test_core",
]


def test_networkx_own_tests_pass_and_reach_the_backend(run_python, tmp_path, monkeypatch):
    """A call that the backend declines passes silently, so its answers are counted."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=":")
    suites = [f"networkx.algorithms.{name}" for name in THEIR_TESTS]
    arguments = "-m", "pytest", "-q", "-p", "count_calls", "-p", "no:cacheprovider", "--pyargs", *suites
    output = run_python(*arguments, NETWORKX_TEST_BACKEND="barge", NETWORKX_FALLBACK_TO_NX="True").stdout
    answers = json.loads(re.search("answers: (.*)", output)[1])
    assert answers["pagerank"] >= 18
    assert {name for name in answers if answers[name] > 0} == barge_networkx.FUNCTIONS.keys()


@pytest.mark.filterwarnings("ignore:Note. conversions to backend graphs")
def test_the_converted_graph_serves_later_calls(edges):
    graph = nx.MultiDiGraph()
    graph.add_weighted_edges_from(zip(*(column.tolist() for column in edges), strict=True))
    for options in {}, {"weight": None}, {"personalization": {1: 1, "absent": 5}, "dangling": {2: 1}}:
        expected = nx.pagerank(graph, tol=1e-15, max_iter=1000, **options)
        assert nx.pagerank(graph, backend="barge", **options) == pytest.approx(expected, abs=1e-6)
    copy = pickle.loads(pickle.dumps(graph))
    assert nx.pagerank(copy, backend="barge") == pytest.approx(nx.pagerank(graph, backend="barge"))


@pytest.mark.parametrize(("weight", "options"), [(-1, {}), ("heavy", {}), (1, {"alpha": 1})])
def test_what_would_differ_is_declined(weight, options):
    with pytest.raises(NotImplementedError):
        nx.pagerank(nx.DiGraph([(1, 2, {"weight": weight})]), backend="barge", **options)
