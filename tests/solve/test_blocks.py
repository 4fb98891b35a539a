"""A base that is searched in blocks gives the bytes that it gives in memory, whatever the size of a block."""

import io

import numpy as np
import pytest
from helpers import POOLS
from hypothesis import given, strategies as st

from knn_cli.core.arrays import to_points
from knn_cli.core.block_reader import BlockReader
from knn_cli.core.dataset import Dataset, Problem
from knn_cli.core.errors import KnnError
from knn_cli.core.observer import Observer
from knn_cli.core.stored_vectors import HeldVectors
from knn_cli.solve.output_options import OutputOptions
from knn_cli.solve.settings import NearestRowsSettings
from knn_cli.solve.streaming import AnswerStream


def late(rows, rng, value):
    """The rows with that value in one cell near the end of the base, which is their first three quarters."""
    rows = rows.astype(float)
    rows[len(rows) * 3 // 4 - 1, rng.integers(rows.shape[1])] = value
    return rows


KINDS = {
    "bytes": lambda rng, size: rng.integers(1, 256, size).astype("u1"),
    "few bytes": lambda rng, size: rng.integers(1, 4, size).astype("u1"),
    "int8": lambda rng, size: rng.choice([-128, -3, -1, 2, 127], size).astype("i1"),
    "int16": lambda rng, size: rng.choice([-30000, 1, 2, 30000], size).astype("i2"),
    "int64": lambda rng, size: rng.integers(1, 5, size) + 10**15,
    "large integers": lambda rng, size: rng.integers(1, 4, size) + 10**9 * rng.integers(2, size=size),
    "float16": lambda rng, size: rng.normal(size=size).astype("f2"),
    "float32": lambda rng, size: rng.normal(size=size).astype("f4"),
    "float64": lambda rng, size: rng.normal(size=size),
    "integers in float32": lambda rng, size: rng.integers(1, 9, size).astype("f4"),
    "duplicates": lambda rng, size: rng.normal(size=size).astype("f4")[rng.integers(5, size=size[0])],
    "multiples": lambda rng, size: (
        rng.normal(size=size)[rng.integers(3, size=size[0])] * rng.uniform(1, 9, (size[0], 1))
    ),
    "thirds": lambda rng, size: rng.integers(1, 7, size) / 3,
    "tenths": lambda rng, size: rng.integers(1, 7, size) / 10,
    "far tenths": lambda rng, size: (rng.integers(1, 30, size) + 10**15) / 10,
    "nearly tied": lambda rng, size: rng.integers(1, 4, size) + 1e-15 * rng.integers(40, size=size),
    "ever nearer": lambda rng, size: rng.normal(size=size) + np.linspace(50, 0, size[0])[:, None],
    "a late tenth": lambda rng, size: late(rng.integers(1, 5, size), rng, 0.1),
    "a late hundredth": lambda rng, size: late(rng.integers(1, 7, size) / 10, rng, 0.01),
    "a late third": lambda rng, size: late(rng.integers(1, 7, size) / 10, rng, 1 / 3),
    "a late outlier": lambda rng, size: late(rng.integers(1, 7, size) / 10, rng, 1e9),
    "a late large integer": lambda rng, size: late(rng.integers(1, 5, size), rng, 1e12),
    "tiny": lambda rng, size: rng.choice([1, 2, 1e-80, 2e-80], size),
}
METRICS = [
    {"metric": "euclidean"},
    {"metric": "manhattan"},
    {"metric": "chebyshev"},
    {"metric": "minkowski", "power": 4},
    {"metric": "cosine"},
    {"metric": "dot"},
]


class Counted(HeldVectors):
    """Vectors that count the passes over them, and that as a stream allow only one."""

    def __init__(self, matrix, *, is_stream):
        super().__init__("base", matrix)
        self.is_rereadable, self.passes = not is_stream, 0

    def raw_blocks(self, rows):
        self.passes += 1
        return super().raw_blocks(rows)


class Recorder(Observer):
    def __init__(self):
        self.notes, self.searched = [], []

    def note(self, text):
        self.notes.append(text)

    def progress(self, activity, done, total=None):
        if activity == "rows searched":
            self.searched.append((done, total))


def answers(base, queries, block_rows=None, *, as_json=False, threads=1, observer=None, **options):
    """The output and the notes, or the error. `base` is a matrix, or with `block_rows` stored vectors."""
    if block_rows:
        reader = BlockReader(base, block_rows)
        reference = Dataset(reader.points.sample(1), is_table=True, blocks=reader)
    else:
        reference = Dataset(to_points(base), is_table=True)
    printed, observer = io.BytesIO(), observer or Recorder()
    settings = NearestRowsSettings(block_rows=block_rows, **options)
    stream = AnswerStream(settings, OutputOptions(as_json=as_json), POOLS[threads], printed, observer)
    try:
        stream.solve([Problem(reference, Dataset(to_points(queries), is_table=True))])
    except KnnError as error:
        return str(error)
    return printed.getvalue().decode(), observer.notes


def random_options(rng, rows):
    options = {**rng.choice(METRICS), "as_json": rng.random() < 0.4, "ties": rng.choice(["first", "all"])}
    options["k"] = int(rng.choice([1, 2, 5, 20, 1000]))
    if options["metric"] != "dot":
        options["index"] = rng.choice(["auto", "auto", "brute", "kd", "ball"])
        if rng.random() < 0.3:
            spread = float(np.ptp(rows[:9].astype(float))) if options["metric"] != "cosine" else 0.2
            options["radius"] = round(float(rng.choice([0, 0.5, 1, 2])) * spread, 6)
            options["k"] = options["k"] if rng.random() < 0.5 else None
    return options


@pytest.mark.parametrize("kind", KINDS)
@given(st.integers(0, 10**9))
def test_blocks_of_any_size_give_what_memory_gives(kind, seed):
    rng = np.random.default_rng(seed)
    count, dims = rng.choice([8, 40, 160]), rng.choice([1, 2, 3, 9])
    rows = KINDS[kind](rng, (count, dims))
    base, queries = rows[: count * 3 // 4], rows[count * 3 // 4 - 1 - ("late" not in kind) :][1:12]
    options = random_options(rng, rows)
    stored, block_rows = Counted(base, is_stream=rng.random() < 0.5), int(rng.choice([3, 7, 50, 500]))
    assert answers(stored, queries, block_rows, **options) == answers(base, queries, **options), options


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "dot"])
@pytest.mark.parametrize("kind", ["bytes", "few bytes", "float32", "duplicates", "ever nearer"])
def test_blocks_that_are_large_enough_for_bytes_guesses_and_threads(kind, metric):
    rows = KINDS[kind](np.random.default_rng(5), (30_500, 64))
    base, queries, options = rows[:30_000], rows[30_000:], {"metric": metric, "k": 30, "threads": 2}
    assert answers(Counted(base, is_stream=True), queries, 11_000, **options) == answers(
        base, queries, **options
    )


def test_places_on_the_earth():
    rows = np.random.default_rng(1).integers(-6, 7, (300, 2)) * 15.0
    for options in ({"k": 5}, {"k": 5, "ties": "all", "as_json": True}, {"radius": 2000}):
        expected = answers(rows[:280], rows[280:], metric="haversine", **options)
        stored = Counted(rows[:280], is_stream=True)
        assert answers(stored, rows[280:], 33, metric="haversine", **options) == expected


def test_a_radius_that_holds_more_rows_than_a_first_search_asks_for():
    rows = np.random.default_rng(2).normal(size=(3005, 3))
    expected = answers(rows[:3000], rows[3000:], radius=2.5)
    assert expected[0].count("\n") > 5000
    assert answers(Counted(rows[:3000], is_stream=True), rows[3000:], 1000, radius=2.5) == expected


@pytest.mark.parametrize(
    ("kind", "options", "passes"),
    [
        ("float32", {"metric": "cosine", "as_json": True}, 1),
        ("duplicates", {"metric": "cosine", "as_json": True}, 1),
        ("multiples", {"metric": "cosine", "ties": "all"}, 1),
        ("integers in float32", {"as_json": True}, 1),
        ("a late tenth", {}, 2),
        ("nearly tied", {"as_json": True}, 3),
    ],
)
def test_the_base_is_read_again_only_for_a_reason(kind, options, passes):
    rows = KINDS[kind](np.random.default_rng(3), (400, 6))
    stored = Counted(rows[:300], is_stream=False)
    answers(stored, rows[300:], 64, k=3, **options)
    assert stored.passes == passes


@pytest.mark.parametrize(
    ("kind", "metric"), [("bytes", "euclidean"), ("float32", "dot"), ("tenths", "cosine")]
)
def test_a_stream_is_not_copied_if_its_start_settles_the_arithmetic(kind, metric, monkeypatch):
    monkeypatch.delattr("tempfile.TemporaryFile")
    rows = KINDS[kind](np.random.default_rng(3), (400, 6))
    expected = answers(rows[:300], rows[300:], k=3, metric=metric)
    assert answers(Counted(rows[:300], is_stream=True), rows[300:], 64, k=3, metric=metric) == expected


def test_progress_rises_to_the_last_row():
    rows, observer = np.random.default_rng(4).normal(size=(1000, 4)), Recorder()
    answers(Counted(rows, is_stream=True), rows[:9], 300, k=2, observer=observer)
    assert observer.searched == [(300, 1000), (600, 1000), (900, 1000), (1000, 1000)]


def test_a_row_that_the_metric_refuses_is_named_in_any_block():
    rows = np.ones((100, 3), "f4")
    rows[77] = 0
    error = answers(Counted(rows, is_stream=True), rows[:2], 10, k=1, metric="cosine")
    assert error.startswith("point 78: all its numbers are zero")
