"""Two ways of messaging that mpi4py lacks: records to the owners of their keys, and a gather in order of arrival."""

import pickle
import time
import weakref
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Array, view
from ._context import POLL_SECONDS, Context, open_context


class Ranks:
    """The ranks of an mpi4py communicator, or with None just this process.

    Making it waits for all ranks, so do that before they start their work. Its messages never mix with your own.

    >>> ranks = Ranks(None)
    >>> list(ranks.gather_as_completed({"done": True}))
    [(0, {'done': True})]
    """

    def __init__(self, comm: Any) -> None:
        self._context = open_context(None, comm)
        self.rank: int = self._context.rank
        self.size: int = self._context.size

    def owners(self, keys: ArrayLike) -> Array:
        """The rank that owns each of the integer `keys`: the key modulo the number of ranks."""
        keys = np.asarray(keys)
        if keys.dtype.kind not in "iu" and keys.size > 0:
            raise TypeError(f"keys must be integers, not {keys.dtype}; hash other keys first, as with zlib.crc32")
        wide = keys.astype(np.uint64 if keys.dtype.kind == "u" else np.int64, copy=False)
        return (wide % self.size).astype(np.uint32)

    def deliver(self, records: ArrayLike, key: str | ArrayLike) -> Array:
        """Sends each record to the owner of its key, and returns those that this rank owns. All ranks call it.

        `records` is a NumPy array of any size, with the same dtype and row shape on all ranks. `key` names one of its
        fields, or is an array with a key for each record. Records arrive in order of sender, and then as they were
        given. An error on one rank is raised on all.

        >>> links = np.array([(1, 2), (3, 2)], [("source", "i8"), ("target", "i8")])
        >>> Ranks(None).deliver(links, key="target")["source"]
        array([1, 3])
        """
        context = self._context
        with context.agreed("Ranks.deliver"):
            records = np.ascontiguousarray(records)
            if records.dtype.hasobject:
                raise TypeError("records cannot hold Python objects; give text a fixed width, as in the dtype 'U20'")
            owners = self.owners(records[key] if isinstance(key, str) else key)
            if owners.shape != (len(records),):
                raise ValueError(f"{len(records)} records need as many keys, not an array of the shape {owners.shape}")
            row = np.dtype((records.dtype, records.shape[1:]))
            if row.itemsize == 0:
                raise ValueError("the records have no bytes")
        as_bytes = records.reshape(-1).view(np.uint8)
        form = zlib.crc32(str(row).encode())
        owner, address, count = context.call(
            context.native.deliver, context.handle, as_bytes, owners, len(records), row.itemsize, form
        )
        per_record = row.itemsize // records.itemsize
        return view(owner, address, count * per_record, records.dtype).reshape(count, *records.shape[1:])

    def gather_as_completed(self, result: object, root: int = 0, timeout: float | None = None) -> "Arrivals":
        """Gives any picklable `result` to rank `root`. All ranks call it, but none waits for the others to do so.

        On the root it returns an iterator of (rank, result), in order of arrival and with the root's own first. On
        other ranks it is empty. If `timeout` seconds pass without a result, iterating raises TimeoutError, and may be
        taken up again. The root's next gather drops the results that were not taken.
        """
        context = self._context
        if not 0 <= root < self.size:
            raise ValueError(f"root must be a rank from 0 to {self.size - 1}, not {root}")
        failure = None
        try:
            message = pickle.dumps((result, None), pickle.HIGHEST_PROTOCOL)
        except Exception as error:  # the root must hear of it, or it would wait for ever
            failure = error
            message = pickle.dumps((None, repr(error)))
        if root == self.rank and (earlier := _open_gathers.pop(context, None)) is not None:
            earlier.close()
        arrivals = Arrivals(context, context.call(context.native.collect, context.handle, root, message), timeout)
        if root == self.rank:
            _open_gathers[context] = arrivals
        if failure:
            raise failure
        return arrivals


class Arrivals(Iterator[tuple[int, Any]]):
    """The results of `Ranks.gather_as_completed`. `pending` holds the ranks whose results have not been taken."""

    def __init__(self, context: Context, collector: object, timeout: float | None) -> None:
        self._context = context
        self._collector = collector
        self._timeout = timeout
        self.pending = set() if collector is None else set(range(context.size))

    def __next__(self) -> tuple[int, Any]:
        context = self._context
        deadline = time.monotonic() + (np.inf if self._timeout is None else self._timeout)
        while self.pending:
            # Short waits on this thread let Ctrl-C through, and lose no result to it.
            seconds = min(max(deadline - time.monotonic(), 0), POLL_SECONDS)
            rank, (owner, address, size) = context.call_here(
                context.native.collect_next, context.handle, self._collector, seconds
            )
            if rank >= 0:
                self.pending.remove(rank)
                result, failure = pickle.loads(view(owner, address, size, np.dtype(np.uint8)).data)
                if failure:
                    raise RuntimeError(f"rank {rank} could not pickle its result: {failure}")
                return rank, result
            if time.monotonic() >= deadline:
                raise TimeoutError(f"no result came in {self._timeout} s from the ranks {sorted(self.pending)}")
        self.close()
        raise StopIteration

    def close(self) -> None:
        """Drops the results that are still pending."""
        self.pending = set()
        with self._context.lock:
            self._collector = None


_open_gathers: weakref.WeakValueDictionary[Context, Arrivals] = weakref.WeakValueDictionary()
