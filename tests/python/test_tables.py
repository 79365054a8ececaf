import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import barge

LINKS = [("ash", "box"), ("ash", "fir"), ("box", "fir"), ("fir", "ash"), ("oak", "fir"), ("fir", "yew")]
RATINGS = {"user_id": [1, 1, 2, 2, 3, -4], "item_id": [1, 3, 1, 2, 2, 3], "stars": [5, 4, 4, 5, 1, 4]}


def test_rows_are_chosen_and_columns_added():
    whole = barge.pagerank(LINKS, seeds="oak")
    assert set(barge.pagerank(LINKS, seeds="oak", exclude="seeds")) == {"ash", "box", "fir", "yew"}
    columns = ["position", "percentile", "in_degree", "out_degree"]
    part = barge.pagerank(
        LINKS, seeds="oak", exclude="neighbors", only=["box", "fir", "ash", "elm"], with_columns=columns
    )
    assert part.to_dict() == {"ash": whole["ash"], "box": whole["box"]}
    assert part.to_pandas()[columns].to_numpy().tolist() == [[1, 60, 1, 2], [2, 20, 1, 1]]


def test_the_other_algorithms_choose_rows_and_add_columns_too(tmp_path):
    depths = barge.bfs(LINKS, "oak", only=["yew", "fir", "box"], with_columns=["position", "out_degree"])
    assert depths.to_pandas().T.to_dict("list") == {"box": [3, 3, 1], "fir": [1, 1, 2], "yew": [2, 2, 0]}
    groups = barge.scc(LINKS, only=["yew", "fir"], with_columns="position", report=tmp_path / "r.html")
    assert (groups.to_dict(), groups.position.tolist()) == ({"fir": "ash", "yew": "yew"}, [1, 2])
    assert "<tr><td>fir<td>ash" in (tmp_path / "r.html").read_text()
    cores = barge.kcore(LINKS, with_columns=["position", "percentile"])
    assert (cores.position.tolist(), cores.percentile.tolist()) == ([1, 2, 3, 4, 5], [100, 100, 100, 40, 40])
    graph = barge.Graph(RATINGS, bipartite=True)
    for algorithm in (barge.hits, barge.katz, barge.eigenvector, barge.harmonic, barge.wcc, barge.cdlp, barge.lcc):
        whole = algorithm(graph)
        assert algorithm(graph, side="target").to_dict() == {item: whole[item, "target"] for item in (1, 2, 3)}


def test_unknown_seeds_are_refused_with_the_nearest_name_or_counted():
    with pytest.raises(ValueError, match='did you mean "oak"'):
        barge.pagerank(LINKS, seeds=["oak", "Oaks"])
    ranks = barge.pagerank(LINKS, seeds=["oak", "Oaks"], unknown_seeds="skip")
    assert (ranks.skipped_seeds, ranks.to_dict()) == (1, barge.pagerank(LINKS, seeds="oak").to_dict())


def test_shares_add_up_to_the_score():
    shares = barge.pagerank(LINKS, seeds="oak", damping=0.5, explain="fir")
    assert shares.to_dict() == pytest.approx({"oak": 29 / 108, "ash": 1 / 54, "box": 1 / 108})
    seed = barge.pagerank(LINKS, seeds="oak", damping=0.5, explain="oak")
    assert (len(seed), seed.teleported, seed.from_dangling, seed.total) == pytest.approx((0, 0.5, 1 / 27, 29 / 54))


def test_a_bipartite_frame_ranks_like_its_two_sides_spelled_apart():
    frame = pd.DataFrame(RATINGS)
    with pytest.raises(ValueError, match="bipartite=True"):
        barge.Graph(frame.abs())
    graph = barge.Graph(frame, bipartite=True, where="stars>=4")
    liked = frame[frame.stars >= 4]
    apart = [((user, "source"), (item, "target")) for user, item in zip(liked.user_id, liked.item_id, strict=True)]
    meant = barge.pagerank(apart, directed=False, seeds={(3, "target"): 1})
    ranks = barge.pagerank(graph, seeds=3, seed_side="target")
    assert ranks.to_dict() == pytest.approx(meant.to_dict())
    assert ranks.top(1)[0][0] == (3, "target")
    assert ranks.to_pandas().index.names == ["vertex", "side"]
    assert pa.table(ranks).column_names == ["vertex", "side", "pagerank"]
    assert barge.pagerank(graph, seeds=3, seed_side="target", start=ranks).to_dict() == pytest.approx(meant.to_dict())
    assert set(barge.pagerank(graph, seeds=-4, side="target", exclude="neighbors")) == {1, 2}
    components = barge.wcc(graph)
    assert (set(components.component), set(components.component_side)) == ({-4}, {"source"})
    with pytest.raises(ValueError, match="give side="):
        barge.pagerank(graph, explain=1)


@pytest.mark.parametrize("dtype", ["string[pyarrow]", "category"])
def test_long_columns_of_names_keep_their_sides(dtype):
    users, items = np.random.default_rng(2).integers(0, 30, (2, 2000))
    frame = pd.DataFrame({"source": [f"n{user}" for user in users], "target": [f"n{item}" for item in items]})
    ranks = barge.pagerank(frame.astype(dtype), bipartite=True, where="source^=n", seeds="n3", side="target")
    meant = barge.pagerank((users, items + 100), directed=False, seeds=3)
    assert ranks.to_dict() == pytest.approx({f"n{item}": meant[item + 100] for item in range(30)})


def test_where_takes_any_of_a_list_and_restrict_keeps_declared_vertices():
    frame = {"source": [1, 2, 3, 4], "target": [2, 3, 4, 1], "kind": ["a", "b", "c", "a"]}
    assert barge.Graph(frame, where={"kind": ["a", "b"]}).num_edges == 3
    graph = barge.Graph(frame, vertices=np.array([1, 2, 3, 9]), restrict=True)
    assert (graph.vertices.tolist(), graph.num_edges) == ([1, 2, 3, 9], 2)


def test_a_report_is_written(tmp_path):
    barge.pagerank(LINKS, only=["fir", "oak"], report=tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert page.count("<tr><td>") == 2
    assert "<li>Read 5 vertices, 6 directed edges.</li>" in page


@pytest.mark.parametrize(
    ("keywords", "reason"),
    [
        ({"exclude": "seeds"}, "needs seeds="),
        ({"side": "target"}, "needs bipartite=True"),
        ({"only": ["elm"]}, "no vertex of the graph"),
        ({"with_columns": ["title"]}, "with_columns takes"),
        ({"seeds": "elm", "unknown_seeds": "skip"}, "needs a vertex of the graph"),
        ({"explain": "fir", "iterations": 2}, "does not go with"),
    ],
)
def test_mistakes_are_refused(keywords, reason):
    with pytest.raises(ValueError, match=reason):
        barge.pagerank(LINKS, **keywords)
