"""Runs a program and measures it."""

import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Finished:
    seconds: float
    peak_bytes: int
    output: str

    def number(self, pattern: str) -> float:
        found = re.search(pattern, self.output)
        if not found:
            sys.exit(f"no match for {pattern!r} in:\n{self.output}")
        return float(found.group(1))


class TimedOut(Exception):
    pass


def run(*words: object, threads: int | None = None) -> Finished:
    """Ends the benchmark if the program fails."""
    command = [str(word) for word in words]
    environment = os.environ | ({"OMP_NUM_THREADS": str(threads)} if threads else {})
    # Jobs that run in a Python of their own import this package too.
    folders = [str(Path(__file__).parent.parent), *filter(None, [os.environ.get("PYTHONPATH")])]
    environment["PYTHONPATH"] = os.pathsep.join(folders)
    with tempfile.TemporaryFile() as log:
        started = time.perf_counter()
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - started
        child.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        output = log.read().decode(errors="replace")
    if command[0] == "timeout" and child.returncode == 124:
        raise TimedOut
    if child.returncode:
        sys.exit(f"{' '.join(command)} failed with exit code {child.returncode}:\n{output[-2000:]}")
    return Finished(seconds, usage.ru_maxrss * 1024, output)


def mpirun(ranks: int) -> list[object]:
    return ["mpirun", "--allow-run-as-root", "--oversubscribe", "-np", ranks]
