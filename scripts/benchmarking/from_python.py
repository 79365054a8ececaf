"""Times the Python package and its peers, from data in memory to scores. python_job.py makes each run."""

import json
import statistics
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from .process import run
from .schedule import Schedule
from .tables import print_table
from .tools import HERE, Trial

PEERS = ["SciPy, CSR", "SciPy, COO", "NetworKit", "igraph", "rustworkx"]
PARTS = ["frames", "urls", "networkx", "small"]
GRAPHS = ["cnr-2000", "road-FLA", "cite-20", "uniform-20", "kron-20"]
NETWORKX_GRAPHS = ["cnr-2000"]

# Peers that make a Python object for each edge are far from the fastest, and skip larger graphs.
SLOW_PEERS, SLOW_PEER_EDGES = ("igraph", "rustworkx"), 5_000_000
SMALL_EDGES, SMALL_SCHEDULE = 100, Schedule(warm_ups=2, runs=1000)

# Sums in single precision, as SciPy's here, miss 1e-6 on graphs with hubs. The peer gets the benefit of that.
ALLOWED_ERROR, ALLOWED_SINGLE_ERROR = 1.01e-6, 1e-4


class Runner:
    def __init__(self, python: Path, trials: Callable[[str], Trial], schedule: Schedule) -> None:
        self.python, self.trials, self.schedule = python, trials, schedule

    def time(self, tool: str, form: str, trial: Trial) -> float:
        schedule = SMALL_SCHEDULE if trial.facts["edges"] <= SMALL_EDGES else self.schedule
        job = run(self.python, HERE / "python_job.py", tool, form, trial.graph, schedule, threads=trial.threads)
        seconds, error = job.number(r"seconds (\S+)"), job.number(r"error (\S+)")
        print(f"{trial.graph.stem}, {form}, {tool}: {seconds:.4g} s, error {error:.2g}", file=sys.stderr)
        if not error <= (ALLOWED_SINGLE_ERROR if tool.startswith("SciPy") else ALLOWED_ERROR):
            sys.exit(f"{tool} on {trial.graph.name}: the L1 error is {error:.3g}")
        return seconds

    def time_command(self, trial: Trial) -> float:
        """The build and solve of the pagerank command, which leave out reading the edges and ordering the scores."""

        def build_and_solve() -> float:
            trial.barge(1, 1e-6)
            seconds = json.loads(trial.graph.with_suffix(".report").read_text())["seconds"]
            return float(seconds["build"] + seconds["solve"])

        return self.schedule.median(build_and_solve)

    def print_frames(self, graphs: Iterable[str]) -> None:
        rows, ratios = [], []
        for name in graphs:
            trial = self.trials(name)
            own, in_c = self.time("Barge", "frame", trial), self.time_command(trial)
            skipped = SLOW_PEERS if trial.facts["edges"] > SLOW_PEER_EDGES else ()
            theirs = {peer: self.time(peer, "frame", trial) for peer in PEERS if peer not in skipped}
            ratios.append(min(theirs.values()) / own)
            cells = [f"{theirs[peer]:.3g}" if peer in theirs else "" for peer in PEERS]
            rows.append([name, f"{own:.3g}", *cells, f"{ratios[-1]:.2f}", f"{in_c:.3g}", f"{own / in_c:.2f}"])
        rows.append(["Geometric mean", "", *[""] * len(PEERS), f"{statistics.geometric_mean(ratios):.2f}", "", ""])
        header = ["Graph", "Barge", *PEERS, "Ratio to the fastest", "Build and solve in C", "Python over C"]
        print_table("From a pandas frame to scores at 1e-6, seconds", header, rows)

    def print_pairs(self, title: str, form: str, trials: Iterable[Trial], ours: str, peers: list[str]) -> None:
        rows = []
        for trial in trials:
            own, *theirs = (self.time(tool, form, trial) for tool in (ours, *peers))
            cells = [f"{seconds:.3g}" for seconds in (own, *theirs)]
            rows.append([trial.graph.stem, *cells, f"{min(theirs) / own:.2f}"])
        print_table(f"{title}, seconds", ["Graph", ours, *peers, "Ratio"], rows)

    def first_edges(self, name: str, count: int) -> Trial:
        whole = self.trials(name)
        path = whole.graph.with_name(f"{count}-edges-of-{whole.graph.name}")
        if not path.exists():
            run("bash", "-c", 'head -n "$0" "$1" > "$2.part" && mv "$2.part" "$2"', count, whole.graph, path)
        return Trial(path, whole.binaries, whole.threads)

    def print_parts(self, parts: Iterable[str], graphs: list[str] | None) -> None:
        if "frames" in parts:
            self.print_frames(graphs or GRAPHS)
        if "urls" in parts:
            self.print_pairs("From URLs", "urls", [self.first_edges("kron-20", 10_000_000)], "Barge", PEERS[:2])
        if "networkx" in parts:
            trials = map(self.trials, graphs or NETWORKX_GRAPHS)
            self.print_pairs("networkx.pagerank", "networkx", trials, "Barge as a backend", ["NetworkX"])
        if "small" in parts:
            self.print_pairs("A small frame", "frame", [self.first_edges("cnr-2000", SMALL_EDGES)], "Barge", PEERS)
