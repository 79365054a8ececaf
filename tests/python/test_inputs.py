"""Every kind of data gives the graph that NetworkX makes of the same rows, or a clear error."""

import datetime
import gzip
import sys
import uuid

import duckdb
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.sparse

import barge


def in_chunks(columns):
    table = pa.table(columns)
    return pa.concat_tables([table.slice(first, 7) for first in range(0, max(len(table), 1), 7)])


FRAMES = {
    "dict": dict,
    "pandas": pd.DataFrame,
    "pandas, nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "pandas, objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "polars": pl.DataFrame,
    "polars, lazy": pl.LazyFrame,
    "pyarrow": pa.table,
    "pyarrow, many chunks": in_chunks,
    "duckdb": lambda columns: duckdb.from_arrow(pa.table(columns)),
}
IDS = {
    "integers": int,
    "negative": lambda number: int(number) - 20,
    "sparse": lambda number: (int(number) - 25) * 2**58,
    "strings": lambda number: f"https://é.example/{number}",
    "digits": lambda number: f"{number:03}",
}
each_frame = pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)


@each_frame
@pytest.mark.parametrize("to_id", IDS.values(), ids=IDS)
def test_frames(frame, to_id, edges, assert_pagerank):
    sources, targets = ([to_id(number) for number in column] for column in edges[:2])
    data = frame({"note": ["x"] * 300, "dst": targets, "amount": edges[2].tolist(), "src": sources})
    ranks = barge.pagerank(data, source="src", target="dst", weight="amount", seeds={sources[0]: 3, targets[5]: 1})
    assert_pagerank(ranks, sources, targets, edges[2], personalization={sources[0]: 3, targets[5]: 1})
    assert list(ranks) == sorted(ranks)


@each_frame
def test_familiar_columns_need_no_keywords(frame, edges, assert_pagerank):
    columns = {"target": edges[1].tolist(), "source": edges[0].tolist(), "weight": edges[2].tolist()}
    assert_pagerank(barge.pagerank(frame(columns)), *edges)
    assert_pagerank(barge.pagerank(frame(columns), weight=None), *edges[:2])


@each_frame
@pytest.mark.parametrize("ids", [[1, 2, 3, 4], ["a", "b", "c", "d"]])
@pytest.mark.parametrize("column", ["source", "target", "weight"])
def test_a_null_names_its_row(frame, ids, column):
    columns = {"source": ids.copy(), "target": ids.copy(), "weight": [1.0] * 4}
    columns[column][2] = None
    with pytest.raises(ValueError, match=rf"row 2\b.*{column}") as error:
        barge.Graph(frame(columns))
    assert "--" not in str(error.value)


@each_frame
def test_no_rows(frame):
    ranks = barge.pagerank(frame({"source": np.empty(0, int), "target": np.empty(0, int)}))
    assert (ranks.to_dict(), ranks.top(3), len(ranks.to_pandas())) == ({}, [], 0)


@each_frame
def test_where_and_vertices(frame, assert_pagerank):
    data = frame({"source": [1, 2, 3], "target": [2, 3, 1], "kind": ["link", "ad", "link"]})
    assert_pagerank(barge.pagerank(data, where={"kind": "link"}, vertices=[9]), [1, 3], [2, 1], nodes=[9])


@pytest.mark.parametrize("to_id", [int, str])
def test_categories(to_id, edges, assert_pagerank):
    sources, targets = ([to_id(number) for number in column] for column in edges[:2])
    frame = pd.DataFrame({"a": sources, "b": targets}, dtype="category")
    frames = [frame, pa.table(frame)]
    if to_id is str:
        frames.append(pl.DataFrame({"a": sources, "b": targets}).cast(pl.Categorical))
    for data in frames:
        assert_pagerank(barge.pagerank(data[100:110]), sources[100:110], targets[100:110])


def test_slices(edges, assert_pagerank):
    frame = pd.DataFrame({"source": edges[0], "target": edges[1]})
    assert_pagerank(barge.pagerank(frame[250:10:-3]), edges[0][250:10:-3], edges[1][250:10:-3])
    for data in pa.table(frame)[13:77], pl.DataFrame(frame)[13:77]:
        assert_pagerank(barge.pagerank(data), edges[0][13:77], edges[1][13:77])


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", ">i4", "f8", "U5", "S5"])
def test_arrays_keep_their_type(dtype, edges, assert_pagerank):
    sources, targets = edges[0].astype(dtype), edges[1].astype(dtype)
    pairs = np.stack([sources, targets], axis=1)
    for data in (sources, targets), pairs, np.asfortranarray(pairs):
        ranks = barge.pagerank(data)
        assert_pagerank(ranks, sources, targets)
        assert ranks.vertices.dtype == (object if dtype[0] in "US" else np.dtype(dtype).newbyteorder("="))


class Tensor:
    """Offers only DLPack."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


@pytest.mark.parametrize("column", [np.array, list, pd.Series, pd.Index, pl.Series, pa.array, Tensor])
def test_tuples_of_columns(column, edges, assert_pagerank):
    assert_pagerank(barge.pagerank(tuple(map(column, edges))), *edges)


def test_other_layouts(edges, assert_pagerank):
    assert_pagerank(barge.pagerank((np.broadcast_to(7, 300), edges[1])), [7] * 300, edges[1])
    assert_pagerank(barge.pagerank(np.rec.fromarrays(edges, names="source,target,weight")), *edges)
    assert_pagerank(barge.pagerank(zip(*edges, strict=True)), *edges)
    numbered = pd.DataFrame(dict(enumerate(edges)))
    assert_pagerank(barge.pagerank(numbered, source=1, target=0, weight=2), edges[1], edges[0], edges[2])
    assert_pagerank(barge.pagerank(numbered[[0, 1]]), *edges[:2])


@pytest.mark.parametrize(
    "ids",
    [
        [(0, 1), (1, 0), (2, 2)],
        [1, "1", 2.5],
        [2**70, -1, 5],
        [2**64 - 1, 0, 5],
        [uuid.UUID(int=number) for number in (5, 3, 4)],
        [datetime.date(2020, 1, day) for day in (1, 2, 3)],
        [pd.Timestamp(2020, 1, day) for day in (1, 2, 3)],
    ],
)
def test_any_hashable_ids(ids, assert_pagerank):
    sources, targets = [ids[0], ids[1], ids[0]], [ids[1], ids[2], ids[2]]
    for data in (sources, targets), pd.DataFrame({"a": sources, "b": targets}, dtype=object):
        assert_pagerank(barge.pagerank(data, seeds=ids[1]), sources, targets, personalization={ids[1]: 1})
    with pytest.raises(ValueError, match=r"row 1\b"):
        barge.Graph((sources, [ids[0], None, ids[1]]))


def test_integers_beside_strings(assert_pagerank):
    assert_pagerank(barge.pagerank(pd.DataFrame({"a": [1, 2], "b": ["1", "x"]})), [1, 2], ["1", "x"])


def test_unused_columns_may_hold_anything(assert_pagerank):
    frame = pd.DataFrame({"src": [1, 2], "dst": [2, 3], "extra": [{}, [1]], "at": pd.date_range("2020", periods=2)})
    assert_pagerank(barge.pagerank(frame), [1, 2], [2, 3])


@pytest.mark.parametrize("form", ["csr_array", "csc_matrix", "coo_array", "lil_array"])
def test_matrices(form, edges, assert_pagerank):
    matrix = getattr(scipy.sparse, form)(scipy.sparse.coo_array((edges[2], edges[:2]), shape=(60, 60)))
    ranks = barge.pagerank(matrix)
    assert_pagerank(ranks, *edges, nodes=range(60))
    assert ranks.vertices.tolist() == list(range(60))


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_networkx_graphs(kind, edges):
    graph = kind()
    graph.add_nodes_from(["alone", ("a", 1)])
    graph.add_weighted_edges_from(zip(*(column.tolist() for column in edges), strict=True))
    graph.add_edge(("a", 1), 3, cost=5)
    for data in graph, graph.subgraph(range(30)):
        for weight in ("weight", None, "cost")[: 3 if data is graph else 2]:
            expected = nx.pagerank(data, weight=weight, tol=1e-15, max_iter=1000)
            assert barge.pagerank(data, weight=weight).to_dict() == pytest.approx(expected, abs=1e-10)
        built = barge.Graph(data)
        assert (built.vertices.tolist(), built.num_edges) == (list(data), data.number_of_edges())


def test_read(tmp_path, assert_pagerank):
    path = tmp_path / "links.csv.gz"
    path.write_bytes(gzip.compress(b"kind;to;from;n\nlink;b;a;2\nad;c;a;1\nlink;c;a;1\nlink;a;e;1\n"))
    graph = barge.read(path, source="from", target="to", weight=4, where="kind=link", delimiter=";", header=True)
    assert_pagerank(barge.pagerank(graph), "aae", "bca", [2, 1, 1])
    with pytest.raises(FileNotFoundError):
        barge.read(tmp_path / "absent.csv")


def test_read_with_labels(tmp_path):
    (tmp_path / "edges.txt").write_text("1 2\n2 3\n")
    (tmp_path / "vertices.csv").write_text("id,title\n1,Jazz\n2,Piano\n3,Blues\n")
    graph = barge.read(tmp_path / "edges.txt", vertices=tmp_path / "vertices.csv", label="title")
    assert barge.bfs(graph, root="Piano").top(2) == [(2, 0), (3, 1)]
    assert graph.labels.tolist() == ["Jazz", "Piano", "Blues"]


def test_parquet(tmp_path, edges, assert_pagerank):
    table = pa.table({"note": ["x"] * 300, "a": edges[0], "b": edges[1], "weight": edges[2]})
    (tmp_path / "_SUCCESS").touch()
    pq.write_table(table[:100], tmp_path / "part-0.parquet", row_group_size=30)
    pq.write_table(table[100:], tmp_path / "part-1.parquet")
    assert_pagerank(barge.pagerank(barge.read(tmp_path, source="a", target="b")), *edges)


@pytest.mark.parametrize(("lowest", "dtype"), [(0, np.int64), (-3, np.int16), (-(2**63), np.int64), (2**63, np.uint64)])
def test_parquet_ids_keep_their_type(tmp_path, lowest, dtype):
    ids = np.array([lowest + step for step in range(12)], dtype)
    pq.write_table(pa.table({"source": ids[:-1], "target": ids[1:]}), tmp_path / "path.parquet")
    depths = barge.bfs(tmp_path / "path.parquet", lowest)
    assert depths.vertices.dtype == dtype
    assert list(depths.items()) == list(zip(ids.tolist(), range(12), strict=True))


def test_parquet_errors_name_the_file_and_row(tmp_path):
    table = pa.table({"source": range(300), "target": [None if row == 249 else 1 for row in range(300)]})
    pq.write_table(table[:100], tmp_path / "part-0.parquet")
    pq.write_table(table[100:], tmp_path / "part-1.parquet", row_group_size=30)
    with pytest.raises(ValueError, match=r"part-1\.parquet: row 150: the target is null"):
        barge.read(tmp_path)
    (tmp_path / "part-1.parquet").write_bytes((tmp_path / "part-0.parquet").read_bytes()[:-20])
    with pytest.raises(ValueError, match=r"part-1\.parquet: this is cut short"):
        barge.read(tmp_path)


def test_parquet_has_partition_folders_labels_and_pyarrow_to_ask_for(tmp_path, monkeypatch):
    table = pa.table({"source": [1, 2, 3], "target": [2, 3, 1], "kind": ["a", "b", "a"]})
    pq.write_to_dataset(table, tmp_path / "edges", partition_cols=["kind"])
    pq.write_table(pa.table({"name": ["elm", "ash", "box"], "id": [3, 1, 2]}), tmp_path / "vertices.parquet")
    graph = barge.read(tmp_path / "edges", where="kind=a", vertices=tmp_path / "vertices.parquet", label="name")
    assert (graph.num_edges, graph.labels.tolist()) == (2, ["ash", "box", "elm"])
    monkeypatch.delitem(sys.modules, "barge._parquet")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(ImportError, match="pip install pyarrow"):
        barge.read(tmp_path / "edges")


def test_advice_is_in_keywords_and_works(tmp_path):
    path = tmp_path / "a --header.txt"
    path.write_text("1 2 3\n2 3\n3 1 2 4\n4 1\n")
    with pytest.raises(ValueError, match="format='adjacency'") as error:
        barge.read(path)
    assert "--" not in str(error.value).replace(str(path), "")
    assert str(path) in str(error.value)
    assert barge.read(path, format="adjacency").num_edges == 7


@pytest.mark.parametrize(
    ("data", "options", "error", "message"),
    [
        (5, {}, TypeError, "not a graph"),
        ({"a": ["b", "c"], "b": ["c", "a"]}, {}, TypeError, "not a graph"),
        (([1, 2], [1]), {}, ValueError, "differ in length"),
        (((1, 2), (3, 4)), {}, ValueError, "columns or edges"),
        ([(1, 2), (1, 2, 3)], {}, ValueError, "must hold edges"),
        (np.ones((2, 5), int), {}, ValueError, r"tuple\(array\)"),
        (scipy.sparse.csr_array((2, 3)), {}, ValueError, "square"),
        ((np.array([1.5]), np.array([2.0])), {}, ValueError, "row 0"),
        (([1], [2], ["heavy"]), {}, ValueError, "weight"),
        ({"a": [1], "b": [2]}, {"source": "c", "target": "b"}, ValueError, '"c"'),
        ([(1, 2)], {"directd": True}, TypeError, "did you mean directed="),
        ([(1, 2)], {"self_loops": "no"}, ValueError, "'keep', 'drop'"),
        ([(1, 2)], {"threads": 0}, ValueError, "threads"),
        (nx.path_graph(3), {"weight": "cost"}, ValueError, "no edge has"),
    ],
)
def test_refusals(data, options, error, message):
    with pytest.raises(error, match=message) as raised:
        barge.Graph(data, **options)
    assert "--" not in str(raised.value)
