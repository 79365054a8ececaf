"""igraph_job.py EDGES VERTICES OUTPUT DAMPING: ranks with igraph, and prints the time of the solve."""

import sys
import time
from pathlib import Path

import igraph

edges, vertices, output, damping = sys.argv[1:]
ids = [int(line) for line in Path(vertices).read_text().split()]
graph = igraph.Graph.Read_Edgelist(edges)
graph.delete_vertices(set(range(graph.vcount())).difference(ids))
started = time.perf_counter()
scores = graph.pagerank(damping=float(damping))
print("solve", time.perf_counter() - started)
Path(output).write_text("".join(f"{vertex} {score!r}\n" for vertex, score in zip(ids, scores, strict=True)))
