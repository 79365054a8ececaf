"""residual.py EDGES SCORES [OPTION...] prints a bound on the L1 error of the scores, from one step in NumPy.

The options are pagerank's own --undirected and --seed.
"""

import gzip
import sys
from pathlib import Path

import numpy

DAMPING = 0.85


def bound(graph: Path, table: Path, options: list[str]) -> float:
    if not graph.with_suffix(".npy").exists():
        numpy.save(graph.with_suffix(".npy"), numpy.loadtxt(graph, dtype=numpy.int32, ndmin=2))
    edges = numpy.load(graph.with_suffix(".npy"))
    if "--undirected" in options:
        edges = numpy.concatenate([edges, edges[edges[:, 0] != edges[:, 1], ::-1]])
    parts = sorted(table.glob("part-*")) if table.is_dir() else [table]
    text = b"".join(gzip.decompress(part.read_bytes()) if part.suffix == ".gz" else part.read_bytes() for part in parts)
    words = text.replace(b",", b" ").replace(b"vertex", b"").replace(b"pagerank", b"").split()
    ids, values = numpy.array(words[::2], dtype=numpy.int64), numpy.array(words[1::2], dtype=float)
    scores, teleport = numpy.zeros(edges.max() + 1), numpy.zeros(edges.max() + 1)
    scores[ids] = values
    teleport[int(options[options.index("--seed") + 1]) if "--seed" in options else edges.ravel()] = 1
    degrees = numpy.bincount(edges[:, 0], minlength=len(scores))
    arrived = numpy.bincount(edges[:, 1], (scores / numpy.maximum(degrees, 1))[edges[:, 0]], len(scores))
    image = DAMPING * arrived + (1 - DAMPING + DAMPING * scores[degrees == 0].sum()) * teleport / teleport.sum()
    return float(abs(image - scores).sum() / (1 - DAMPING))


if __name__ == "__main__":
    print(bound(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]))
