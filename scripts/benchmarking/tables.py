"""Prints the medians as Markdown tables."""

import statistics

from .tools import Timing

Results = dict[str, dict[str, Timing]]  # by graph, then by contender

# A title, what is compared, Barge's run, and the runs of which the fastest is compared with it.
COMPARISONS = [
    ("Whole job to 1e-6", "whole", "Barge", ["GAP pr", "GAP pr_spmv"]),
    ("Whole job to 1e-6", "whole", "Barge", ["Barge, 2 ranks"]),
    ("Solve to 1e-6", "solve", "Barge", ["GAP pr", "GAP pr_spmv"]),
    ("Solve to 1e-6", "solve", "Barge", ["PCPM"]),
    ("Solve to 1e-10", "solve", "Barge, 1e-10", ["igraph"]),
    ("Solve at damping 0.99", "solve", "Barge, 0.99", ["igraph at 0.99"]),
    ("Whole job to 1e-6", "whole", "Barge", ["Barge, 1 thread"]),
    ("Solve to 1e-6", "solve", "Barge", ["Barge, 1 thread"]),
    ("Whole job of 20 steps on 2 ranks", "whole", "Barge, 20 steps, 2 ranks", ["libgrape-lite"]),
    ("20 steps on 2 ranks", "solve", "Barge, 20 steps, 2 ranks", ["libgrape-lite"]),
    ("20 steps", "solve", "Barge, 20 steps", ["Vertex program"]),
    ("Kernel on one rank", "solve", "Algorithm", ["GAP"]),
    ("Whole job on one rank", "whole", "Algorithm", ["GAP"]),
    ("Processing on 2 ranks", "solve", "Algorithm, 2 ranks", ["libgrape-lite --opt"]),
    ("add_outlinks on 2 ranks", "solve", "mailbox", ["alltoallv"]),
    ("add_outlinks on 2 ranks", "solve", "mailbox", ["messages"]),
]


def print_table(title: str, header: list[str], rows: list[list[str]]) -> None:
    print(f"\n{title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(row) + " |", flush=True)


def print_comparisons(results: Results) -> dict[str, dict[str, float]]:
    """Returns the ratios to the peers."""
    panels = {}
    for title, measure, ours, others in COMPARISONS:
        rows, ratios = [], []
        for graph, timings in results.items():
            theirs = [getattr(timings[name], measure) for name in others if name in timings]
            if theirs:
                own = getattr(timings[ours], measure)
                ratios.append(min(theirs) / own)
                rows.append([graph, f"{own:.3g}", f"{min(theirs):.3g}", f"{ratios[-1]:.2f}"])
        if rows:
            rows.append(["Geometric mean", "", "", f"{statistics.geometric_mean(ratios):.2f}"])
            print_table(f"{title}, seconds", ["Graph", "Barge", " or ".join(others), "Ratio"], rows)
        if rows and not others[0].startswith(("Barge", "Vertex")):
            panels[f"{title}, against {' or '.join(others)}"] = {row[0]: float(row[3]) for row in rows[:-1]}
    return panels


def print_floor(results: Results, facts: dict[str, dict[str, int]], bytes_a_second: float) -> None:
    """A step must at least read 4 bytes an edge, and read and write 4 a vertex."""
    rows = []
    for graph, known in facts.items():
        timing, floor = results[graph]["Barge"], (4 * known["edges"] + 8 * known["vertices"]) / bytes_a_second
        step = timing.solve / timing.steps
        rows.append([graph, str(timing.steps), f"{step * 1e3:.3g}", f"{floor * 1e3:.3g}", f"{step / floor:.1f}"])
    if rows:
        print_table(f"Steps, at {bytes_a_second / 1e9:.0f} GB/s", ["Graph", "Steps", "ms each", "Floor", "Ratio"], rows)


def print_memory(results: Results, facts: dict[str, dict[str, int]]) -> None:
    rows = []
    for graph, known in facts.items():
        timings, edges, vertices = results[graph], known["edges"], known["vertices"]
        sizes = [timings["Barge"].peak_bytes, 7 * edges + 48 * vertices + (64 << 20)]
        sizes += [timings["GAP pr"].peak_bytes] if "GAP pr" in timings else [0]
        rows.append([graph, f"{vertices:,}", f"{edges:,}", *(f"{size / 2**20:.0f}" if size else "" for size in sizes)])
    if rows:
        print_table("Peak memory, MiB", ["Graph", "Vertices", "Edges", "Barge", "Barge's limit", "GAP pr"], rows)


def print_formats(results: Results) -> None:
    """`results` is by size; the ratio is to the first format, at the largest size."""
    largest = list(results.values())[-1]
    rows = []
    for name, timing in largest.items():
        cells = [
            f"{t[name].whole:.3g} s, {t[name].peak_bytes / 2**20:.0f} MiB" if name in t else ""
            for t in results.values()
        ]
        rows.append([name, *cells, f"{timing.whole / next(iter(largest.values())).whole:.2f}"])
    print_table("Whole job to 1e-6, by input", ["Input", *(f"{size} rows" for size in results), "Ratio"], rows)
