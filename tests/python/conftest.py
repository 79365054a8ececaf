import os
import subprocess
import sys

import networkx as nx
import numpy as np
import pytest


@pytest.fixture(scope="session")
def edges():
    """Sources, targets and weights, with repeats, loops and vertices without out-edges."""
    random = np.random.default_rng(1)
    return random.integers(0, 40, 300), random.integers(0, 50, 300), random.integers(1, 9, 300) / 2


@pytest.fixture(scope="session")
def assert_pagerank():
    """Compares a result with NetworkX's own on the same columns."""

    def check(result, *columns, nodes=(), **options):
        graph = nx.MultiDiGraph()
        graph.add_nodes_from(nodes)
        rows = zip(*(column.tolist() if hasattr(column, "tolist") else column for column in columns), strict=True)
        (graph.add_weighted_edges_from if len(columns) == 3 else graph.add_edges_from)(rows)
        expected = nx.pagerank(graph, tol=1e-15, max_iter=1000, **options)
        assert result.to_dict() == pytest.approx(expected, abs=1e-10)
        assert {type(vertex) for vertex in result} == {type(vertex) for vertex in expected}

    return check


@pytest.fixture(scope="session")
def run_python():
    """Runs Python in a process of its own, or on several ranks, and returns the finished process."""

    def run(*arguments, ranks=0, check=True, **environment):
        launcher = "mpirun --allow-run-as-root --oversubscribe --mca odls_base_sigkill_timeout 0 --mca pml ob1 -np"
        command = [*([*launcher.split(), ranks] if ranks else []), sys.executable, *arguments]
        finished = subprocess.run(
            list(map(str, command)), capture_output=True, text=True, timeout=120, env=os.environ | environment
        )
        assert not check or finished.returncode == 0, finished.stdout + finished.stderr
        return finished

    return run
