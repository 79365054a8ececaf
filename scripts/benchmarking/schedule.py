"""How often a job is run. Barge and its peers always get the same schedule."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

Result = TypeVar("Result")


@dataclass(frozen=True)
class Schedule:
    """The runs follow their own warm-ups directly: a virtual machine may take back memory that has been idle for a few
    seconds, and touching it again can triple a run. Verifying the first warm-up causes such a pause."""

    warm_ups: int
    runs: int

    @classmethod
    def parse(cls, text: str) -> "Schedule":
        return cls(*map(int, text.split("+")))

    def __str__(self) -> str:
        return f"{self.warm_ups}+{self.runs}"

    def series(self, job: Callable[[], Result]) -> list[Result]:
        """The results of the runs that count."""
        return [job() for _ in range(self.warm_ups + self.runs)][self.warm_ups :]

    def median(self, job: Callable[[], float]) -> float:
        return statistics.median(self.series(job))

    def measure(self, job: Callable[[], tuple[float, Result]]) -> tuple[float, Result]:
        """For a job that gives its seconds and a result: the median, and the last result."""
        series = self.series(job)
        return statistics.median(seconds for seconds, _ in series), series[-1][1]


def timed(call: Callable[[], Result]) -> tuple[float, Result]:
    started = time.perf_counter()
    result = call()
    return time.perf_counter() - started, result
