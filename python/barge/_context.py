"""Makes the library's calls: one at a time for each context, and so that Ctrl-C stops them.

Python handles signals only on the main thread, between its own instructions. So the main thread hands a call to a
worker thread and waits for it. If an exception ends the wait, it cancels the call. Other threads call directly.
"""

import atexit
import os
import queue
import sys
import threading
import weakref
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from . import _native
from ._errors import translate
from ._progress import Display, Progress

POLL_SECONDS = 0.1
# A cancelled call that waits for another rank, or for the next batch of a stream, is left to end by itself.
# It keeps its context until then.
PATIENCE_SECONDS = 0.5


class Context:
    """A barge_context. Each graph has its own, except that all work on one communicator shares one."""

    def __init__(self, threads: int = 0, comm: Any = None, device: int = 0) -> None:
        self.native = _native.serial if comm is None else _native.parallel()
        self.threads = threads
        self.device = device  # the barge_device that was asked for
        self.lock = threading.Lock()
        self.refusal: str | None = None  # why it can no longer be used
        self.may_change_threads = True
        communicator = None if comm is None else comm.py2f()
        try:
            self.handle, self.rank, self.size, self.has_gpu = self.native.open_context(communicator, threads, device)
        except self.native.Error as error:
            raise translate(error) from None
        _contexts.add(self)

    def call(
        self,
        function: Callable[..., Any],
        *arguments: object,
        quick: bool = False,
        progress: Progress = None,
        columns: Sequence[Hashable] = (),
    ) -> Any:
        """Calls a function of the extension. One that is sure to be `quick` is spared the change of threads."""
        is_direct = (quick and self.size == 1) or not self.may_change_threads
        if is_direct or self.refusal or threading.current_thread() is not threading.main_thread():
            return self.call_here(function, *arguments, columns=columns)
        try:
            # Under mpirun every rank's standard error may look like a terminal.
            return _Call(self, function, arguments).run(False if progress is None and self.rank else progress)
        except self.native.Error as error:
            raise translate(error, columns) from None

    def call_here(self, function: Callable[..., Any], *arguments: object, columns: Sequence[Hashable] = ()) -> Any:
        if self.refusal:
            raise RuntimeError(self.refusal)
        try:
            with self.lock:
                return function(*arguments)
        except self.native.Error as error:
            raise translate(error, columns) from None

    @contextmanager
    def agreed(self, call: str) -> Iterator[None]:
        """Makes an exception in the block an error on all ranks, so that none waits for this one."""
        try:
            yield
        except Exception as error:
            if self.size > 1:
                with suppress(ValueError):
                    self.call(self.native.agree, self.handle, call, f"rank {self.rank}: {error!r}")
            raise
        if self.size > 1:
            self.call(self.native.agree, self.handle, call, None)

    def close(self) -> None:
        if not self.refusal:
            self.refusal = "MPI has been finalized"
            with self.lock:
                self.native.close_context(self.handle)


class _Call:
    """One call that the worker makes for the main thread."""

    def __init__(self, context: Context, function: Callable[..., Any], arguments: tuple[object, ...]) -> None:
        self._context = context
        self._function = function
        self._arguments = arguments
        self._state = threading.Lock()  # guards the next two
        self._is_running = False
        self._is_cancelled = False
        self._unfinished = threading.Lock()
        self._unfinished.acquire()
        self._value: object = None
        self._error: BaseException | None = None

    def run(self, progress: Progress) -> object:
        context = self._context
        display = Display(progress)
        try:
            _worker.submit(self._work)
            while not self._unfinished.acquire(timeout=POLL_SECONDS):
                display.show(*context.native.progress(context.handle))
        except BaseException:
            self._cancel()
            raise
        finally:
            display.clear()
        if self._error:
            raise self._error
        return self._value

    def _cancel(self) -> None:
        _worker.retire()  # it may be busy for a while yet
        with self._state:
            self._is_cancelled = True
            if not self._is_running:
                return
            self._context.native.cancel(self._context.handle)
        self._unfinished.acquire(timeout=PATIENCE_SECONDS)

    def _work(self) -> None:
        context = self._context
        with context.lock:
            with self._state:
                if self._is_cancelled:
                    return
                self._is_running = True
            try:
                self._value = self._function(*self._arguments)
            except BaseException as error:
                self._error = error.with_traceback(None)
            with self._state:
                self._is_running = False
            # A cancel that came too late must not stop the next call, unless other ranks have yet to hear of it.
            if self._is_cancelled and context.size == 1:
                with suppress(context.native.Error):
                    context.native.agree(context.handle, "cancel", None)
        self._unfinished.release()


class _Worker:
    """A thread that is kept between calls, because OpenMP starts a new team for each new thread."""

    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[Callable[[], None] | None] | None = None

    def submit(self, job: Callable[[], None]) -> None:
        if self._jobs is None:
            jobs: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
            threading.Thread(target=self._serve, args=(jobs,), name="barge", daemon=True).start()
            self._jobs = jobs
        self._jobs.put(job)

    def retire(self) -> None:
        jobs, self._jobs = self._jobs, None
        if jobs is not None:
            jobs.put(None)

    @staticmethod
    def _serve(jobs: "queue.SimpleQueue[Callable[[], None] | None]") -> None:
        while job := jobs.get():
            job()
            del job  # it refers to a graph


_worker = _Worker()
_contexts: weakref.WeakSet[Context] = weakref.WeakSet()
_shared: list[tuple[Any, Context]] = []  # communicators and their contexts, in the same order on all ranks


def _after_fork() -> None:
    global _worker
    _worker = _Worker()
    _shared.clear()
    for context in _contexts:
        if context.size > 1:
            context.refusal = "a forked process is not a rank of comm"
        elif context.has_gpu:
            context.refusal = "a forked process cannot use its parent's GPU; start it with the method 'spawn'"
        elif context.lock.locked():
            context.refusal = "another thread was using this graph when the process forked; build it again"


os.register_at_fork(after_in_child=_after_fork)


def open_context(threads: int | None, comm: Any, device: int = 0) -> Context:
    """A new context, or the one that serves `comm`. The first call for a communicator waits for all of its ranks."""
    if threads is not None and threads < 1:
        raise ValueError(f"threads must be at least 1, not {threads}")
    if comm is None:
        return Context(threads or 0, device=device)
    from mpi4py import MPI

    if not isinstance(comm, MPI.Intracomm) or not comm:
        raise TypeError(f"comm must be a communicator of mpi4py, such as MPI.COMM_WORLD, not {comm!r}")
    for known, context in _shared:
        if known == comm and threads in (None, context.threads) and device == context.device:
            return context
    context = Context(threads or 0, comm, device)
    context.may_change_threads = MPI.Query_thread() >= MPI.THREAD_SERIALIZED
    if not _shared:
        # MPI deletes the attributes of COMM_SELF before anything else in MPI_Finalize.
        MPI.COMM_SELF.Set_attr(MPI.Comm.Create_keyval(delete_fn=lambda *_: _close_shared()), True)
        atexit.register(_end_job)
    _shared.append((comm, context))
    return context


def _close_shared() -> None:
    while _shared:
        _shared.pop()[1].close()


def _end_job() -> None:
    from mpi4py import MPI

    # After an uncaught exception, the other ranks could wait for this one for ever.
    if hasattr(sys, "last_value") and any(context.size > 1 for _, context in _shared):
        sys.stdout.flush()
        MPI.COMM_WORLD.Abort(1)
    _close_shared()
