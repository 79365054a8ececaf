"""Ctrl-C, progress, threads and forks."""

import _thread
import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pytest

import barge

ENDLESS = 2**62


@pytest.fixture(scope="module")
def pairs():
    """Enough for a team of threads."""
    return np.random.default_rng(1).integers(0, 50_000, (400_000, 2))


def press_ctrl_c(*_):
    os.kill(os.getpid(), signal.SIGINT)


@pytest.mark.parametrize("interrupt", [press_ctrl_c, _thread.interrupt_main])
@pytest.mark.parametrize("algorithm", [barge.pagerank, barge.cdlp])
def test_ctrl_c_leaves_the_graph_usable(algorithm, interrupt):
    graph = barge.Graph([(1, 2), (2, 1), (3, 4)])  # the labels swap for ever
    before = algorithm(graph).to_dict()
    threading.Timer(0.05, interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        algorithm(graph, iterations=ENDLESS)
    assert algorithm(graph).to_dict() == before


def test_ctrl_c_stops_an_endless_stream():
    batch = pa.record_batch({"source": [1], "target": [2]})
    is_released = threading.Event()

    def batches():
        try:
            press_ctrl_c()
            while True:
                yield batch
        finally:
            is_released.set()

    with pytest.raises(KeyboardInterrupt):
        barge.Graph(pa.RecordBatchReader.from_batches(batch.schema, batches()))
    assert is_released.wait(60)


def test_ctrl_c_stops_the_wait_for_a_silent_pipe():
    reading, writing = os.pipe()
    with pytest.raises(KeyboardInterrupt):
        barge.read(f"/dev/fd/{reading}", progress=press_ctrl_c)
    assert barge.pagerank([(1, 2), (2, 1)]).scores.tolist() == [0.5, 0.5]
    os.close(writing)
    os.close(reading)


def test_progress(capsys, monkeypatch):
    reports = []

    def note(phase, fraction):
        reports.append((phase, fraction))
        if phase == "solving":
            raise StopIteration

    with pytest.raises(StopIteration):
        barge.pagerank([(1, 2)], iterations=ENDLESS, progress=note)
    assert 0 <= reports[-1][1] <= 1

    monkeypatch.setattr(barge._progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(barge._progress.Display, "clear", lambda _: None)
    threading.Timer(0.5, press_ctrl_c).start()
    with pytest.raises(KeyboardInterrupt):
        barge.pagerank([(1, 2)], iterations=ENDLESS, progress=True)
    assert "barge: solving 0%" in capsys.readouterr().err


def test_threads_share_a_graph(pairs):
    def solve(graph, number):
        algorithm = (barge.pagerank, barge.wcc, barge.lcc, lambda graph: barge.bfs(graph, 7))[number % 4]
        return algorithm(graph).scores

    expected = [solve(barge.Graph(pairs), number) for number in range(4)]
    graph = barge.Graph(pairs)
    with ThreadPoolExecutor(4) as pool:
        futures = [pool.submit(solve, graph, number) for number in range(8)]
        assert solve(graph, 0) == pytest.approx(expected[0], abs=1e-10)
        for number, future in enumerate(futures):
            np.testing.assert_allclose(future.result(), expected[number % 4], atol=1e-10)


inherited = {}


def rank_in_child(name):
    return barge.pagerank(inherited[name]).top(1)[0][0]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_forked_children(pairs):
    inherited.update(pairs=pairs, graph=barge.Graph(pairs, threads=2), busy=barge.Graph(pairs))
    best = rank_in_child("graph")

    def keep_busy():
        with pytest.raises(KeyboardInterrupt):
            barge.pagerank(inherited["busy"], iterations=ENDLESS)

    busy = inherited["busy"]._context
    thread = threading.Thread(target=keep_busy, daemon=True)
    thread.start()
    while busy.native.progress(busy.handle)[0] != "solving":
        time.sleep(0.001)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        busy.native.cancel(busy.handle)
        assert pool.map_async(rank_in_child, ["graph", "pairs"] * 2).get(60) == [best] * 4
        with pytest.raises(RuntimeError, match="another thread"):
            pool.apply_async(rank_in_child, ["busy"]).get(60)
    thread.join()
