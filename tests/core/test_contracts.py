"""What Python can call in the kernels refuses a wrong index or element type, and threads behave."""

import os
import time

import pytest

from knn_cli.core.buffer import Buffer
from knn_cli.core.errors import KnnError, UsageError
from knn_cli.core.metrics import p_norms
from knn_cli.core.metrics.metric import LP, Metric
from knn_cli.core.metrics.p_norms import Euclidean
from knn_cli.core.neighbours import Neighbours
from knn_cli.core.points import Points
from knn_cli.core.pool import Pool, once
from knn_cli.core.strings import Strings
from knn_cli.formats.scan.chunk import Chunk
from knn_cli.formats.table.options import TableOptions
from knn_cli.search.brute.plain_scan import PlainScan
from knn_cli.solve.settings import Settings

POINTS = Points(Buffer.of(b"d", [1, 2, 3, 4]), 2)


def two_empty_lists():
    return Neighbours(Buffer.repeat(1, 2), Euclidean())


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
        lambda: two_empty_lists().of(2),
        lambda: Chunk().scan(b"", b"1 2", 3, last=True).token(2),
        lambda: Chunk().scan(b"", b"1 2", 4, last=True),
    ],
)
def test_out_of_bounds_is_refused(call):
    with pytest.raises(IndexError):
        call()


def test_rows_within_bounds_are_returned():
    assert POINTS.take(Buffer.of(b"i", [1, 0])).row(0) == POINTS.part(1, 2).row(0) == (3, 4)


@pytest.mark.parametrize("code", [b"B", b"l", b"f", b"d"])
@pytest.mark.parametrize(
    "call",
    [
        pytest.param(lambda wrong: wrong.total(0, 1), id="total"),
        pytest.param(lambda wrong: wrong.largest(), id="largest"),
        pytest.param(lambda wrong: wrong.indices_of(0), id="indices_of"),
        pytest.param(lambda wrong: wrong.capped(1), id="capped"),
        pytest.param(lambda wrong: Buffer.arange(3).take(wrong), id="Buffer.take"),
        pytest.param(lambda wrong: POINTS.take(wrong), id="Points.take"),
        pytest.param(lambda wrong: Strings.of([b"a"]).take(wrong), id="Strings.take"),
        pytest.param(lambda wrong: Neighbours(wrong, Euclidean()), id="Neighbours"),
        pytest.param(
            lambda wrong: two_empty_lists().overwrite_lists(wrong, two_empty_lists()), id="overwrite"
        ),
    ],
)
def test_what_needs_int32_refuses_other_types(call, code):
    call(Buffer.zeros(b"i", 2))
    with pytest.raises(TypeError, match="expected a buffer of int32"):
        call(Buffer.zeros(code, 2))


@pytest.mark.parametrize("code", [b"B", b"i", b"l", b"f"])
def test_points_must_be_float64(code):
    with pytest.raises(TypeError, match="points are float64"):
        Points(Buffer.zeros(code, 2), 2)


@pytest.mark.parametrize(("text_code", "edge_code"), [(b"i", b"l"), (b"B", b"i"), (b"B", b"d")])
def test_strings_must_be_bytes_with_int64_offsets(text_code, edge_code):
    with pytest.raises(TypeError, match="strings are a buffer of bytes"):
        Strings(Buffer.zeros(text_code, 2), Buffer.zeros(edge_code, 2))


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


def test_once_makes_its_value_on_first_use_and_only_once_among_threads():
    calls = []

    def make():
        calls.append("made")
        time.sleep(0.05)  # so that the other threads ask meanwhile
        return object()

    value = once(make)
    assert calls == []
    with Pool(4) as pool:
        assert set(pool.map(value, [()] * 8)) == {value()}
    assert calls == ["made"]


def test_once_tries_again_after_a_failure_and_keeps_even_none():
    outcomes = iter([ValueError("the first call fails"), None, "never asked for"])

    def make():
        if isinstance(outcome := next(outcomes), Exception):
            raise outcome
        return outcome

    value = once(make)
    with pytest.raises(ValueError, match="the first call fails"):
        value()
    assert (value(), value()) == (None, None)


def test_options_give_their_own_command_line_again():
    options = TableOptions(header=False, ignore=("a", "b"), skip=2)
    assert options.command_line() == ["--no-header", "--ignore", "a", "--ignore", "b", "--skip", "2"]


def test_a_metric_whose_distance_no_kernel_would_call_is_refused(monkeypatch):
    class Doubled(Euclidean):
        def distance(self, reduced):
            return 2 * reduced

    monkeypatch.setattr(p_norms, "Euclidean", Doubled)
    with pytest.raises(TypeError, match="no kernel would call"):
        Settings()


def test_a_distance_that_is_no_number_stops_the_plain_scan():
    with pytest.raises(KnnError, match="not a number"):
        PlainScan(POINTS, Metric()).search(POINTS, Buffer.repeat(1, 2), float("inf"))
