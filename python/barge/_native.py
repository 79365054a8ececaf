"""Loads the extension modules, whose functions are described in python/native."""

import importlib
from typing import Any

serial: Any = importlib.import_module("barge._serial")


def parallel() -> Any:
    """The extension that needs libmpi, which mpi4py has loaded by now."""
    from mpi4py import MPI

    try:
        return importlib.import_module("barge._parallel")
    except ImportError as error:
        raise ImportError(
            f"comm= needs a barge-graph that was built with the same MPI as mpi4py uses, {MPI.get_vendor()[0]}; "
            "install that MPI's headers, and then barge-graph from its source"
        ) from error
