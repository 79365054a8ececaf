"""What matters on many ranks: partitions, traffic, memory, stored graphs and slow links."""

import re
import statistics
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from . import traffic
from .process import Finished, mpirun, run
from .schedule import Schedule
from .tables import print_table
from .tools import FIXED_STEPS, HERE, Trial

Trials = Callable[[str], Trial]


def megabytes_a_step(report: dict[str, Any]) -> float:
    return float(report["exchange"]["solve_bytes"] / FIXED_STEPS / 1e6)


def print_partitions(trials: Trials) -> None:
    rows = []
    for name in ("shuffled-road-FLA", "shuffled-grid-22"):
        for method in ("hash", "metis"):
            report = trials(name).steps(mpirun(8), "--partition", method)
            cut, imbalance = report["partition"]["cut_edges"], report["partition"]["imbalance"]
            cells = [f"{cut:,}", f"{imbalance:.3f}", f"{megabytes_a_step(report):.3g}"]
            rows.append([name, method, *cells, f"{report['seconds']['build']:.2f}"])
    print_table("8 ranks", ["Graph", "Method", "Cut edges", "Imbalance", "MB a step", "Build, seconds"], rows)


def print_traffic(trials: Trials) -> None:
    rows = []
    for ranks in (2, 4, 8, 16, 32):
        rows.append([str(ranks)])
        for model, values in traffic.MODELS.items():
            report = trials(f"{model}-22").steps(mpirun(ranks))
            rows[-1] += [f"{megabytes_a_step(report):.1f}", f"{8 * values(22, report['edges'], ranks) / 1e6:.1f}"]
            rows[-1] += [f"{report['partition']['imbalance']:.3f}"]
    header = [title for model in traffic.MODELS for title in (f"{model}-22", "Model", "Imbalance")]
    print_table("MB a double-precision step, over all ranks", ["Ranks", *header], rows)


def print_memory(trials: Trials) -> None:
    peaks = {ranks: trials("kron-24").steps(mpirun(ranks))["peak_memory_bytes"] for ranks in (1, 2, 8)}
    rows = [[str(ranks), f"{peak / 2**20:.0f}", f"{peak / peaks[1]:.2f}"] for ranks, peak in peaks.items()]
    print_table("Peak memory of a rank on kron-24", ["Ranks", "MiB", "Over one rank's"], rows)


def loading_seconds(trial: Trial, graph: Path, ranks: int, schedule: Schedule) -> float:
    reports = schedule.series(lambda: trial.steps(mpirun(ranks) if ranks > 1 else [], graph=graph))
    return float(statistics.median(r["seconds"]["read"] + r["seconds"]["build"] for r in reports))


def print_loading(trials: Trials, schedule: Schedule) -> None:
    rows = []
    for name in ("cnr-2000", "uniform-22", "kron-22", "kron-24"):
        trial = trials(name)
        stored = trial.graph.with_suffix(".barge")
        run(trial.binaries / "barge", "convert", trial.graph, "-o", stored)
        rows.append([name])
        for ranks in (1, 2):
            text, binary = (loading_seconds(trial, path, ranks, schedule) for path in (trial.graph, stored))
            rows[-1] += [f"{text:.3g}", f"{binary:.3g}", f"{text / binary:.2f}"]
        stored.unlink()
    header = ["Graph", "Text", "Stored", "Ratio", "Text, 2 ranks", "Stored, 2 ranks", "Ratio"]
    print_table("Reading and building, seconds", header, rows)


def wire_bytes(finished: Finished) -> int:
    return sum(map(int, re.findall(r"wire bytes (\d+)", finished.output)))


def print_link(trial: Trial, launcher: list[object], grape: Path | None, schedule: Schedule) -> None:
    """A step's bytes are what the interfaces count beyond a run of one step."""
    counted = [*launcher, sys.executable, HERE / "counted.py"]
    tools: dict[str, Callable[[int], tuple[Finished, float]]] = {
        "Barge": lambda steps: trial.barge_steps(counted, steps)
    }
    if grape:
        tools["libgrape-lite"] = lambda steps: trial.grape_steps(grape, counted, steps)
    rows = []
    for name, tool in tools.items():
        setting_up = wire_bytes(tool(1)[0])
        series = schedule.series(partial(tool, FIXED_STEPS))
        step_bytes = (statistics.median(wire_bytes(finished) for finished, _ in series) - setting_up) / (
            FIXED_STEPS - 1
        )
        whole = statistics.median(finished.seconds for finished, _ in series)
        rows.append([name, f"{step_bytes / 1e6:.2f}", f"{statistics.median(s for _, s in series):.3g}", f"{whole:.3g}"])
    print_table(
        f"{trial.graph.stem} on 2 hosts", ["Tool", "MB a step", f"{FIXED_STEPS} steps, s", "Whole job, s"], rows
    )
