"""The packets and the screens never drop a true neighbour, on data chosen to strain their bounds."""

import numpy as np
import pytest
from helpers import METRICS
from hypothesis import given, strategies as st
from index_oracle import NORMS, power_of, ranked_within, reduced_distances, workload

from knn_cli.core.arrays import to_points
from knn_cli.core.buffer import Buffer
from knn_cli.core.neighbours import Neighbours
from knn_cli.search.brute import screen_choice as choice
from knn_cli.search.brute.index import build_screened
from knn_cli.search.brute.stages import stages_of
from knn_cli.search.brute.sweep import trial_sweep
from knn_cli.search.index import UNLIMITED
from knn_cli.search.tree.index import build_kd
from knn_cli.search.tree.kd import KdTree, MidpointPartition
from knn_cli.search.tree.nodes import NodeLayout
from knn_cli.search.tree.tree_search import TreeSearch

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
SCREENS = {
    "floats": choice.float_screen,
    "bytes": choice.byte_screen,
    "projected bytes": lambda work: choice.projected_screen(work, min_share=0) or choice.byte_screen(work),
}


def points_and_queries(rng, shape, count, dims, queries):
    rows = SHAPES[shape](rng, (count + queries, dims)).astype(float)
    rows[-3:] = rows[0]
    return rows[:count], rows[count:]


def assert_exact(index, points, queries, k_per_query, metric="euclidean", *, limited=False):
    distances = reduced_distances(points, queries, metric)
    limit = float(np.sort(distances[0])[min(3, len(points) - 1)]) if limited else UNLIMITED
    found = index.search(to_points(queries), Buffer.of(b"i", k_per_query), limit)
    for query, k in enumerate(k_per_query):
        assert found.of(query) == ranked_within(distances[query], limit)[:k]


@given(st.sampled_from(list(SHAPES)), st.sampled_from(METRICS), st.booleans(), st.integers(0, 10**9))
def test_packets_lose_no_neighbour(shape, metric, limited, seed):
    rng = np.random.default_rng(seed)
    count, dims = rng.choice([1, 9, 70, 400, 1500]), rng.choice([1, 2, 3, 5, 8])
    points, queries = points_and_queries(rng, shape, count, dims, 203)
    max_k = min(rng.choice([1, 2, 10, 64]), count)
    k_per_query = rng.integers(rng.choice([1, max_k]), max_k + 1, len(queries)).tolist()
    work = workload(points, queries, int(max_k), metric)
    index = build_kd(work)
    assert index.in_packets
    assert_exact(index, points, queries, k_per_query, metric, limited=limited)


def test_packets_at_their_largest_dimension_and_k():
    rng = np.random.default_rng(1)
    points, queries = rng.normal(size=(6000, 12)), rng.normal(size=(6000, 12))
    work = workload(points, queries, 64)
    index = build_kd(work)
    assert index.in_packets
    assert_exact(index, points, queries[:40], [64] * 40)


def test_a_packet_that_meets_too_many_candidates():
    """One large leaf whose points come ever nearer makes each a candidate, at any width of vector."""
    rng = np.random.default_rng(1)
    points, queries = rng.normal(size=(6000, 12)), 0.01 * rng.normal(size=(40, 12))
    points = points[np.argsort(-np.linalg.norm(points, axis=1))]
    work = workload(points, queries, 64)
    layout = NodeLayout(MidpointPartition(work.points, leaf_size=len(points)), work.pool)
    found = Neighbours(Buffer.repeat(64, 40), work.metric)
    search = TreeSearch(KdTree(layout, work.metric, work.pool), found)
    search.find_nearest(work.queries, Buffer.arange(40), UNLIMITED, in_packets=True)
    assert search.packet_overflows > 0
    for query, distances in enumerate(reduced_distances(points, queries)):
        assert found.of(query) == ranked_within(distances, UNLIMITED)[:64]


@given(st.sampled_from(list(SHAPES)), st.sampled_from(list(SCREENS)), st.booleans(), st.integers(0, 10**9))
def test_euclidean_screens_lose_no_neighbour(shape, screen, limited, seed):
    rng = np.random.default_rng(seed)
    count, dims = rng.choice([9, 100, 300]), rng.choice([1, 7, 33, 64, 127, 130, 260])
    points, queries = points_and_queries(rng, shape, count, dims, 19)
    k_per_query = rng.integers(1, 9, len(queries)).tolist()
    work = workload(points, queries, 8)
    assert_exact(build_screened(work, SCREENS[screen](work)), points, queries, k_per_query, limited=limited)


@pytest.mark.parametrize("screen", ["floats", "bytes"])
@given(st.sampled_from(list(SHAPES)), st.sampled_from(list(SHAPES)), st.booleans(), st.integers(0, 10**9))
def test_screens_lose_no_large_product(screen, shape, query_shape, limited, seed):
    """Half the queries are of another shape than the points, as a product needs no likeness between them."""
    rng = np.random.default_rng(seed)
    count, dims = rng.choice([9, 100, 300]), rng.choice([1, 7, 33, 64, 127, 130, 260])
    points, queries = points_and_queries(rng, shape, count, dims, 19)
    queries[1:9] = points_and_queries(rng, query_shape, 9, dims, 8)[1] * rng.choice([-1, 1], (8, 1))
    queries[9] = 0
    work = workload(points, queries, 8, "dot")
    k_per_query = rng.integers(1, 9, len(queries)).tolist()
    index = build_screened(work, SCREENS[screen](work))
    assert_exact(index, points, queries, k_per_query, "dot", limited=limited)


@pytest.mark.parametrize("screen", ["floats", "bytes"])
@given(st.sampled_from([0, 1, 1e6, 1e15]), st.integers(0, 10**9))
def test_screens_keep_products_that_tie_but_for_rounding(screen, offset, seed):
    """Long points in a plane that the query is normal to, so that nearly all of each product cancels."""
    rng = np.random.default_rng(seed)
    dims = rng.choice([2, 3, 33, 200])
    normal, points = rng.normal(size=dims), rng.normal(size=(150, dims)) + offset * rng.normal(size=dims)
    points -= np.outer(points @ normal / (normal @ normal) + 1e-9 * rng.normal(size=150), normal)
    queries = np.outer([1, -1, 1e-40, 1e40, 3], normal)
    work = workload(points, queries, 8, "dot")
    assert_exact(build_screened(work, SCREENS[screen](work)), points, queries, [1, 1, 2, 3, 8], "dot")


@pytest.mark.parametrize("metric", ["euclidean", "dot"])
@given(st.integers(0, 10**9))
def test_the_byte_screen_keeps_points_whose_rounding_all_goes_one_way(metric, seed):
    """One large coordinate sets a step of 1. The rest lie near a half, which makes each radius large.

    The points' errors then point along the query or against it, and the query's along the points.
    """
    rng = np.random.default_rng(seed)
    dims = rng.choice([4, 17, 100, 300])
    rows = rng.integers(2, size=(205, 1)) * rng.integers(3) + 0.5 + rng.uniform(-1, 1, (205, 1)) * 1e-3
    rows = np.tile(rows, dims)
    rows[:, 0] = 127
    rows[200:, 0] = rng.choice([63, 127])
    points, queries = np.concatenate([np.zeros((300, dims)), rows[:200]]), rows[200:] * rng.choice([1, 1.4])
    points = rng.permutation(points)  # the zeros hold the centre at the origin
    work = workload(points, queries, 8, metric)
    assert_exact(build_screened(work, choice.byte_screen(work)), points, queries, [1, 1, 2, 3, 8], metric)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "dot"])
@given(st.sampled_from(["gaussian", "lattice", "duplicates", "pixels"]), st.booleans(), st.integers(0, 10**9))
def test_guessed_limits_lose_no_neighbour(metric, shape, misleads, seed):
    """To mislead, the first stage gets one query's nearest rows, so that its guess is too low."""
    rng = np.random.default_rng(seed)
    points, queries = points_and_queries(rng, shape, 1400, rng.choice([2, 9]), 7)
    stages = stages_of(Buffer.arange(len(points)), 40)
    assert len(stages) > 1
    if misleads:
        nearest_first = np.argsort(reduced_distances(points, queries[:1], metric)[0], kind="stable")
        points[np.concatenate([rows.view() for _, rows in stages])] = points[nearest_first]
    work = workload(points, queries, 40, metric)
    index = build_screened(work, choice.float_screen(work))
    assert_exact(index, points, queries, [40, 40, 1, 2, 17, 42, 40], metric, limited=rng.random() < 0.2)


def test_a_guess_spares_most_of_the_measuring():
    """Without one, about k ln(n/k) = 640 points would improve each list."""
    work = workload(*points_and_queries(np.random.default_rng(5), "gaussian", 60_000, 16, 64), 100)
    assert 100 <= trial_sweep(choice.float_screen(work), work.queries, 100, UNLIMITED).measured / 64 < 330


@pytest.mark.parametrize("metric", [name for name in NORMS if name != "euclidean"])
@given(st.sampled_from(list(SHAPES)), st.booleans(), st.integers(0, 10**9))
def test_the_float_screen_loses_no_neighbour_under_other_norms(metric, shape, limited, seed):
    rng = np.random.default_rng(seed)
    count, dims = rng.choice([9, 100, 300]), rng.choice([1, 2, 7, 33, 130])
    points, queries = points_and_queries(rng, shape, count, dims, 19)
    # Input whose powers would overflow float64 is refused before any search.
    largest = max(abs(points).max(), abs(queries).max(), 1)
    shrink = 2.0 ** min(900 // power_of(metric) - np.ceil(np.log2(largest)), 0)
    points, queries = points * shrink, queries * shrink
    k_per_query = rng.integers(1, 9, len(queries)).tolist()
    work = workload(points, queries, 8, metric)
    index = build_screened(work, choice.float_screen(work))
    assert_exact(index, points, queries, k_per_query, metric, limited=limited)


@pytest.mark.parametrize("metric", list(NORMS))
@pytest.mark.parametrize("off_centre", ["points", "queries", "both"])
@given(st.integers(0, 10**9))
def test_the_float_screen_keeps_points_that_tie_in_float32(metric, off_centre, seed):
    """Points on a sphere about the queries. Whichever lie far from the screen's centre are rounded most."""
    rng = np.random.default_rng(seed)
    dims = rng.choice([2, 3, 7, 33])
    offsets = rng.normal(size=(120, dims))
    if off_centre == "points":  # a larger group draws the centre close to the queries
        others = np.full((200, dims), 1e-4) * rng.normal(size=dims)
        others[np.arange(200), rng.integers(dims, size=200)] += rng.choice([-1, 1], 200) * rng.uniform(2, 4)
    elif off_centre == "queries":  # a small cap of the sphere, and a box that holds the queries too
        offsets = rng.normal(size=dims) + 1e-2 * offsets
        others = np.full((2, dims), 3) * [[-1], [1]]
    else:  # a larger group draws the centre far away
        others = 300 + rng.normal(size=(200, dims)) * 100
    lengths = reduced_distances(offsets, np.zeros((1, dims)), metric)[0] ** (1 / power_of(metric))
    points = offsets / lengths[:, None] * (1 + 1e-9 * rng.normal(size=(120, 1)))
    queries = 1e-10 * rng.normal(size=(5, dims))
    points = rng.permutation(np.concatenate([points, others]))
    work = workload(points, queries, 8, metric)
    assert_exact(build_screened(work, choice.float_screen(work)), points, queries, [1, 1, 2, 3, 8], metric)


@pytest.mark.parametrize("metric", [name for name in NORMS if power_of(name) <= 10])
def test_a_point_too_far_out_for_float32_passes_the_float_screen(metric):
    """The query's own powers may overflow float32 too, which must not cancel the point's pass."""
    points = np.append(np.random.default_rng(6).normal(size=(40, 1)), [[1e32]], axis=0) * 1e-10
    queries = np.array([[0], [1e10]])
    work = workload(points, queries, 41, metric)
    assert_exact(build_screened(work, choice.float_screen(work)), points, queries, [41, 41], metric)


@pytest.mark.parametrize(
    ("screen", "metric"), [("bytes", "euclidean"), ("projected bytes", "euclidean"), ("bytes", "dot")]
)
@pytest.mark.parametrize(
    ("shape", "dims"), [("black or white", 70_001), ("along a line", 5000), ("pixels", 3000)]
)
def test_integer_sums_do_not_overflow(screen, metric, shape, dims):
    points, queries = points_and_queries(np.random.default_rng(2), shape, 24, dims, 6)
    work = workload(points, queries, 24, metric)
    index = build_screened(work, SCREENS[screen](work))
    assert_exact(index, points, queries, [1, 2, 3, 12, 20, 24], metric)


@pytest.mark.parametrize("screen", list(SCREENS))
def test_screens_rule_out_nearly_all(screen):
    points, queries = points_and_queries(np.random.default_rng(3), "few axes", 5000, 128, 32)
    work = workload(points, queries, 1)
    sweep = trial_sweep(SCREENS[screen](work), work.queries, 1, UNLIMITED)
    assert 32 <= sweep.survivors < 32 * 50


@pytest.mark.parametrize("screen", ["floats", "bytes"])
@pytest.mark.parametrize(("offset", "query_scale"), [(0, 1), (1000, 1e-9)])
def test_screens_rule_out_nearly_all_small_products(screen, offset, query_scale):
    points, queries = points_and_queries(np.random.default_rng(3), "gaussian", 5000, 128, 32)
    work = workload(points + offset, queries * query_scale, 1, "dot")
    assert 32 <= trial_sweep(SCREENS[screen](work), work.queries, 1, UNLIMITED).survivors < 32 * 50


def test_the_screen_suits_the_data():
    rng = np.random.default_rng(4)

    def chosen(shape):
        screen = choice.cheapest_screen(workload(*points_and_queries(rng, shape, 40_000, 128, 4000), 5))
        return type(screen).__name__, screen.byte_points is not None

    assert chosen("gaussian") == ("ByteScreen", False)
    assert chosen("few axes") == ("ByteScreen", True)
    assert chosen("far clusters") == ("FloatScreen", False)
