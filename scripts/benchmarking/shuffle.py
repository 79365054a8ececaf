"""shuffle.py EDGES OUT writes the same graph with its ids in random order."""

import sys

import numpy

if __name__ == "__main__":
    edges = numpy.loadtxt(sys.argv[1], dtype=numpy.int64)
    numpy.savetxt(sys.argv[2], numpy.random.default_rng(1).permutation(edges.max() + 1)[edges], fmt="%d")
