"""python_job.py TOOL FORM EDGES SCHEDULE: times one tool from data in memory to scores at an L1 error of 1e-6.

FORM is "frame" for a pandas frame of integers, "urls" for one of strings, or "networkx". It prints the median seconds
and the error against the reference.
"""

import json
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy
import pandas
import scipy.sparse

from benchmarking.schedule import Schedule, timed

DAMPING, TOLERANCE = 0.85, 1e-6
SITES = 5003

Scores = tuple[Any, Any]  # the ids, and their scores

tool, form, graph, schedule = sys.argv[1], sys.argv[2], Path(sys.argv[3]), Schedule.parse(sys.argv[4])
# The fewest steps of power iteration that reach the error. Peers that cannot bound their error are told it.
steps = json.loads(graph.with_suffix(".json").read_text())["steps"]


def numbered(frame: Any) -> tuple[Any, Any, Any]:
    """The ids, and the ends numbered from 0 without gaps."""
    if form == "urls":
        numbers, ids = pandas.factorize(pandas.concat([frame["source"], frame["target"]]))
        return ids, *numbers.astype(numpy.int32).reshape(2, -1)
    sources, targets = frame["source"].to_numpy(), frame["target"].to_numpy()
    is_present = numpy.zeros(max(sources.max(), targets.max()) + 1, bool)
    is_present[sources] = is_present[targets] = True
    number_of = numpy.cumsum(is_present, dtype=numpy.int32) - 1
    return numpy.flatnonzero(is_present), number_of[sources], number_of[targets]


def with_scipy(matrix_type: Any, frame: Any) -> Scores:
    """Power iteration in single precision."""
    ids, sources, targets = numbered(frame)
    count = len(ids)
    links = matrix_type((numpy.ones(len(sources), numpy.float32), (targets, sources)), shape=(count, count))
    degrees = numpy.bincount(sources, minlength=count)
    shares = (DAMPING / numpy.maximum(degrees, 1)).astype(numpy.float32)
    scores = numpy.full(count, 1 / count, numpy.float32)
    for _ in range(steps):
        scores = links @ (scores * shares)
        scores += (1 - scores.sum()) / count
    return ids, scores


def with_networkit(frame: Any) -> Scores:
    import networkit

    ids, sources, targets = numbered(frame)
    ends = sources.astype(numpy.uint64), targets.astype(numpy.uint64)
    links = networkit.GraphFromCoo(ends, n=len(ids), directed=True)
    sinks = networkit.centrality.SinkHandling.DistributeSinks
    ranking = networkit.centrality.PageRank(links, DAMPING, tol=0, distributeSinks=sinks)
    ranking.maxIterations = steps
    return ids, ranking.run().scores()


def with_igraph(frame: Any) -> Scores:
    import igraph

    ids, *ends = numbered(frame)
    return ids, igraph.Graph(len(ids), numpy.stack(ends, axis=1), directed=True).pagerank(damping=DAMPING)


def tolerance_per_vertex(count: int) -> float:
    """For tools that stop once a step changes the scores by less than this for each vertex."""
    return TOLERANCE * (1 - DAMPING) / DAMPING / count


def with_rustworkx(frame: Any) -> Scores:
    import rustworkx

    ids, sources, targets = numbered(frame)
    links = rustworkx.PyDiGraph()
    links.extend_from_edge_list(list(zip(sources.tolist(), targets.tolist(), strict=True)))
    return ids, list(rustworkx.pagerank(links, DAMPING, tol=tolerance_per_vertex(len(ids)), max_iter=1000).values())


def with_barge(frame: Any) -> Scores:
    import barge

    ranks = barge.pagerank(frame, tol=TOLERANCE)
    return ranks.vertices, ranks.scores


def through_networkx(backend: str, links: Any) -> Scores:
    import networkx

    networkx.config.cache_converted_graphs = False
    tolerance = TOLERANCE if backend == "barge" else tolerance_per_vertex(len(links))
    scores = networkx.pagerank(links, DAMPING, tol=tolerance, max_iter=1000, backend=backend)
    return scores.keys(), scores.values()


TOOLS: dict[str, Callable[[Any], Scores]] = {
    "Barge": with_barge,
    "SciPy, CSR": partial(with_scipy, scipy.sparse.csr_array),
    "SciPy, COO": partial(with_scipy, scipy.sparse.coo_array),
    "NetworKit": with_networkit,
    "igraph": with_igraph,
    "rustworkx": with_rustworkx,
    "NetworkX": partial(through_networkx, "networkx"),
    "Barge as a backend": partial(through_networkx, "barge"),
}


def load() -> Any:
    saved = graph.with_suffix(".npy")
    if not saved.exists():
        numpy.save(saved, numpy.loadtxt(graph, dtype=numpy.int32, ndmin=2))
    edges = numpy.load(saved).astype(numpy.int64)
    if form == "networkx":
        import networkx

        has_repeats = len(numpy.unique(edges[:, 0] << 32 | edges[:, 1])) < len(edges)
        return (networkx.MultiDiGraph if has_repeats else networkx.DiGraph)(edges.tolist())
    if form == "urls":
        urls = pandas.array(
            [f"https://www.site{v % SITES}.example/articles/{v}/" for v in range(edges.max() + 1)], "str"
        )
        return pandas.DataFrame({"source": urls.take(edges[:, 0]), "target": urls.take(edges[:, 1])})
    return pandas.DataFrame({"source": edges[:, 0], "target": edges[:, 1]})


def distance(ids: Any, scores: Any) -> float:
    numbers = numpy.array([int(url.split("/")[-2]) for url in ids] if form == "urls" else list(ids))
    order = numpy.argsort(numbers)
    reference = numpy.load(graph.with_suffix(".npz"))
    if not numpy.array_equal(numbers[order], reference["ids"]):
        return float("inf")
    return float(abs(numpy.fromiter(scores, float)[order] - reference["exact"]).sum())


data = load()
seconds, result = schedule.measure(partial(timed, partial(TOOLS[tool], data)))
print("seconds", seconds, "error", distance(*result), flush=True)
os._exit(0)  # freeing a peer's graph can take longer than the run
