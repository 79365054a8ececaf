"""The independent verifier: plain power iteration in SciPy, which shares nothing with Barge.

It runs as a process of its own, so that its memory does not count towards the peak of the programs that are timed.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy
import scipy.sparse

DAMPING = 0.85
FIXED_STEPS = 20
LOOSE_TOLERANCE = 1e-6


def load(graph: Path, damping: float) -> tuple[Any, Callable[[Any], Any]]:
    """The ids, and one step of power iteration."""
    edges = numpy.loadtxt(graph, dtype=numpy.uint32, ndmin=2)
    present = numpy.zeros(int(edges.max()) + 1, dtype=bool)
    present[edges.ravel()] = True
    ids = numpy.flatnonzero(present)
    edges = (numpy.cumsum(present) - 1).astype(numpy.int32)[edges]
    degrees = numpy.bincount(edges[:, 0], minlength=len(ids))
    links = scipy.sparse.csr_matrix((numpy.ones(len(edges)), (edges[:, 1], edges[:, 0])), shape=(len(ids), len(ids)))

    def step(scores: Any) -> Any:
        spread = (1 - damping + damping * scores[degrees == 0].sum()) / len(ids)
        return damping * (links @ (scores / numpy.maximum(degrees, 1))) + spread

    return ids, step


def solve(graph: Path) -> None:
    """Saves the exact scores and those after FIXED_STEPS, the ids as text, and some facts."""
    ids, step = load(graph, DAMPING)
    iterates = [numpy.full(len(ids), 1 / len(ids))]
    while len(iterates) <= FIXED_STEPS or (abs(iterates[-1] - iterates[-2]).sum() > 1e-13 and len(iterates) < 220):
        iterates.append(step(iterates[-1]))
    errors = [abs(scores - iterates[-1]).sum() for scores in iterates]
    numpy.savez(graph.with_suffix(".npz"), ids=ids, exact=iterates[-1], fixed=iterates[FIXED_STEPS])
    graph.with_suffix(".v").write_text("".join(f"{vertex}\n" for vertex in ids.tolist()))
    steps = next(count for count, error in enumerate(errors) if error <= LOOSE_TOLERANCE)
    with graph.open("rb") as lines:
        edges = sum(block.count(b"\n") for block in iter(lambda: lines.read(1 << 24), b""))
    graph.with_suffix(".json").write_text(json.dumps({"vertices": len(ids), "edges": edges, "steps": steps}))


def solve_slowly_damped(graph: Path) -> None:
    """Saves the scores at damping 0.99, for which power iteration takes thousands of steps."""
    ids, step = load(graph, 0.99)
    scores = numpy.full(len(ids), 1 / len(ids))
    while abs(scores - (scores := step(scores))).sum() > 1e-14:
        continue
    numpy.savez(graph.with_suffix(".slow.npz"), ids=ids, slow=scores)


def distance(graph: Path, kind: str, results: list[str]) -> float:
    """The L1 distance of the `id score` rows in `results` from the reference; infinite if the vertices differ."""
    if kind == "slow" and not graph.with_suffix(".slow.npz").exists():
        solve_slowly_damped(graph)
    reference = numpy.load(graph.with_suffix(".slow.npz" if kind == "slow" else ".npz"))
    if kind == "sorted":
        scores = numpy.sort(numpy.loadtxt(results[0], delimiter="\t", skiprows=1, usecols=1))
        return float(abs(scores - numpy.sort(reference["exact"])).sum())
    rows = numpy.concatenate([numpy.loadtxt(path, comments="v", ndmin=2) for path in results])
    rows = rows[numpy.argsort(rows[:, 0])]
    if not numpy.array_equal(rows[:, 0], reference["ids"]):
        return float("inf")
    return float(abs(rows[:, 1] - reference[kind]).sum())


if __name__ == "__main__":
    if len(sys.argv) == 2:
        solve(Path(sys.argv[1]))
    else:
        print(distance(Path(sys.argv[1]), sys.argv[2], sys.argv[3:]))
