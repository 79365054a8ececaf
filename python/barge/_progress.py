"""Shows how far a long call has come."""

import sys
import time
from collections.abc import Callable
from typing import TypeAlias

Progress: TypeAlias = bool | Callable[[str, float | None], object] | None

QUIET_SECONDS = 1.0  # a call that ends sooner shows nothing
WIDTH = 50


class Display:
    """Calls the user's function, or keeps one line of standard error up to date."""

    def __init__(self, wanted: Progress) -> None:
        self._wanted = wanted
        self._started = time.monotonic()
        self._line = ""

    def show(self, phase: str | None, fraction: float) -> None:
        seconds = time.monotonic() - self._started
        if callable(self._wanted):
            self._wanted(phase or "working", fraction if phase and fraction >= 0 else None)
        elif seconds >= QUIET_SECONDS and (_is_watched() if self._wanted is None else self._wanted):
            share = f" {fraction:.0%}" if phase and fraction >= 0 else ""
            self._write(f"barge: {phase or 'working'}{share}, {seconds:.0f} s")

    def clear(self) -> None:
        self._write("")

    def _write(self, line: str) -> None:
        if line != self._line:
            print(f"\r{line:{WIDTH}}", end="" if line else "\r", file=sys.stderr, flush=True)
            self._line = line


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
