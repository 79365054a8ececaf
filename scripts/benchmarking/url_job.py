"""url_job.py igraph|networkx CSV OUTPUT: ranks a CSV of names as a Python user would, and writes every score."""

import csv
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path


def with_igraph(path: str) -> Iterable[tuple[str, float]]:
    import igraph
    import pyarrow.csv

    table = pyarrow.csv.read_csv(path)
    ends = pyarrow.chunked_array(table["source"].chunks + table["target"].chunks).dictionary_encode().combine_chunks()
    graph = igraph.Graph(n=len(ends.dictionary), edges=ends.indices.to_numpy().reshape(2, -1).T, directed=True)
    return zip(ends.dictionary.to_pylist(), graph.pagerank(), strict=True)


def with_networkx(path: str) -> Iterable[tuple[str, float]]:
    """Repeats become weights, which is faster than a multigraph. Its tolerance is per vertex."""
    import networkx

    with open(path, newline="") as file:
        rows = csv.reader(file)
        next(rows)
        counts = Counter(map(tuple, rows))
    graph = networkx.DiGraph()
    graph.add_weighted_edges_from((*ends, count) for ends, count in counts.items())
    scores: dict[str, float] = networkx.pagerank(graph, tol=1e-6 / len(graph))
    return scores.items()


tool, edges, output = sys.argv[1:]
ranked = sorted((with_igraph if tool == "igraph" else with_networkx)(edges), key=lambda row: -row[1])
Path(output).write_text("vertex\tpagerank\n" + "".join(f"{name}\t{score:.9g}\n" for name, score in ranked))
