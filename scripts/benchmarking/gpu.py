"""Barge on a GPU, beside cuSPARSE and beside itself on the CPU."""

import json
import math
import statistics
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .process import run
from .schedule import Schedule
from .tables import print_table

SWEEP_GRAPHS = ["kron-22", "kron-24", "kron-26", "uniform-22", "uniform-24"]
GRAPHS = [*SWEEP_GRAPHS, "cnr-2000", "road-FLA", "cite-22"]
QUERY_GRAPHS = ["kron-22", "uniform-22", "cnr-2000", "road-FLA", "cite-22"]
RANKING_GRAPHS = ["kron-22", "road-FLA"]
RANKINGS = ["hits", "katz", "eigenvector", "harmonic"]


def time_whole_job(
    job: list[str | Path], graph: Path, device: str, schedule: Schedule
) -> tuple[float, float, dict[str, Any]]:
    """Also returns the highest score, and the last report."""
    output, report = graph.with_suffix(".scores"), graph.with_suffix(".report")
    command = [*job, graph, "--device", device, "-o", output, "--report", report]

    def whole_job() -> float:
        output.unlink(missing_ok=True)
        return run(*command).seconds

    seconds = schedule.median(whole_job)
    with output.open() as rows:
        highest = float([next(rows), next(rows)][1].split()[1])
    output.unlink()
    return seconds, highest, json.loads(report.read_text())


def compare_devices(
    job: list[str | Path], graph: Path, schedule: Schedule
) -> tuple[list[float], list[float], dict[str, Any]]:
    """The whole job's seconds and the solve's, each on the GPU and on the CPU; and the GPU's report."""
    on_gpu, highest, report = time_whole_job(job, graph, "gpu", schedule)
    on_cpu, expected, cpu_report = time_whole_job(job, graph, "cpu", schedule)
    if not math.isclose(highest, expected, rel_tol=1e-6, abs_tol=2e-6):
        sys.exit(f"{graph.name}: the highest score is {highest} on the GPU and {expected} on the CPU")
    return [on_gpu, on_cpu], [report["seconds"]["solve"], cpu_report["seconds"]["solve"]], report


def print_with_means(title: str, header: list[str], rows: dict[str, list[float]]) -> None:
    """Each row is Barge's seconds, and then those that it is compared with."""
    ratios = {graph: [theirs / row[0] for theirs in row[1:]] for graph, row in rows.items()}
    lines = [
        [graph, *(f"{seconds * 1e3:.3g}" for seconds in row), *(f"{ratio:.2f}" for ratio in ratios[graph])]
        for graph, row in rows.items()
    ]
    means = [f"{statistics.geometric_mean(column):.2f}" for column in zip(*ratios.values(), strict=True)]
    lines.append(["Geometric mean", *[""] * len(header), *means])
    print_table(f"{title}, ms", ["Graph", *header, *(f"Ratio to {name}" for name in header[1:])], lines)


def print_gpu(prepare: Callable[[str], Path], binaries: Path, graphs: list[str], schedule: Schedule) -> None:
    """The benchmark program checks Barge's scores against cuSPARSE's."""
    sweeps: dict[str, list[float]] = {}
    queries: dict[str, list[float]] = {}
    solves, wholes, job_solves, layouts = {}, {}, {}, []
    for name in graphs:
        graph = prepare(name)
        number = run(binaries / "benchmarks/beside_cusparse", graph).number
        orders = ["as given", "by degree"]
        if name in SWEEP_GRAPHS or not sweeps:
            sweeps[name] = [number(r"sweep (\S+)"), *(number(rf"{order}: product (\S+)") for order in orders)]
        solves[name] = [number(r"solve (\S+)"), *(number(rf"{order}: .* iteration (\S+)") for order in orders)]
        if name in QUERY_GRAPHS or not queries:
            of_queries = run(binaries / "benchmarks/beside_spmm", graph).number
            queries[name] = [of_queries(rf"{tool}: .* query (\S+)") for tool in ["barge", *orders]]
        jobs: dict[str, list[str | Path]] = {"pagerank": [binaries / "pagerank", "--tol", "1e-6"]}
        if name in RANKING_GRAPHS:
            jobs |= {ranking: [binaries / "barge", ranking] for ranking in RANKINGS}
        for title, job in jobs.items():
            wholes[f"{title}, {name}"], job_solves[f"{title}, {name}"], report = compare_devices(job, graph, schedule)
        seconds, peak = number(r"layout (\S+)"), number(r"peak (\S+)")
        limit = 20 * report["arcs"] + 96 * report["vertices"]
        layouts.append([name, f"{seconds * 1e3:.3g}", f"{peak / 2**20:.0f}", f"{limit / 2**20:.0f}"])
    peers = ["Barge", "cuSPARSE", "cuSPARSE by degree"]
    print_with_means("One sweep", peers, sweeps)
    print_with_means("Solve to 1e-6", peers, solves)
    print_with_means("Each of many queries to 1e-6", peers, queries)
    print_with_means("Whole job", ["GPU", "CPU"], wholes)
    print_with_means("Its solve", ["GPU", "CPU"], job_solves)
    print_table("Layout and device memory", ["Graph", "Layout, ms", "Peak, MiB", "Limit, MiB"], layouts)
