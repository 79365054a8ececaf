"""HITS, Katz and eigenvector centrality, against SciPy and whichever of igraph, NetworKit and rustworkx are there."""

import json
import statistics
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from .process import run
from .schedule import Schedule
from .tools import HERE

GRAPHS = ["cit-HepPh", "cnr-2000", "kron-20", "road-FLA"]
# The other peers need minutes on the larger graphs.
SMALL_GRAPHS = ["cit-HepPh", "cnr-2000"]
ALGORITHMS = ["hits", "katz", "eigenvector"]
QUICK_TOOLS = ["barge", "scipy-power", "scipy-krylov"]


def print_spectral(prepare: Callable[[str], Path], binaries: Path, threads: int, schedule: Schedule) -> None:
    print("\n| | Barge | Error | Fastest peer | Seconds | Error | Ratio |\n|---|---|---|---|---|---|---|")
    ratios = defaultdict(list)
    for graph in GRAPHS:
        cases = [] if graph in SMALL_GRAPHS else [f"{name}:{tool}" for name in ALGORITHMS for tool in QUICK_TOOLS]
        job = [sys.executable, HERE / "spectral_job.py", binaries / "barge", threads, schedule, prepare(graph), *cases]
        lines = [json.loads(line) for line in run(*job, threads=threads).output.splitlines() if line.startswith("{")]
        for name in ALGORITHMS:
            own, *peers = (line for line in lines if line["algorithm"] == name)
            if own["error"] > 1e-10:
                sys.exit(f"barge {name} is wrong on {graph}")
            peer = min(peers, key=lambda line: line["seconds"])
            ratios[name].append(peer["seconds"] / own["seconds"])
            cells = [f"{name}, {graph}", f"{own['seconds']:.3g}", f"{own['error']:.0e}", peer["tool"]]
            cells += [f"{peer['seconds']:.3g}", f"{peer['error']:.0e}", f"{ratios[name][-1]:.2f}"]
            print("|", " | ".join(cells), "|")
    for name, of_graphs in ratios.items():
        print(f"{name}: geometric mean {statistics.geometric_mean(of_graphs):.2f}")
