"""shape_maker.py NAME OUT writes an awkward graph; shape_maker.py shuffled|sorted OUT EDGES reorders one;
shape_maker.py web-COPIES OUT EDGES joins copies of one."""

import sys
from pathlib import Path

import numpy

from benchmarking.algorithm_reference import Array, write_rows

SIZE = 4_000_000
TURNED_LINKS = 1 / 20


def join_copies(edges: Array, copies: int, random: numpy.random.Generator) -> Array:
    """A link that is turned leads to the same page in another copy."""
    pages = edges.max() + 1
    joined = numpy.empty((2, copies, len(edges)), numpy.uint32)
    for copy in range(copies):
        others = (copy + random.integers(1, copies, len(edges))) % copies
        joined[0, copy] = edges[:, 0] + copy * pages
        joined[1, copy] = edges[:, 1] + numpy.where(random.random(len(edges)) < TURNED_LINKS, others, copy) * pages
    return joined.reshape(2, -1)


def make(name: str) -> Array:
    random, ids = numpy.random.default_rng(1), numpy.arange(SIZE)
    if name in ("shuffled", "sorted"):
        edges = numpy.loadtxt(sys.argv[3], dtype=numpy.int64)
        return (
            edges[numpy.lexsort(edges.T[::-1])].T if name == "sorted" else random.permutation(edges.max() + 1)[edges].T
        )
    if name.startswith("web-"):
        return join_copies(numpy.loadtxt(sys.argv[3], dtype=numpy.int64), int(name.removeprefix("web-")), random)
    if name.endswith("-shuffled"):
        return random.permutation(SIZE)[make(name.removesuffix("-shuffled"))]
    star = numpy.array([ids[1:], 0 * ids[1:]])
    shapes = {
        "star-in": star,
        "star-out": star[::-1],
        "star-both": numpy.hstack([star, star[::-1]]),
        "path": numpy.array([ids[:-1], ids[1:]]),
        "rings-of-4": numpy.hstack([[ids, ids // 4 * 4 + (ids + 1) % 4], [ids[::4], ids[2::4]]]),
    }
    if name in shapes:
        return shapes[name]
    return numpy.array([random.integers(SIZE // 2, size=5 * SIZE), SIZE // 2 + random.random(5 * SIZE) ** 4 * 1e5], int)


if __name__ == "__main__":
    write_rows(Path(sys.argv[2]), *make(sys.argv[1]))
