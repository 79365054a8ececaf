"""The algorithms against NetworkX's, and their results in every form."""

import doctest
import math
import pickle
import pkgutil

import duckdb
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import barge


@pytest.fixture(params=[lambda number: number - 20, lambda number: f"v{number}", lambda number: (number, 0)])
def graphs(request, edges):
    """The same sparse graph for Barge and NetworkX, and one of its vertices."""
    rows = [(request.param(a), request.param(b), w) for a, b, w in zip(*(c[:70].tolist() for c in edges), strict=True)]
    theirs = nx.MultiDiGraph()
    theirs.add_weighted_edges_from(rows)
    return barge.Graph(rows), theirs, max(theirs, key=theirs.out_degree)


def test_searches(graphs):
    ours, theirs, root = graphs
    unreached = dict.fromkeys(theirs, math.inf)
    assert barge.bfs(ours, root).to_dict() == unreached | nx.single_source_shortest_path_length(theirs, root)
    assert barge.sssp(ours, root).to_dict() == unreached | nx.single_source_dijkstra_path_length(theirs, root)


def test_components(graphs):
    ours, theirs, _ = graphs
    expected = {vertex: min(group) for group in nx.weakly_connected_components(theirs) for vertex in group}
    assert barge.wcc(ours).to_dict() == expected


def test_strong_components_and_cores(graphs):
    ours, theirs, _ = graphs
    expected = {vertex: min(group) for group in nx.strongly_connected_components(theirs) for vertex in group}
    assert barge.scc(ours).to_dict() == expected
    simple = nx.Graph(theirs)
    simple.remove_edges_from(list(nx.selfloop_edges(simple)))
    assert barge.kcore(ours).to_dict() == nx.core_number(simple)


def test_harmonic(graphs):
    ours, theirs, _ = graphs
    expected = nx.harmonic_centrality(theirs)
    assert barge.harmonic(ours).to_dict() == pytest.approx(expected)
    estimate = barge.harmonic(ours, registers=4096)
    assert 0.016 < estimate.standard_error < 0.017
    assert estimate.to_dict() == pytest.approx(expected, rel=4 * estimate.standard_error)
    for wrong in {"registers": 100}, {"method": "fast"}, {"method": "exact", "registers": 64}:
        with pytest.raises(ValueError, match=next(iter(wrong))):
            barge.harmonic(ours, **wrong)


def test_communities_and_clustering():
    graph = nx.relabel_nodes(nx.barbell_graph(5, 0), str)
    assert set(barge.cdlp(graph).values()) == {"0", "5"}
    assert barge.cdlp(graph, iterations=0).to_dict() == {node: node for node in graph}
    assert barge.lcc(graph).to_dict() == pytest.approx(nx.clustering(graph))


def test_sssp_needs_weights():
    with pytest.raises(ValueError, match="weight="):
        barge.sssp([(1, 2)], root=1)
    assert barge.sssp(nx.path_graph(3), root=0).scores.tolist() == [0, 1, 2]
    assert barge.sssp([(1, 2, 5), (1, 2, 3)], root=1, duplicates="collapse")[2] == 3


def test_forms_of_seeds(edges, assert_pagerank):
    graph = barge.Graph(edges)
    dense = np.isin(graph.vertices, [3, 7]).astype(float)
    for seeds in [3, 7], {3, 7}, np.array([3, 7], "u1"), {3: 2, 7: 2}, pd.Series({7: 1, 3: 1}), dense:
        assert_pagerank(barge.pagerank(graph, seeds=seeds), *edges, personalization={3: 1, 7: 1})


def test_pagerank_options(edges, assert_pagerank):
    graph = barge.Graph(edges)
    assert_pagerank(barge.pagerank(graph, damping=0.5, dangling={4: 1}), *edges, alpha=0.5, dangling={4: 1})
    everywhere = dict.fromkeys(graph.vertices.tolist(), 1)
    uniform = barge.pagerank(graph, seeds=3, dangling="uniform")
    assert_pagerank(uniform, *edges, personalization={3: 1}, dangling=everywhere)
    cold = barge.pagerank(graph)
    assert barge.pagerank(graph, start=cold.to_dict() | {"gone": 1}).iterations < cold.iterations
    assert barge.pagerank(graph, iterations=0).scores == pytest.approx(1 / len(cold))
    rough = barge.pagerank(graph, tol=1e-3)
    assert abs(rough.scores - cold.scores).sum() <= rough.error_bound <= 1e-3


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"seeds": 999}, ValueError, "999 in seeds="),
        ({"seeds": [-1]}, ValueError, "-1 in seeds="),
        ({"seeds": np.array([-1])}, ValueError, "-1 in seeds="),
        ({"seeds": 2**64 + 3}, ValueError, "in seeds="),
        ({"seeds": "3"}, ValueError, "'3' in seeds="),
        ({"seeds": {3: -1}}, ValueError, "not negative"),
        ({"seeds": {3: 0}}, ValueError, "seeds="),
        ({"seeds": []}, ValueError, "seeds="),
        ({"seeds": np.ones(3)}, ValueError, "one for each"),
        ({"damping": 1}, ValueError, "damping"),
        ({"tol": 1e-20}, ValueError, "tol"),
        ({"max_iterations": 1}, barge.ConvergenceError, "iteration"),
        ({"alpha": 0.5}, TypeError, "damping="),
        ({"directed": False}, TypeError, "barge.Graph"),
    ],
)
def test_errors_leave_the_graph_usable(options, error, message, edges, assert_pagerank):
    graph = barge.Graph(edges)
    with pytest.raises(error, match=message):
        barge.pagerank(graph, **options)
    assert_pagerank(barge.pagerank(graph), *edges)


def test_forms_of_a_result():
    ranks = barge.pagerank([("<b>", "z"), ("a", "z"), ("z", "y")])
    expected = {"vertex": ["<b>", "a", "y", "z"], "pagerank": ranks.scores.tolist()}
    assert [vertex for vertex, _ in ranks.top(3)] == ["y", "z", "<b>"]
    assert ranks.top(99) == sorted(ranks.items(), key=lambda row: -row[1])
    assert pa.table(ranks).to_pydict() == expected
    assert pl.DataFrame(ranks).to_dict(as_series=False) == expected
    assert duckdb.sql("select vertex from ranks order by pagerank desc limit 1").fetchall() == [("y",)]
    joined = pd.DataFrame({"page": ["z", "a"]}).join(ranks.to_pandas(), on="page")
    assert joined["pagerank"].tolist() == [ranks["z"], ranks["a"]]
    copy = pickle.loads(pickle.dumps(ranks))
    assert (dict(copy), copy.error_bound) == (ranks.to_dict(), ranks.error_bound)
    assert "<td>&lt;b&gt;</td>" in ranks._repr_html_()
    assert repr(ranks).splitlines()[2].split() == ["y", f"{ranks['y']:.6g}"]


@pytest.mark.parametrize("name", ["", *(module.name for module in pkgutil.iter_modules(barge.__path__))])
def test_examples_in_docstrings(name):
    if name != "_parallel":
        assert doctest.testmod(pkgutil.resolve_name(f"barge.{name}".rstrip("."))).failed == 0
