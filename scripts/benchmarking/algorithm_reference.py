"""The independent verifier of the five algorithms, in NumPy and SciPy.

algorithm_reference.py EDGES            writes the graph without loops and repeats, with and without weights
algorithm_reference.py EDGES NAME FILE...   checks the `id value` rows in the files, and prints "right" or "wrong"
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy
import scipy.sparse
from scipy.sparse import csgraph

CDLP_STEPS = 10
LCC_SAMPLES = 2000
Array = Any


def write_rows(path: Path, *columns: Array) -> None:
    line = " ".join(["%d"] * len(columns)) + "\n"
    with path.open("w") as file:
        for first in range(0, len(columns[0]), 1 << 20):
            rows = numpy.column_stack([column[first : first + (1 << 20)] for column in columns])
            file.write(line * len(rows) % tuple(rows.ravel().tolist()))


def prepare(graph: Path) -> None:
    """Weights run from 1 to 255, the same both ways. The root has the most out-edges."""
    edges = numpy.loadtxt(graph, dtype=numpy.uint64, ndmin=2)
    edges = edges[edges[:, 0] != edges[:, 1]]
    kept = numpy.sort(numpy.unique(edges[:, 0] << 32 | edges[:, 1], return_index=True)[1])
    sources, targets = edges[kept].T
    mixed = (numpy.minimum(sources, targets) << 32 | numpy.maximum(sources, targets)) * 0x9E3779B97F4A7C15
    weights = (mixed ^ mixed >> 29) * 0xBF58476D1CE4E5B9 // 2**40 % 255 + 1
    ids = numpy.flatnonzero(numpy.bincount(numpy.concatenate([sources, targets]).astype(numpy.int64)))
    write_rows(graph.with_suffix(".simple.el"), sources, targets)
    write_rows(graph.with_suffix(".simple.wel"), sources, targets, weights)
    write_rows(graph.with_suffix(".simple.v"), ids)
    places = numpy.zeros(ids[-1] + 1, dtype=numpy.int32)
    places[ids] = numpy.arange(len(ids))
    links = scipy.sparse.csr_matrix((weights.astype(float), (places[sources], places[targets])), (len(ids), len(ids)))
    scipy.sparse.save_npz(graph.with_suffix(".simple.npz"), links, compressed=False)
    graph.with_suffix(".simple.json").write_text(json.dumps({"root": int(ids[numpy.diff(links.indptr).argmax()])}))


def propagate_labels(links: Array) -> Array:
    sources, targets = (ends.astype(numpy.int64) for ends in links.nonzero())
    hearers, speakers = numpy.concatenate([sources, targets]), numpy.concatenate([targets, sources])
    labels = numpy.arange(links.shape[0])
    for _ in range(CDLP_STEPS):
        heard, votes = numpy.unique(hearers << 32 | labels[speakers], return_counts=True)
        firsts = numpy.flatnonzero(numpy.diff(heard >> 32, prepend=-1))
        labels = numpy.minimum.reduceat(-votes << 32 | heard & 0xFFFFFFFF, firsts) & 0xFFFFFFFF
    return labels


def clustering(links: Array, vertices: Array) -> Array:
    around = (links + links.T).tocsr()
    lists = (around[vertex].indices for vertex in vertices)
    return numpy.array([links[near][:, near].nnz / max(len(near) * (len(near) - 1), 1) for near in lists])


def is_right(graph: Path, name: str, ids: Array, values: Array) -> bool:
    links = scipy.sparse.load_npz(graph.with_suffix(".simple.npz"))
    root = numpy.searchsorted(ids, json.loads(graph.with_suffix(".simple.json").read_text())["root"])
    if len(ids) != links.shape[0]:
        return False
    if name == "wcc":
        count, components = csgraph.connected_components(links, connection="weak")
        pairs = numpy.unique(components.astype(numpy.int64) << 32 | numpy.unique(values, return_inverse=True)[1])
        return bool(count == len(pairs) == len(numpy.unique(values)))
    if name == "cdlp":
        return bool(numpy.array_equal(values, ids[propagate_labels(links)]))
    if name == "lcc":
        sample = numpy.random.default_rng(1).integers(len(ids), size=LCC_SAMPLES)
        return bool(numpy.allclose(values[sample], clustering(links, sample), rtol=1e-6, atol=0))
    expected = csgraph.dijkstra(links, indices=root, unweighted=name == "bfs")
    return bool(numpy.array_equal(numpy.where(values > 1e18, numpy.inf, values), expected))


if __name__ == "__main__":
    if len(sys.argv) == 2:
        prepare(Path(sys.argv[1]))
    else:
        found = numpy.concatenate([numpy.loadtxt(path, comments="v", ndmin=2) for path in sys.argv[3:]])
        found = found[numpy.argsort(found[:, 0])]
        print("right" if is_right(Path(sys.argv[1]), sys.argv[2], found[:, 0], found[:, 1]) else "wrong")
