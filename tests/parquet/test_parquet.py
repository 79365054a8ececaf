"""Parquet in and out of the commands. pyarrow, Polars and DuckDB write and read the files; the same table as CSV gives
the expected result. BIN is the folder of the commands, and MPIRUN a launcher that ends in -np."""

import csv
import decimal
import operator
import os
import random
import shutil
import subprocess
import uuid
from datetime import date
from pathlib import Path

import duckdb
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

BIN = Path(os.environ["BIN"])
ROWS = 9000
GROUP = 2048  # the least that DuckDB writes


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def launch(command, ranks=1, **options):
    program, *arguments = command.split()
    # Open MPI leaks memory of its own.
    launcher = [*os.environ["MPIRUN"].split(), str(ranks), "-x", "ASAN_OPTIONS=detect_leaks=0"] if ranks > 1 else []
    return subprocess.run([*launcher, BIN / program, *arguments], capture_output=True, timeout=60, **options)


def run(command, ranks=1):
    result = launch(command, ranks)
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout.decode()


def refusal(command, ranks=1, exit_code=3, **options):
    result = launch(command, ranks, **options)
    assert result.returncode == exit_code and not result.stdout, result.stderr.decode()
    return result.stderr.decode()


def scores(command, ranks=1):
    rows = [line.split("\t") for line in run(command + " --digits 17", ranks).splitlines()[1:]]
    return {vertex: float(score) for vertex, score in rows}


def expected(table, options=""):
    with open("same.csv", "w", newline="") as file:
        writer = csv.DictWriter(file, table.column_names)
        writer.writeheader()
        writer.writerows(table.to_pylist())
    return pytest.approx(scores("pagerank same.csv " + options), abs=2e-10)


def edges(spell=lambda id: id, rows=ROWS):
    draw = random.Random(1)
    return pa.table(
        {
            "kind": [draw.choice(["cites", "likes"]) for _ in range(rows)],
            "target": [spell(int(draw.random() ** 3 * 700)) for _ in range(rows)],
            "source": [spell(draw.randrange(700)) for _ in range(rows)],
            "weight": [draw.randrange(1, 9) / 4 for _ in range(rows)],
        }
    )


def url(id):
    return f"https://example.org/é/{id}" if id % 2 else f"p{id}"


def write_with_duckdb(table, path, options=""):
    database = duckdb.connect()
    database.register("edges", table)
    database.sql(f"COPY edges TO '{path}' (FORMAT parquet, ROW_GROUP_SIZE {GROUP} {options})")


WRITERS = {
    "pyarrow": lambda table, path: pq.write_table(table, path, row_group_size=GROUP),
    "polars": lambda table, path: polars.from_arrow(table).write_parquet(path, row_group_size=GROUP),
    "duckdb": write_with_duckdb,
}


@pytest.mark.parametrize("spell", [int, url])
@pytest.mark.parametrize("writer", WRITERS)
def test_each_writer_gives_the_scores_of_csv_on_1_and_3_ranks(writer, spell):
    table = edges(spell)
    WRITERS[writer](table, "edges.parquet")
    assert pq.ParquetFile("edges.parquet").num_row_groups > 1
    wanted = expected(table)
    assert scores("pagerank edges.parquet") == wanted
    assert scores("pagerank edges.parquet", 3) == wanted


def with_ends(table, convert):
    for name in ("source", "target"):
        table = table.set_column(table.column_names.index(name), name, convert(table[name]))
    return table


def test_ids_may_have_any_fit_type():
    table = edges(rows=1500)
    wanted = expected(table)
    for type in (pa.int16(), pa.uint32(), pa.uint64(), pa.float64(), pa.decimal128(38, 0), pa.decimal128(22, 2)):
        pq.write_table(with_ends(table, operator.methodcaller("cast", type)), "no-ending")
        assert scores("pagerank no-ending") == wanted, type
    for spell in (lambda id: id - 300, lambda id: f"{id:05}"):
        pq.write_table(edges(spell, 1500), "edges.parquet")
        assert scores("pagerank edges.parquet") == expected(edges(spell, 1500), "--ids text")


def test_categoricals_and_uuids_are_names():
    table = edges(url)
    wanted = expected(table)
    pq.write_table(with_ends(table, lambda ids: ids.dictionary_encode()), "a.parquet", row_group_size=GROUP)
    polars.from_arrow(table).cast({"source": polars.Categorical, "target": polars.Categorical}).write_parquet(
        "b.parquet"
    )
    assert scores("pagerank a.parquet") == wanted
    assert scores("pagerank b.parquet") == wanted
    table = edges(lambda id: str(uuid.UUID(int=id * 0x123456789ABCDEF0123456789ABCD)), 1500)
    duckdb.from_arrow(table).project("source::UUID AS source, target::UUID AS target, weight").to_parquet("c.parquet")
    assert scores("pagerank c.parquet") == expected(table)


def test_options_choose_and_filter_as_in_csv():
    table = edges().rename_columns(["kind", "b", "a", "w"])
    table = table.append_column("day", pa.array([date(2024, 1, 1 + row % 2) for row in range(ROWS)]))
    table = table.append_column("cost", pa.array([decimal.Decimal(row % 5) / 4 for row in range(ROWS)]))
    nested = pa.array([{"x": row, "tags": ["a"]} for row in range(ROWS)])
    pq.write_table(table.add_column(0, "nested", nested), "edges.parquet", row_group_size=GROUP)
    for options in (
        "--source a --target b --weight cost --reverse --where kind=likes --where day=2024-01-02",
        "--source b --target a --undirected --ids text",
    ):
        assert scores("pagerank edges.parquet " + options) == expected(table, options)
    assert 'kind has "cites", "likes"' in refusal("pagerank edges.parquet --source a --target b --where kind=no")
    assert 'no column "z"; choose by name or number among 1 "nested"' in refusal("pagerank edges.parquet --source z")


@pytest.mark.parametrize("spell", [int, "v{}".format])
def test_sides_restrictions_and_comparisons_work_as_in_csv(spell):
    table = edges(spell).append_column("day", pa.array([date(2024, 1, 1 + row % 28) for row in range(ROWS)]))
    pq.write_table(table, "edges.parquet", row_group_size=GROUP)
    pq.write_table(pa.table({"vertex": [spell(id) for id in range(0, 800, 2)]}), "vertices.parquet")
    for options, ranks in (
        ("--bipartite --side target --where kind!=likes", 1),
        ("--bipartite --side source --directed --reverse", 3 if spell is int else 1),
        ("--vertices vertices.parquet --restrict --where kind^=li", 1),
        ("--where weight>=0.75 --where weight<2 --where day>2024-01-09 --where day<=2024-01-20", 1),
        (f"--where source={spell(3)} --where source={spell(40)}", 1),
    ):
        assert scores("pagerank edges.parquet " + options, ranks) == expected(table, options)
    assert len(scores("pagerank edges.parquet --vertices vertices.parquet --restrict")) == 400
    assert "edges.parquet: row 1: " in refusal("pagerank edges.parquet --where kind>3")


def test_a_spark_folder_has_empty_parts_and_other_files():
    table = edges()
    os.mkdir("edges")
    for part, (first, count) in enumerate(
        [(0, 0), (0, 10), (10, 6000), (6010, 0), *((row, 299) for row in range(6010, ROWS, 299))]
    ):
        pq.write_table(table.slice(first, count), f"edges/part-{part:05}-c000.snappy.parquet", flavor="spark")
    for name in ("_SUCCESS", "_common_metadata", ".part-00001-c000.snappy.parquet.crc"):
        Path("edges", name).write_text("no edges")
    wanted = expected(table)
    assert scores("pagerank edges") == wanted
    assert scores("pagerank edges/", 3) == wanted

    pq.write_table(table.slice(0, 5000), "first.parquet")
    pq.write_table(table.slice(5000, 3000).select(["source", "weight", "target"]), "second.parquet")
    polars.from_arrow(table.slice(8000)).write_csv("third.csv")
    assert scores("pagerank first.parquet third.csv second.parquet") == wanted
    pq.write_table(pa.table({"id": [1], "age": [30]}), "edges/people.parquet")
    assert "people.parquet: its columns differ from those of edges/part-" in refusal("pagerank edges")


def test_the_names_of_partition_folders_are_columns():
    table = edges(rows=1500)
    table = table.set_column(0, "kind", pa.array([["a/b", "likes", None][row % 3] for row in range(1500)]))
    pq.write_to_dataset(table, "weight=9/by-kind", partition_cols=["kind", "weight"])
    assert scores("pagerank weight=9/by-kind", 3) == expected(table)
    assert scores("pagerank weight=9/by-kind --where kind=a/b") == expected(table, "--where kind=a/b")
    table = edges(lambda id: id % 9, 300)
    write_with_duckdb(table, "by-source", ", PARTITION_BY source")
    assert scores("pagerank by-source") == expected(table)


@pytest.mark.parametrize("ranks", [1, 3])
def test_vertices_labels_and_seeds(ranks):
    table = edges()
    vertices = pa.table({"name": [f"v{id}" if id % 7 else None for id in range(800)], "id": range(800)})
    seeds = pa.table({"weight": [3.0, 1.0], "vertex": [5, 799]})
    for name, rows in (("edges", table), ("vertices", vertices), ("seeds", seeds)):
        pq.write_table(rows, name + ".parquet", row_group_size=300)
        polars.from_arrow(rows).write_csv(name + ".csv")
    command = "pagerank edges.{0} --vertices vertices.{0} --label name --personalize seeds.{0}"
    found = scores(command.format("parquet"), ranks)
    assert found == pytest.approx(scores(command.format("csv")), abs=2e-10)
    assert len(found) == 800 and found["v799"] > 0 and "7" in found


def test_nulls_and_unfit_types_are_named_with_file_and_row():
    table = edges()

    def changed(name, values):
        pq.write_table(
            table.set_column(table.column_names.index(name), name, values), "bad.parquet", row_group_size=GROUP
        )

    changed("target", pa.array([None if row in (6999, 8500) else row for row in range(ROWS)]))
    for ranks in (1, 3):
        assert "bad.parquet: row 7000: the target is null" in refusal("pagerank bad.parquet", ranks)
    for name, value, reason in (
        ("weight", None, "row 1: the weight is null"),
        ("weight", -1.5, 'row 1: the weight "-1.5" is negative'),
        ("weight", date(2024, 1, 1), 'row 1: column 4 "weight" holds dates'),
        ("source", 0.5, "row 1: the source 0.5 is a fraction"),
        ("source", [1, 2], 'row 1: column 3 "source" holds lists'),
        ("source", True, 'row 1: column 3 "source" holds booleans'),
    ):
        changed(name, pa.array([value] * ROWS))
        assert "bad.parquet: " + reason in refusal("pagerank bad.parquet")
    pq.write_table(table, "edges.parquet")
    pq.write_table(pa.table({"vertex": [1, None]}), "seeds.parquet")
    assert "seeds.parquet: row 2: the vertex is null" in refusal("pagerank edges.parquet --personalize seeds.parquet")
    pq.write_table(table.slice(0, 0), "empty.parquet")
    assert "empty.parquet: there are no edges in it" in refusal("pagerank empty.parquet")


def test_cut_and_damaged_files_are_refused():
    pq.write_table(edges(url), "good.parquet", row_group_size=GROUP, write_page_checksum=True)
    good = Path("good.parquet").read_bytes()
    for bad in (good[:5], good[: len(good) // 2], good[:-1], good[:-8] + b"\xff\xff\xff\x7fPAR1", b"1 2\n2 3\n" * 9):
        Path("bad.parquet").write_bytes(bad)
        assert "bad.parquet: this is cut short, damaged, or not Parquet" in refusal("pagerank bad.parquet")
    chunk = pq.read_metadata("good.parquet").row_group(3).column(1)
    bad = bytearray(good)
    bad[chunk.dictionary_page_offset + chunk.total_compressed_size - 9] ^= 1
    Path("bad.parquet").write_bytes(bad)
    for ranks in (1, 3):
        assert f"bad.parquet: row {3 * GROUP + 1}: the file is damaged" in refusal("pagerank bad.parquet", ranks)
    assert "a Parquet file cannot be empty, compressed or piped" in refusal("pagerank -", input=good)


def test_output_holds_exact_scores_in_the_usual_order():
    pq.write_table(edges(url), "edges.parquet")
    wanted = scores("pagerank edges.parquet")
    run("pagerank edges.parquet -o scores.parquet")
    table = pq.read_table("scores.parquet", page_checksum_verification=True)
    assert table.column_names == ["vertex", "pagerank"]
    assert list(zip(*table.to_pydict().values(), strict=True)) == list(wanted.items())
    assert polars.read_parquet("scores.parquet").rows() == list(wanted.items())
    assert duckdb.sql("FROM 'scores.parquet'").fetchall() == list(wanted.items())
    assert scores("pagerank edges.parquet --personalize scores.parquet").keys() == wanted.keys()

    run("pagerank edges.parquet --top 2 --digits 3 -o top.parquet", 3)
    assert polars.read_parquet("top.parquet").rows() == [(v, float(f"{s:.3g}")) for v, s in list(wanted.items())[:2]]
    run("pagerank edges.parquet --output-format parquet -o parts/", 3)
    assert len(list(Path("parts").glob("part-*.parquet"))) == 3
    assert dict(zip(*pq.read_table("parts").to_pydict().values(), strict=True)) == pytest.approx(wanted, abs=2e-10)
    assert "compresses itself" in refusal("pagerank edges.parquet -o scores.parquet.gz", exit_code=2)


def test_output_types_suit_their_values():
    Path("small.txt").write_text("1 2\n3 2\n")
    Path("large.txt").write_text(f"{2**64 - 1} 2\n")
    Path("latin-1.txt").write_bytes(b"caf\xe9 a\na caf\xe9\n")
    for command, types, last in (
        ("barge wcc small.txt", ["int64", "int64"], (3, 1)),
        ("barge wcc large.txt", ["uint64", "int64"], (2**64 - 1, 2)),
        ("barge wcc latin-1.txt", ["binary", "string"], (b"caf\xe9", "a")),
        ("barge sssp small.txt --root 1 --unweighted", ["int64", "double"], (3, float("inf"))),
    ):
        run(command + " --sort vertex -o out.parquet")
        assert [str(type) for type in pq.read_schema("out.parquet").types] == types
        assert polars.read_parquet("out.parquet").rows()[-1] == last


def test_tables_of_several_row_groups_are_the_same_from_any_ranks():
    model = "barge generate uniform --scale 19 --edge-factor 1 -o "
    run(model + "edges.txt")
    run(model + "edges.parquet", 3)
    text = polars.read_csv("edges.txt", separator=" ", has_header=False, new_columns=["source", "target"])
    assert polars.read_parquet("edges.parquet").equals(text)
    run("barge wcc edges.txt -o groups.tsv")
    run("barge wcc edges.parquet -o groups.parquet", 3)
    assert pq.ParquetFile("groups.parquet").num_row_groups > 1
    assert polars.read_parquet("groups.parquet").equals(polars.read_csv("groups.tsv", separator="\t"))


def test_without_the_module_it_says_what_to_install():
    # The copy asks for a module of another name.
    program = (BIN / "pagerank").read_bytes()
    assert program.count(b"libbarge-parquet-") == 1
    Path("pagerank").write_bytes(program.replace(b"libbarge-parquet-", b"libbarge-missing-"))
    shutil.copymode(BIN / "pagerank", "pagerank")
    pq.write_table(edges(rows=9), "edges.parquet")
    for arguments, exit_code in (("edges.parquet", 3), ("not-read.txt -o scores.parquet", 1)):
        assert "`pip install pyarrow`" in refusal(f"{Path.cwd()}/pagerank {arguments}", exit_code=exit_code)
