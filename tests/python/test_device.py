"""The keyword device=."""

import os
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parent / "on_simulated_gpu.py"
needs_simulator = pytest.mark.skipif("SIMULATED_EXTENSION" not in os.environ, reason="needs the GPU simulator")


def test_asking_for_a_missing_gpu_is_an_error(run_python):
    script = "import barge; barge.hits([(1, 2)], device='gpu')"
    error = run_python("-c", script, check=False, CUDA_VISIBLE_DEVICES="").stderr
    assert "RuntimeError" in error and "run on the CPU" in error


@needs_simulator
@pytest.mark.parametrize("ranks", [0, 2])
def test_rankings_on_a_gpu_are_the_cpus(ranks, run_python, tmp_path):
    log = tmp_path / "log"
    run_python(SCRIPT, ranks=ranks, CUDA_VISIBLE_DEVICES="0,1", SIMULATOR_LOG=str(log))
    # Each rank uses only its own GPU, though Python calls from several threads.
    contexts = {line for line in log.read_text().splitlines() if "asks" not in line}
    assert contexts == ({"0 0", "1 1"} if ranks else {"0 0"})


@needs_simulator
def test_rankings_launch_kernels(run_python):
    assert "CUDA failed on rank 0" in run_python(SCRIPT, check=False, SIMULATOR_BAD_KERNEL="40").stderr
