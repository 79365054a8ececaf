"""Runs the rankings on the GPU simulator, alone or under mpirun, and compares them with the CPU's."""

import importlib.util
import os
import sys

import numpy as np

for name in ("barge._serial", "barge._parallel"):
    spec = importlib.util.spec_from_file_location(name, os.environ["SIMULATED_EXTENSION"])
    sys.modules[name] = importlib.util.module_from_spec(spec)

import barge  # noqa: E402

comm = importlib.import_module("mpi4py.MPI").COMM_WORLD if "OMPI_COMM_WORLD_SIZE" in os.environ else None
edges = np.random.default_rng(1).integers(0, 60, (400, 2))
share = edges[comm.rank :: comm.size] if comm else edges
on_gpu, on_cpu = barge.Graph(share, device="gpu", comm=comm), barge.Graph(share, comm=comm)
assert (on_gpu.device, on_cpu.device) == ("gpu", "cpu")

for ranking in (barge.pagerank, barge.hits, barge.katz, barge.eigenvector, barge.harmonic):
    expected = ranking(on_cpu).scores
    assert np.abs(ranking(on_gpu).scores - expected).max() < 2e-10, ranking
    assert np.abs(ranking(share, device="gpu", comm=comm).scores - expected).max() < 2e-10, ranking

del on_gpu  # or it would outlive MPI, and the simulator would take its memory for a leak
