"""What test_ranks.py runs under mpirun. Any failure ends all ranks."""

import sys
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from mpi4py import MPI

import barge

world = MPI.COMM_WORLD
rank, size = world.rank, world.size
is_last = rank == size - 1
random = np.random.default_rng(1)
numbers = pd.DataFrame({"source": random.integers(-50, 50, 900), "target": random.integers(-50, 90, 900)})
numbers["weight"] = random.random(900)
names = numbers.astype({"source": str, "target": str})


def check_algorithms(whole, share):
    alone, graph = barge.Graph(whole), barge.Graph(share, comm=world)
    root = whole["source"].tolist()[0]
    assert (graph.num_vertices, graph.num_edges) == (alone.num_vertices, alone.num_edges)
    assert barge.pagerank(graph, seeds=root).to_dict() == pytest.approx(
        dict(barge.pagerank(alone, seeds=root)), abs=1e-9
    )
    assert barge.sssp(graph, root).to_dict() == barge.sssp(alone, root).to_dict()
    assert barge.cdlp(graph).to_dict() == barge.cdlp(alone).to_dict()


check_algorithms(numbers, numbers[rank::size])
check_algorithms(names, pl.from_pandas(names[rank::size]))
check_algorithms(names, names if is_last else names[:0])
check_algorithms(names, names if rank == 0 else [])
check_algorithms(numbers, numbers if is_last else None)

expected = pytest.approx(barge.pagerank(numbers).to_dict(), abs=1e-9)
local = world.allgather(barge.pagerank(numbers[rank::size], comm=world, results="local").to_dict())
assert sum(map(len, local)) == len(expected.expected)
assert {vertex: score for part in local for vertex, score in part.items()} == expected

folder = Path(sys.argv[1])
if rank == 0:
    numbers.to_parquet(folder / "edges.parquet", row_group_size=100)
    names.to_csv(folder / "edges.csv", index=False)
world.barrier()
assert barge.pagerank(barge.read(folder / "edges.parquet", comm=world)).to_dict() == expected
assert barge.read(folder / "edges.csv", comm=world).num_edges == 900

# Bad data on one rank is an error on all, whether C or Python finds it.
with pytest.raises(ValueError, match="row 1"):
    barge.Graph((["a", None if is_last else "b"], ["b", "c"]), comm=world)
with pytest.raises(ValueError, match="differ in length"):
    barge.Graph(([1], [2, 3] if is_last else [2]), comm=world)

ranks = barge.Ranks(world)
records = np.array([(key, rank, f"k{key}") for key in range(-5, 20)], [("key", "i1"), ("from", "i4"), ("text", "U4")])
owned = [(key, sender, f"k{key}") for sender in range(size) for key in range(-5, 20) if key % size == rank]
assert ranks.deliver(records, key="key").tolist() == owned
assert ranks.deliver(np.full((2, 3), rank), key=[0, 0]).shape == (2 * size if rank == 0 else 0, 3)
with pytest.raises((TypeError, ValueError), match="Python objects"):
    ranks.deliver(np.zeros(1, object if is_last else int), key=[0])

if size > 1:
    with pytest.raises(ValueError, match="different dtypes"):
        ranks.deliver(np.zeros(1, float if is_last else int), key=[0])

    if is_last:
        world.recv(source=0)
    arrivals = ranks.gather_as_completed(np.full(100_000, rank), timeout=0.05)
    if rank == 0:
        taken = {}
        while arrivals.pending != {size - 1}:
            with suppress(TimeoutError):
                taken.update([next(arrivals)])
        with pytest.raises(TimeoutError, match=rf"\[{size - 1}\]"):
            next(arrivals)
        world.send(None, dest=size - 1)
        while arrivals.pending:
            with suppress(TimeoutError):
                taken.update(arrivals)
        assert {sender: int(array.sum()) for sender, array in taken.items()} == {r: r * 100_000 for r in range(size)}
    assert list(arrivals) == []

    if is_last:
        with pytest.raises(TypeError, match="pickle"):
            ranks.gather_as_completed(threading.Lock())
    elif rank == 0:
        with pytest.raises(RuntimeError, match=f"rank {size - 1} could not pickle"):
            list(ranks.gather_as_completed(None))
    else:
        ranks.gather_as_completed(None)

kept = barge.Graph(numbers[rank::size], comm=world)
MPI.Finalize()
with pytest.raises(RuntimeError, match="finalized"):
    barge.pagerank(kept)
