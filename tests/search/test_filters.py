"""The packets and the screens never drop a true neighbour, on data chosen to strain their bounds."""

import numpy as np
import pytest
from helpers import METRICS, POOLS
from hypothesis import given, strategies as st

from knn_cli.core.arrays import to_points
from knn_cli.core.buffer import Buffer
from knn_cli.search.brute import screen_choice as choice
from knn_cli.search.brute.index import build_screened
from knn_cli.search.brute.sweep import trial_sweep
from knn_cli.search.index import UNLIMITED, Workload
from knn_cli.search.options import SearchOptions
from knn_cli.search.tree.index import build_kd

SHAPES = {
    "gaussian": lambda rng, size: rng.normal(size=size),
    "offset": lambda rng, size: rng.normal(size=size) + 1e12,
    "tiny": lambda rng, size: rng.normal(size=size) * 1e-90,
    "huge": lambda rng, size: rng.normal(size=size) * 1e90,
    "float32's edge": lambda rng, size: rng.normal(size=size) * rng.choice([1e-23, 1e-19, 1e15, 1e19, 1e38]),
    "outliers": lambda rng, size: (
        rng.normal(size=size) * rng.choice([1] * 20 + [1e4, 1e20, 1e60], (size[0], 1))
    ),
    "spikes": lambda rng, size: rng.standard_cauchy(size),
    "far clusters": lambda rng, size: rng.normal(size=size) + 1e7 * rng.integers(3, size=(size[0], 1)),
    "lattice": lambda rng, size: rng.integers(3, size=size),
    "near lattice": lambda rng, size: rng.integers(3, size=size) + 1e-7 * rng.normal(size=size),
    "duplicates": lambda rng, size: rng.normal(size=size)[rng.integers(9, size=size[0])],
    "pixels": lambda rng, size: rng.integers(256, size=size),
    "black or white": lambda rng, size: (
        255 * (rng.random(size) < rng.choice([0, 0.01, 0.99, 1], (size[0], 1)))
    ),
    "along a line": lambda rng, size: rng.normal(size=(size[0], 1)) * rng.choice([-1, 1], size[1]),
    "few axes": lambda rng, size: rng.normal(size=(size[0], 5)) @ rng.normal(size=(5, size[1])),
}
FOLDS = {
    "euclidean": lambda gaps: np.add.accumulate(gaps**2, 1)[:, -1],
    "manhattan": lambda gaps: np.add.accumulate(abs(gaps), 1)[:, -1],
    "chebyshev": lambda gaps: abs(gaps).max(1),
}
SCREENS = {
    "floats": choice.float_screen,
    "bytes": choice.byte_screen,
    "axes": lambda work: choice.axes_screen(work, least_share=0) or choice.byte_screen(work),
}


def workload(points, queries, k, metric="euclidean"):
    settings = SearchOptions(metric=metric)
    work = Workload(to_points(points), to_points(queries), k, settings.build_metric(), settings, POOLS[1])
    work.is_integer = all(
        (part == part.round()).all() and abs(part).max() < 1000 for part in (points, queries)
    )
    return work


def split(rng, shape, count, dims, queries):
    rows = SHAPES[shape](rng, (count + queries, dims)).astype(float)
    rows[-3:] = rows[0]
    return rows[:count], rows[count:]


def assert_exact(index, work, points, queries, wanted, metric, limited):
    distances = [FOLDS[metric](points - query) for query in queries]
    limit = float(np.sort(distances[0])[min(3, len(points) - 1)]) if limited else UNLIMITED
    found = index.search(work.queries, Buffer.of(b"i", wanted), limit)
    for number, all_distances in enumerate(distances):
        rows = np.argsort(all_distances, kind="stable")[: wanted[number]]
        assert found.of(number) == [(all_distances[row], row) for row in rows if all_distances[row] <= limit]


@given(st.sampled_from(list(SHAPES)), st.sampled_from(METRICS), st.booleans(), st.integers(0, 10**9))
def test_packets(shape, metric, limited, seed):
    rng = np.random.default_rng(seed)
    count, dims = rng.choice([1, 9, 70, 400, 1500]), rng.choice([1, 2, 3, 5, 8])
    points, queries = split(rng, shape, count, dims, 203)
    most = min(rng.choice([1, 2, 10, 64]), count)
    wanted = rng.integers(rng.choice([1, most]), most + 1, len(queries)).tolist()
    work = workload(points, queries, int(most), metric)
    index = build_kd(work)
    assert index.in_packets
    assert_exact(index, work, points, queries, wanted, metric, limited)


def test_a_packet_that_meets_too_many_candidates():
    rng = np.random.default_rng(1)
    points, queries = rng.normal(size=(6000, 12)), rng.normal(size=(6000, 12))
    work = workload(points, queries, 64)
    index = build_kd(work)
    assert index.in_packets
    assert_exact(
        index,
        work.replace(queries=to_points(queries[:40])),
        points,
        queries[:40],
        [64] * 40,
        "euclidean",
        False,
    )


@given(st.sampled_from(list(SHAPES)), st.sampled_from(list(SCREENS)), st.booleans(), st.integers(0, 10**9))
def test_screens(shape, screen, limited, seed):
    rng = np.random.default_rng(seed)
    count, dims = rng.choice([9, 100, 300]), rng.choice([1, 7, 33, 64, 127, 130, 260])
    points, queries = split(rng, shape, count, dims, 19)
    wanted = rng.integers(1, 9, len(queries)).tolist()
    work = workload(points, queries, 8)
    assert_exact(
        build_screened(work, SCREENS[screen](work)), work, points, queries, wanted, "euclidean", limited
    )


@pytest.mark.parametrize("screen", ["bytes", "axes"])
@pytest.mark.parametrize(
    ("shape", "dims"), [("black or white", 70_001), ("along a line", 5000), ("pixels", 3000)]
)
def test_integer_sums_do_not_overflow(screen, shape, dims):
    points, queries = split(np.random.default_rng(2), shape, 24, dims, 6)
    work = workload(points, queries, 24)
    index = build_screened(work, SCREENS[screen](work))
    assert_exact(index, work, points, queries, [1, 2, 3, 12, 20, 24], "euclidean", False)


@pytest.mark.parametrize("screen", list(SCREENS))
def test_screens_rule_out_nearly_all(screen):
    points, queries = split(np.random.default_rng(3), "few axes", 5000, 128, 32)
    work = workload(points, queries, 1)
    sweep = trial_sweep(SCREENS[screen](work), work.queries, 1, UNLIMITED)
    assert 32 <= max(sweep.tested, sweep.measured) < 32 * 50


def test_the_screen_suits_the_data():
    rng = np.random.default_rng(4)

    def chosen(shape):
        screen = choice.cheapest_screen(workload(*split(rng, shape, 40_000, 128, 4000), 5))
        return type(screen).__name__, screen.second is not None

    assert chosen("gaussian") == ("ByteScreen", False)
    assert chosen("few axes") == ("ByteScreen", True)
    assert chosen("far clusters") == ("FloatScreen", False)
