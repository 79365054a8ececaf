"""Awkward graphs and every kind of option, against what their size predicts."""

import json
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .process import mpirun, run
from .schedule import Schedule
from .tables import print_table
from .tools import HERE

TOLERANCE = 1e-6
PRINTING_SLACK = 1e-7  # nine digits, in a residual
SHAPES = ["star-in", "star-out", "star-both", "path", "path-shuffled", "rings-of-4", "rings-of-4-shuffled"]
SHAPES += ["users-to-items"]


@dataclass
class Case:
    label: str
    graph: str = "kron-20"
    options: list[str] = field(default_factory=list)
    output: str = "shape.tsv"
    simd: str = ""


def cases(seed: str) -> list[Case]:
    """The first two set the prediction."""
    return [
        *(
            Case(name, name)
            for name in ["kron-20", "grid-22", "shuffled-grid-22", "sorted-kron-20", "cite-20", *SHAPES]
        ),
        Case("1,000 edges", "uniform-6"),
        Case("A seed", options=["--seed", seed]),
        Case("Undirected", options=["--undirected"]),
        Case("AVX2 parser", simd="avx2"),
        Case("Plain C parser", simd="plain"),
        Case("CSV output", output="shape.csv"),
        Case("gzip output", output="shape.tsv.gz"),
        Case("LDBC output", options=["--output-format", "ldbc"]),
        Case("17 digits", options=["--digits", "17"]),
        Case("Output in parts", output="shape-parts/"),
    ]


def measure(
    case: Case, graph: Path, pagerank: Path, launcher: list[object], schedule: Schedule
) -> tuple[float, dict[str, Any]]:
    """The median of the job's own total, which leaves out the launcher."""
    output, report = f"{graph.parent}/{case.output}", graph.with_suffix(".report")
    environment = ["env", f"BARGE_SIMD={case.simd}"]
    options = [*case.options, "--tol", TOLERANCE, "-o", output, "--report", report]

    def total() -> float:
        run(*environment, *launcher, pagerank, graph, *options)
        return float(json.loads(report.read_text())["seconds"]["total"])

    seconds = schedule.median(total)
    error = float(run(sys.executable, HERE / "residual.py", graph, output, *case.options).output)
    if not error <= TOLERANCE + PRINTING_SLACK:
        sys.exit(f"{case.label}: the error may be {error:.3g}")
    (shutil.rmtree if output.endswith("/") else Path.unlink)(Path(output))
    return seconds, json.loads(report.read_text())


def print_shapes(prepare: Callable[[str], Path], pagerank: Path, schedule: Schedule) -> None:
    with prepare("kron-20").open() as edges:
        chosen = cases(edges.readline().split()[0])
    alone = [measure(case, prepare(case.graph), pagerank, [], schedule) for case in chosen]
    (first, a), (second, b) = alone[:2]
    determinant = a["arcs"] * b["vertices"] - b["arcs"] * a["vertices"]
    per_arc = (first * b["vertices"] - second * a["vertices"]) / determinant
    per_vertex = (second * a["arcs"] - first * b["arcs"]) / determinant
    rows = []
    for case, (seconds, report) in zip(chosen, alone, strict=True):
        predicted = 0.001 + per_arc * report["arcs"] + per_vertex * report["vertices"]
        together = measure(case, prepare(case.graph), pagerank, mpirun(2), schedule)[0]
        rows.append(
            [case.label, str(report["iterations"]), f"{seconds:.3g}", f"{seconds / predicted:.2f}", f"{together:.3g}"]
        )
    title = f"Against 1 ms, {per_arc * 1e9:.1f} ns an arc and {per_vertex * 1e9:.0f} ns a vertex"
    print_table(title, ["Case", "Steps", "Seconds", "Over the prediction", "On 2 ranks"], rows)
