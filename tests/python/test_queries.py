import numpy as np
import pytest
from scipy import sparse

import barge

EDGES = np.random.default_rng(1).integers(-20, 20, (300, 2))


@pytest.mark.parametrize("ids", [EDGES, EDGES.astype(str).astype(object)], ids=["integers", "names"])
def test_each_query_matches_a_single_ranking(ids):
    graph = barge.Graph((ids[:, 0], ids[:, 1]))
    a, b, c = graph.vertices[[3, 17, 30]].tolist()
    sets = {"one": a, 7: [b, c], "weighted": {a: 3, c: 1}, "dense": np.arange(40.0)}
    answers = barge.pagerank_many(graph, sets, top=5, damping=0.7)
    assert list(answers) == list(sets)
    for name, seeds in sets.items():
        expected = barge.pagerank(graph, seeds=seeds, damping=0.7, tol=1e-13).top(5)
        assert answers[name].vertices.tolist() == [vertex for vertex, _ in expected]
        assert answers[name].scores == pytest.approx([score for _, score in expected], abs=1e-10)
        assert answers[name].error_bound <= 1e-10


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, sparse.coo_array, lambda rows: rows.astype(int)])
def test_a_matrix_has_a_row_for_each_query(form):
    graph = barge.Graph(EDGES)
    weights = np.random.default_rng(2).integers(0, 3, (4, 40)).astype(float)
    for answer, row in zip(barge.pagerank_many(graph, form(weights), top=3), weights, strict=True):
        assert answer.to_dict() == pytest.approx(dict(barge.pagerank(graph, seeds=row).top(3)), abs=1e-9)


def test_the_sides_of_a_bipartite_graph_stay_apart():
    graph = barge.Graph([(1, 1), (1, 2), (2, 2), (2, 3)], bipartite=True)
    [items] = barge.pagerank_many(graph, [1], side="target", exclude="neighbors")
    assert (items.vertices.tolist(), items.sides.tolist()) == ([3], ["target"])
    as_row = ((graph.vertices == 3) & (graph.sides == "target")).astype(float)[None]
    for [answer] in (
        barge.pagerank_many(graph, [3], top=2, seed_side="target"),
        barge.pagerank_many(graph, as_row, top=2),
    ):
        assert (answer.vertices.tolist(), answer.sides.tolist()) == ([2, 3], ["source", "target"])


def test_rows_can_be_left_out_and_the_order_proved():
    path = [("a", "b"), ("b", "c"), ("c", "d"), ("d", "a")]
    [answer] = barge.pagerank_many(path, ["a"], top=9, exclude="neighbors", until="order")
    assert answer.vertices.tolist() == ["c", "d"]
    assert answer.order_proved
    assert answer.error_bound > 1e-10
    [answer] = barge.pagerank_many(path, ["a"], exclude="seeds", only=["a", "d", "elsewhere"])
    assert answer.vertices.tolist() == ["d"]
    assert barge.pagerank_many(path, []) == []


def test_unknown_seeds_can_be_skipped_and_counted():
    graph = barge.Graph(EDGES)
    sets = [[99], {1: 2, 98: 5, 3: 1, 97: 1}, {96: 1, 2: 0}, [4]]
    answers = barge.pagerank_many(graph, sets, top=3, unknown_seeds="skip")
    assert [answer.skipped_seeds for answer in answers] == [1, 2, 1, 0]
    first, second = (answer.to_dict() for answer in barge.pagerank_many(graph, [{1: 2, 3: 1}, [4]], top=3))
    assert [answer.to_dict() for answer in answers] == [{}, first, {}, second]
    assert barge.pagerank_many(graph, {"a": [99]}, unknown_seeds="skip")["a"].top(3) == []
    assert barge.pagerank_many(graph, np.ones((1, 40)), unknown_seeds="skip")[0].skipped_seeds == 0


@pytest.mark.parametrize(
    ("seed_sets", "keywords", "reason"),
    [
        ([[1], [99]], {}, "99 in seed_sets= is not a vertex"),
        ([[1], []], {}, "query 1 has no seed"),
        ([{1: -1}], {}, "not negative"),
        ([[99], []], {"unknown_seeds": "skip"}, "query 1 has no seed"),
        ([[99], {98: -1}], {"unknown_seeds": "skip"}, "query 1: .* not negative"),
        (np.ones((2, 3)), {}, "a column for each"),
        ([1], {"top": 0}, "top"),
        ([1], {"exclude": "all"}, "exclude"),
    ],
)
def test_bad_queries_are_refused(seed_sets, keywords, reason):
    with pytest.raises(ValueError, match=reason):
        barge.pagerank_many(EDGES, seed_sets, **keywords)
