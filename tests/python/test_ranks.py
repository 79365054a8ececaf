"""The package under mpirun."""

from pathlib import Path

import pytest

HERE = Path(__file__).parent
EXAMPLES = HERE.parent.parent / "apps/examples"


@pytest.mark.parametrize("ranks", [1, 3])
def test_graphs_and_messages(ranks, run_python, tmp_path):
    run_python(HERE / "on_ranks.py", tmp_path, ranks=ranks)


def test_add_outlinks(run_python):
    assert run_python(EXAMPLES / "add_outlinks.py", 5000, ranks=3).stdout == "5000 vertices have 54950 in-links\n"


def test_gather_as_completed(run_python):
    assert run_python(EXAMPLES / "gather_as_completed.py", ranks=3).stdout.splitlines() == [
        "rank 0 gave {'square': 0}; 2 pending",
        "rank 2 gave {'square': 4}; 1 pending",
        "rank 1 gave {'square': 1}; 0 pending",
    ]


def test_an_uncaught_exception_ends_all_ranks(run_python):
    script = """
from mpi4py import MPI
import barge
graph = barge.Graph([(1, 2)], comm=MPI.COMM_WORLD)
1 / MPI.COMM_WORLD.rank
MPI.COMM_WORLD.barrier()
"""
    finished = run_python("-c", script, ranks=2, check=False)
    assert finished.returncode != 0
    assert "ZeroDivisionError" in finished.stderr
