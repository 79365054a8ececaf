"""Fast PageRank and other graph algorithms, on the data that you already have.

>>> import barge
>>> ranks = barge.pagerank([("ash", "box"), ("box", "elm"), ("elm", "box")])
>>> [name for name, score in ranks.top(2)]
['box', 'elm']

Every algorithm takes a frame, arrays, a SciPy matrix or a NetworkX graph, or a `Graph` that was built from one.
"""

from ._algorithms import bfs, cdlp, harmonic, kcore, lcc, scc, sssp, wcc
from ._centrality import eigenvector, hits, katz
from ._errors import ConvergenceError
from ._graph import Graph, read
from ._native import serial as _serial
from ._pagerank import pagerank
from ._queries import pagerank_many
from ._ranks import Arrivals, Ranks
from ._result import Result

__version__: str = _serial.VERSION
__all__ = [
    "Arrivals",
    "ConvergenceError",
    "Graph",
    "Ranks",
    "Result",
    "bfs",
    "cdlp",
    "eigenvector",
    "harmonic",
    "hits",
    "katz",
    "kcore",
    "lcc",
    "pagerank",
    "pagerank_many",
    "read",
    "scc",
    "sssp",
    "wcc",
]
