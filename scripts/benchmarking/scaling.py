"""Fits the cost model to the counts of the busiest rank on 16 to 128 ranks, and predicts those of a far larger job.

Counts need no cluster, since they are the same when all the ranks share a few cores. Times are not fitted.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy

from . import traffic
from .process import mpirun
from .tables import print_table
from .tools import FIXED_STEPS, Trial

SCALE = 20
RANKS = (16, 32, 64, 128)
# Common Crawl's host graph has 250 million vertices, which the model rounds up to a power of two.
LARGE_SCALE, LARGE_EDGES, LARGE_RANKS = 28, 6.3e9, 1024
SMALL_HALO_VALUES = 512  # up to which a halo's message takes two hops
EXCHANGES = {"uniform": 1, "kron": 2}  # in a step; mirrors add one
SPREAD = {"uniform": 1.1, "kron": 2}  # a message is taken to be within this factor of the mean size


@dataclass
class Job:
    model: str
    scale: int
    edges: float
    ranks: int

    def terms(self) -> dict[str, list[float]]:
        """Each count is a weighted sum of these."""
        exchanges, others = EXCHANGES[self.model], self.ranks - 1
        values = traffic.MODELS[self.model](self.scale, self.edges, self.ranks) / self.ranks
        columns = math.isqrt(others) + 1
        grid_peers = columns - 1 + math.ceil(self.ranks / columns) - 1
        size = math.log(values / exchanges / others / SMALL_HALO_VALUES, SPREAD[self.model])
        direct_share = min(max((size + 1) / 2, 0), 1)
        peers = direct_share * others + (grid_peers if direct_share < 1 else 0)
        hops = direct_share + (1 - direct_share) * (2 - 2 / columns)
        moved_edges = self.edges / self.ranks * others / self.ranks
        return {
            "Messages a step": [exchanges * peers, 1],
            "MB a step": [8 * values * hops / 1e6],
            "Messages to load and write": [others, 1],
            "MB to load and write": [moved_edges / 1e6, values * hops / 1e6],
        }


def counts_of(report: dict[str, Any]) -> dict[str, float]:
    others = dict(report["busiest_rank"])
    solve = others.pop("solve")
    return {
        "Messages a step": solve["messages"] / FIXED_STEPS,
        "MB a step": solve["bytes"] / FIXED_STEPS / 1e6,
        "Messages to load and write": sum(phase["messages"] for phase in others.values()),
        "MB to load and write": sum(phase["bytes"] for phase in others.values()) / 1e6,
    }


def fit(terms: list[list[float]], counts: list[float]) -> Any:
    """Least squares, of the relative errors."""
    return numpy.linalg.lstsq(numpy.array(terms) / numpy.array(counts)[:, None], numpy.ones(len(counts)), rcond=None)[0]


def rounded(number: float, digits: int) -> str:
    return format(float(f"{number:.{digits}g}"), ",g")


def print_scaling(trials: Callable[[str], Trial]) -> None:
    rows = []
    for model in EXCHANGES:
        trial = trials(f"{model}-{SCALE}")
        measured = [counts_of(trial.steps(mpirun(ranks))) for ranks in RANKS]
        jobs = [Job(model, SCALE, trial.facts["edges"], ranks) for ranks in RANKS]
        large = Job(model, LARGE_SCALE, LARGE_EDGES, LARGE_RANKS)
        for name, large_terms in large.terms().items():
            terms, counts = [job.terms()[name] for job in jobs], [found[name] for found in measured]
            weights = fit(terms, counts)
            cells = [
                f"{rounded(count, 3)} ({rounded(weights @ row, 3)})" for count, row in zip(counts, terms, strict=True)
            ]
            rows.append([f"{model}-{SCALE}", name, *cells, rounded(weights @ large_terms, 2)])
    header = ["Graph", "Busiest rank", *(f"{ranks} ranks" for ranks in RANKS), "Predicted"]
    print_table(
        f"Measured (and fitted), and predicted for {LARGE_EDGES:.2g} edges on {LARGE_RANKS} ranks", header, rows
    )
