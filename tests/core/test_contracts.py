"""What Python can call in the kernels refuses what lies outside its arrays."""

import os

import pytest

from knn_cli.core.buffer import Buffer
from knn_cli.core.errors import UsageError
from knn_cli.core.metrics.metric import LP, Metric
from knn_cli.core.metrics.p_norms import Euclidean
from knn_cli.core.neighbours import Neighbours
from knn_cli.core.points import Points
from knn_cli.core.pool import Pool
from knn_cli.formats.scan.chunk import Chunk
from knn_cli.solve.settings import Settings

POINTS = Points(Buffer.of(b"d", [1, 2, 3, 4]), 2)


@pytest.mark.parametrize(
    "call",
    [
        lambda: POINTS.row(2),
        lambda: POINTS.row(-1),
        lambda: POINTS.part(1, 3),
        lambda: POINTS.part(2, 1),
        lambda: POINTS.take(Buffer.of(b"i", [0, 2])),
        lambda: POINTS.take(Buffer.of(b"i", [-1])),
        lambda: Buffer.arange(3).total(0, 4),
        lambda: Neighbours(Buffer.repeat(1, 2), Euclidean()).of(2),
        lambda: Chunk().scan(b"", b"1 2", 3, True).token(2),
        lambda: Chunk().scan(b"", b"1 2", 4, True),
    ],
)
def test_out_of_bounds_is_refused(call):
    with pytest.raises(IndexError):
        call()


def test_within_bounds_is_not():
    assert POINTS.take(Buffer.of(b"i", [1, 0])).row(0) == POINTS.part(1, 2).row(0) == (3, 4)


def test_an_unknown_metric_or_power_is_an_error():
    with pytest.raises(UsageError, match="--metric must be one of euclidean"):
        Settings(metric="hamming")
    with pytest.raises(ValueError, match="cannot have the power"):
        Metric(LP, 99)


def test_a_closed_pool_leaves_no_thread():
    before = set(os.listdir("/proc/self/task"))
    with Pool(4) as pool:
        assert pool.map(abs, [(-number,) for number in range(50)]) == list(range(50))
        started = set(os.listdir("/proc/self/task")) - before
    assert len(started) >= 1
    for _ in range(10**6):  # a thread lingers for a moment after its last line
        if not started & set(os.listdir("/proc/self/task")):
            return
    raise AssertionError(started)
