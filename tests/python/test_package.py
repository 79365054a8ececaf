"""What the installed package needs."""

import importlib.metadata

import barge


def test_it_needs_only_numpy(run_python):
    script = """
import sys
for name in "mpi4py networkx pandas polars pyarrow scipy".split():
    sys.modules[name] = None
import barge
print(barge.pagerank([("a", "b")]).top(1)[0][0], "libmpi" in open("/proc/self/maps").read())
"""
    assert run_python("-c", script).stdout == "b False\n"


def test_pandas_needs_no_pyarrow(run_python):
    script = """
import sys
sys.modules["pyarrow"] = None
import barge, pandas
frame = pandas.DataFrame({"a": ["x", "y"], "b": pandas.Categorical(["y", "z"]), "weight": pandas.array([1, 2])})
print(barge.sssp(frame, "x").to_pandas().to_dict())
"""
    assert run_python("-c", script).stdout == "{'x': 0.0, 'y': 1.0, 'z': 3.0}\n"


def test_the_wheel():
    distribution = importlib.metadata.distribution("barge-graph")
    assert distribution.version == barge.__version__
    assert "cp311-abi3" in distribution.read_text("WHEEL")
    assert "barge/py.typed" in map(str, distribution.files)
