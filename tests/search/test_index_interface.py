"""Each exact index, driven directly under every norm: the plain scan, both trees and the screened sweep."""

import numpy as np
import pytest
from hypothesis import given, strategies as st
from index_oracle import NORMS, ranked_within, reduced_distances, workload

from knn_cli.core.buffer import Buffer
from knn_cli.search.brute.index import BruteIndex, build_screened
from knn_cli.search.brute.plain_scan import PlainScan
from knn_cli.search.index import UNLIMITED
from knn_cli.search.planner import build_index
from knn_cli.search.tree.index import TreeIndex, build_ball, build_kd

BUILDERS = {
    "plain scan": lambda work: PlainScan(work.points, work.metric),
    "kd": build_kd,
    "ball": build_ball,
    "screened": build_screened,
}
SHAPES = {
    "gaussian": lambda rng, size: rng.normal(size=size),
    "integer ties": lambda rng, size: rng.integers(-1, 2, size) * 1.0,
    "fractional ties": lambda rng, size: rng.integers(4, size=size) / 3,
    "all equal": lambda rng, size: np.full(size, 0.7),
}
QUERY_COUNT = 7

every_index = pytest.mark.parametrize("builder", list(BUILDERS))
every_norm = pytest.mark.parametrize("metric", list(NORMS))
seeded_shapes = given(st.sampled_from(list(SHAPES)), st.integers(0, 10**9))


def points_and_queries(rng, shape):
    """The counts lie around the block of 32 points. One query is itself a point."""
    count, dims = rng.choice([1, 2, 31, 32, 33, 64, 65, 150]), rng.choice([1, 2, 3, 17])
    rows = SHAPES[shape](rng, (count + QUERY_COUNT, dims))
    rows[-1] = rows[count - 1]
    return rows[:count], rows[count:]


def some_limit(rng, distances):
    """No limit, zero, exactly some point's distance, or the float just below that."""
    distance = rng.choice(distances)
    return float(rng.choice([UNLIMITED, 0, distance, distance, np.nextafter(distance, 0)]))


@every_index
@every_norm
@seeded_shapes
def test_search_finds_the_k_smallest_pairs_within_the_limit(builder, metric, shape, seed):
    rng = np.random.default_rng(seed)
    points, queries = points_and_queries(rng, shape)
    k_per_query = np.minimum(rng.choice([1, 2, 5, 33, len(points)], QUERY_COUNT), len(points)).tolist()
    work = workload(points, queries, max(k_per_query), metric)
    distances = reduced_distances(points, queries, metric)
    limit = some_limit(rng, distances[0])
    found = BUILDERS[builder](work).search(work.queries, Buffer.of(b"i", k_per_query), limit)
    for query, k in enumerate(k_per_query):
        assert found.of(query) == ranked_within(distances[query], limit)[:k]


@every_index
@every_norm
@seeded_shapes
def test_radius_search_finds_every_point_or_reports_overflow(builder, metric, shape, seed):
    rng = np.random.default_rng(seed)
    points, queries = points_and_queries(rng, shape)
    work = workload(points, queries, 1, metric)
    distances = reduced_distances(points, queries, metric)
    limits = [some_limit(rng, own) for own in distances]
    expected = [ranked_within(own, limit) for own, limit in zip(distances, limits, strict=True)]
    # The first query just overflows, or just fits; or else all of them fit.
    capacity = int(rng.choice([max(len(expected[0]), 1), len(expected[0]) + 1, len(points) + 1]))
    found = BUILDERS[builder](work).radius_search(work.queries, Buffer.of(b"d", limits), capacity)
    for query, pairs in enumerate(expected):
        if len(pairs) >= capacity:
            assert found.counts.view()[query] == -1
        else:
            assert found.counts.view()[query] == len(pairs)
            assert sorted(found.of(query)) == pairs


@pytest.mark.parametrize(
    ("name", "kind"), [("auto", PlainScan), ("kd", TreeIndex), ("ball", TreeIndex), ("brute", BruteIndex)]
)
def test_only_auto_turns_to_the_plain_scan_on_a_tiny_input(name, kind):
    """Tests of the trees and the screens on tiny inputs rely on this, and so must name their index."""
    points, queries = points_and_queries(np.random.default_rng(0), "gaussian")
    assert type(build_index(name, workload(points, queries, 1))) is kind
