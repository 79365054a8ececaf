"""Turns out-links into in-links: mpirun -np 4 python add_outlinks.py [VERTICES]. Rank v % ranks owns vertex v."""

import sys

import numpy as np
from mpi4py import MPI

import barge

vertices = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000
ranks = barge.Ranks(MPI.COMM_WORLD)

# Stands in for a crawl: a page links to the ten after it, and every thousandth to the thousand after it.
pages = np.arange(ranks.rank, vertices, ranks.size)
out_degrees = np.where(pages % 1000 == 0, 1000, 10)
links = np.empty(out_degrees.sum(), [("source", np.int64), ("target", np.int64)])
links["source"] = np.repeat(pages, out_degrees)
steps = 1 + np.arange(len(links)) - np.repeat(np.cumsum(out_degrees) - out_degrees, out_degrees)
links["target"] = (links["source"] + steps) % vertices

# One call sends every link to the rank that owns its target. Sorting then puts each page's in-links together.
arrived = ranks.deliver(links, key="target")
in_links = arrived[np.argsort(arrived["target"], kind="stable")]

total = MPI.COMM_WORLD.reduce(len(in_links))
if ranks.rank == 0:
    print(f"{vertices} vertices have {total} in-links")
