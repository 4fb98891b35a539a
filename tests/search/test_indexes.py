"""Every exact index against the oracle.

On tiny inputs `auto` is the plain scan, so a test reaches the trees and the screens only by naming them.
"""

import itertools
import os
import random
from contextlib import contextmanager

import numpy as np
import oracle
import pytest
from helpers import (
    EXACT_INDEXES,
    METRICS,
    closest_input,
    knn,
    lines,
    output,
    solve,
    solver_of,
    training_input,
)
from hypothesis import given, strategies as st
from index_oracle import reduced_distances, workload

from knn_cli._cpu import instruction_sets
from knn_cli.core.arrays import as_array
from knn_cli.core.buffer import Buffer
from knn_cli.search.brute.index import BruteIndex
from knn_cli.search.brute.plain_scan import PlainScan
from knn_cli.search.index import UNLIMITED
from knn_cli.search.tree.index import TreeIndex, build_ball, build_kd
from knn_cli.solve import tiny_cases

VARIANTS = [*({"index": index} for index in EXACT_INDEXES), {"split": "cycle"}, {"split": "variance"}]


@contextmanager
def results_of(*functions):
    """Collects what those functions return. Each is an (owner, name) pair."""
    results = []

    def recording(function):
        def call(*arguments, **keywords):
            result = function(*arguments, **keywords)
            results.append(result)
            return result

        return call

    with pytest.MonkeyPatch.context() as patch:
        for owner, name in functions:
            patch.setattr(owner, name, recording(getattr(owner, name)))
        yield results


@st.composite
def grids(draw, values=None):
    """Points and queries on a tiny grid, where ties abound; often more than a leaf holds."""
    rng = random.Random(draw(st.integers(0, 10**9)))
    values = values or range(-draw(st.integers(0, 4)), 3)
    dims, count = rng.randint(1, 4), rng.choice([1, 2, 5, 33, 70, 400])
    points, queries = (
        [[rng.choice(values) for _ in range(dims)] for _ in range(size)] for size in (count, 6)
    )
    return points, queries, [rng.choice([1, 2, 3, 10, 40, 100, count]) for _ in queries]


@given(grids(), st.sampled_from(METRICS), st.sampled_from([None, None, 0.0, 1.0, 3.0]))
def test_tiny_grids(grid, metric, radius):
    expected = oracle.closest(*grid, metric=metric, radius=radius)
    for variant in VARIANTS:
        assert solve(closest_input(*grid), metric=metric, radius=radius, **variant) == expected


@given(st.lists(grids(), min_size=2, max_size=6), st.sampled_from(METRICS))
def test_runs_of_small_cases(cases, metric):
    cases = [
        (points, queries, [min(count, len(points)) for count in counts]) for points, queries, counts in cases
    ]
    answers = [oracle.closest(*case, metric=metric) for case in cases]
    with results_of((tiny_cases, "answer_tiny_cases")) as short_cuts:
        assert solve("".join(closest_input(*case) for case in cases), metric=metric) == "".join(answers)
    # Only the grids of 400 points are too large for the short cut.
    tiny = [answer for answer, (points, _, _) in zip(answers, cases, strict=True) if len(points) < 400]
    assert b"".join(short_cuts).decode() == "".join(tiny)


@given(grids([0, 1, 2, 86_400_000]), st.sampled_from(METRICS), st.sampled_from([None, 2.0**53 - 2**26]))
def test_queries_far_beyond_the_points(grid, metric, radius):
    points, queries, counts = grid
    queries = [[query[0] + 2**53 - 86_400_000, *query[1:]] for query in queries]
    expected = oracle.closest(points, queries, counts, metric=metric, radius=radius)
    for index in EXACT_INDEXES:
        assert (
            solve(closest_input(points, queries, counts), metric=metric, radius=radius, index=index)
            == expected
        )


HUGE = [0, 1, -1, 2, 10**8, 10**8 + 1, -(10**8), 2**32, 10**15, 10**15 - 1, -(10**15), 3 - 10**15]


@given(grids(HUGE), st.sampled_from(METRICS), st.sampled_from([None, None, 1e8, 1e15]))
def test_large_integers_rank_exactly(grid, metric, radius):
    expected = oracle.closest(*grid, metric=metric, radius=radius)
    for index in EXACT_INDEXES:
        assert solve(closest_input(*grid), metric=metric, radius=radius, index=index) == expected


DECIMALS = [
    [0.1, 0.2, 0.3, -0.7, 1e-9, 1000000.1, 1e100, 1e-100],
    [0.1, 0.2, 0.3, 0.4, -0.7, 1.25, 3],
    [1700000000.1, 1700000000.2, 1700000000.3, 1700000000.001],
    [0.001, 0.002, 0.003, 47453.132, 94906.266],  # where distances pass 2^53 units
    [0.1, 0.2, 0.30000000000000004],
]


@given(
    st.sampled_from(DECIMALS[1:]).flatmap(grids),
    st.sampled_from(METRICS),
    st.sampled_from([None, 0.1, 0.3, 0.5]),
)
def test_short_decimals_rank_as_fractions(grid, metric, radius):
    expected = oracle.closest(*grid, metric=metric, radius=radius)
    for index in EXACT_INDEXES:
        assert solve(closest_input(*grid), metric=metric, radius=radius, index=index) == expected


@pytest.mark.parametrize(
    ("arguments", "text", "answer"),
    [
        ("", "2 1 1 1/0.1 a/0.3 b/0.2", "a"),
        ("--radius 0.3", "1 1 1 1/0.4 a/0.1", "a"),
        ("--radius 0.29999999999999999999", "1 1 1 1/0.4 a/0.1", "?"),
        ("--radius 1.4142135623730950488", "1 2 1 1/1 1 a/0 0", "?"),
        ("", "2 2 1 1/1700000000000000 0.1 a/1700000000000000 0.3 b/1700000000000000 0.2", "a"),
        ("", "2 1 1 1/1700000000.000001 a/1700000000.000005 b/1700000000.000003", "a"),
    ],
)
@pytest.mark.parametrize("index", ["auto", "kd"])
def test_decimals_are_taken_as_written(arguments, text, answer, index):
    assert output("classify", "--index", index, *arguments.split(), stdin=lines(text)) == lines(answer)


def test_a_long_decimal_far_into_the_input_means_float64():
    rows = [[0.1], [0.3], *[[5.5]] * 300_000]
    labels = ["a", "b", *["c"] * 300_001]
    assert solve(training_input([*rows, [5.25]], labels, [[0.2]], 1), threads=2) == "a\n"
    assert solve(training_input([*rows, [5.000000000000001]], labels, [[0.2]], 1), threads=2) == "b\n"


@given(
    st.sampled_from([None, HUGE, DECIMALS[1]]).flatmap(grids), st.sampled_from(METRICS), st.integers(1, 12)
)
def test_tied_rows_share_the_remaining_slots(grid, metric, k):
    points, queries, _ = grid
    labels = [row * 7 % 4 for row in range(len(points))]
    text = training_input(points, labels, queries, k)
    for radius in (None, 2.0):
        rules = {"metric": metric, "ties": "share", "radius": radius}
        expected = oracle.classify(points, labels, queries, k, **rules)
        for index in EXACT_INDEXES:
            assert solve(text, index=index, **rules) == expected
    voters = (oracle.voters(ranked, k, "share") for ranked in oracle.rankings(points, queries, metric))
    means = [sum(labels[row] * part for row, part, _ in own) / min(k, len(points)) for own in voters]
    for index in EXACT_INDEXES:
        printed = solve(text, metric=metric, ties="share", regress=True, index=index).split()
        assert list(map(float, printed)) == pytest.approx(means, abs=1e-14)


def test_a_large_k_under_a_small_radius_or_for_one_query_alone():
    rng = random.Random(1)
    points, queries = (
        [[rng.randint(0, 40) // rng.choice([1, 20])] for _ in range(size)] for size in (3000, 30)
    )
    for counts, radius in (([3000] * 30, 1.0), ([3000] + [2] * 29, None)):
        expected = oracle.closest(points, queries, counts, radius=radius)
        for index in EXACT_INDEXES:
            assert (
                solve(closest_input(points, queries, counts), threads=2, radius=radius, index=index)
                == expected
            )


@given(st.sampled_from(DECIMALS).flatmap(grids), st.sampled_from(METRICS), st.integers(1, 12))
def test_decimal_votes(grid, metric, k):
    points, queries, _ = grid
    labels = [row * 7 % 3 for row in range(len(points))]
    expected = oracle.classify(points, labels, queries, k, metric=metric)
    for variant in VARIANTS:
        assert solve(training_input(points, labels, queries, k), metric=metric, **variant) == expected


def hard_points(kind, rng, count, dims):
    plain = rng.standard_normal((count, dims))
    return {
        "gaussian": plain,
        "offset": plain + 1e9,
        "two far clusters": plain + 1e9 * rng.choice([-1, 1], (count, 1)),
        "outliers": plain
        * np.where(rng.random((count, 1)) < 0.02, 10.0 ** rng.integers(5, 140, (count, 1)), 1),
        "tiny": plain * 1e-120,
        "mixed scales": plain * 10.0 ** rng.integers(-60, 20, dims),
        "binary": (plain > 0) / 3,
        "duplicates": plain[rng.integers(5, size=count)],
        "equal": np.full((count, dims), 1 / 3),
        "doubling": np.tile(2.0 ** (np.arange(count) % 400)[:, None], dims) * 1.1,
        "diagonal": np.tile(plain[:, :1], dims),
        "small integers": np.rint(plain),
        "larger integers": np.rint(plain * 200),
        "one-hot": (np.arange(dims) == rng.integers(dims, size=(count, 1))) * 1.0,
        "distant queries": plain,
    }[kind]


def naive_rows(points, queries, k, metric):
    return np.argsort(reduced_distances(points, queries, metric), axis=1, kind="stable")[:, :k]


KINDS = [
    "gaussian",
    "offset",
    "two far clusters",
    "outliers",
    "tiny",
    "mixed scales",
    "binary",
    "duplicates",
    "equal",
    "doubling",
    "diagonal",
    "small integers",
    "larger integers",
    "one-hot",
    "distant queries",
]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("count", "dims", "k", "query_count"),
    [(9000, 2, 10, 100), (1500, 5, 300, 80), (1200, 70, 7, 80), (150, 2, 3, 4000)],
)
def test_every_index_agrees_with_numpy_on_hard_data(kind, count, dims, k, query_count):
    rng = np.random.default_rng(KINDS.index(kind))
    points, queries = np.split(rng.permutation(hard_points(kind, rng, count + query_count, dims)), [count])
    queries += 1e5 * (kind == "distant queries")
    for metric in METRICS:
        expected = naive_rows(points, queries, k, metric)
        for variant in VARIANTS:
            solver = solver_of(points, queries, k, metric=metric, **variant)
            found = solver.solve(range(query_count)).neighbours
            assert (as_array(found.rows).reshape(-1, k) == expected).all(), (metric, variant)


@pytest.mark.parametrize(
    "data_options", ["closest --ties --cases 3 --shape grid -d 3", "classify -d 20", "regress -d 4"]
)
def test_same_bytes_on_every_thread_count_and_instruction_set(data_options):
    text = output("makedata", *data_options.split(), "-n", 20000, "-m", 3000, "--seed", 1)
    name = data_options.split()[0]
    command = [name, "--weights", "gaussian"] if name == "regress" else [name]
    answers = {
        output(
            *command,
            "--index",
            index,
            "--threads",
            threads,
            stdin=text,
            env={**os.environ, "KNN_INSTRUCTION_SET": instruction_set},
        )
        for instruction_set in instruction_sets()
        for index, threads in zip(EXACT_INDEXES, (1, 2, 3, 7), strict=True)
    }
    assert len(answers) == 1


def test_auto_follows_intrinsic_dimension():
    rng = np.random.default_rng(0)
    curve = np.sin(rng.random((30000, 1)) * rng.normal(0, 3, 40))
    for points, expected in ((curve, "kd"), (rng.standard_normal(curve.shape), "brute")):
        assert solver_of(points, points, 5).index_name == expected


@pytest.mark.parametrize("index", EXACT_INDEXES)
@pytest.mark.parametrize("signs", [(1, 1), (1, -1)], ids=["to one side", "on both sides"])
def test_many_duplicates_of_large_integers_stay_quick_and_exact(index, signs):
    """A query to one side is clamped to the points' box. One between them needs its whole tie set."""
    points = [[signs[row // 2 % 2] * 10**15, row % 2] for row in range(20000)]
    searches = itertools.product((TreeIndex, BruteIndex, PlainScan), ("search", "radius_search"))
    with results_of(*searches) as results:
        assert solve(training_input(points, range(20000), [[0, 1]] * 500, 1), index=index) == "1\n" * 500
    # All the points tie in float64. Unless duplicates are merged, each query needs slots for all 20000.
    assert 500 <= sum(found.rows.size for found in results) < 500 * 200


@pytest.mark.parametrize("build", [build_kd, build_ball])
def test_a_tree_skips_late_duplicates(build):
    work = workload(np.ones((20000, 2)), np.zeros((1, 2)), 3)
    # The points fill 625 blocks.
    assert build(work).count_visits(work.queries, Buffer.repeat(3, 1), UNLIMITED) < 60


@pytest.mark.parametrize("value", ["1e200", "-1e200", "1e-200", "1e-400", "1e999"])
def test_magnitudes_whose_squares_do_not_fit_are_refused(value):
    done = knn(stdin=lines(f"2 1 1 1/0 A/{value} B/1"))
    assert (done.returncode, done.stdout) == (1, "")
    assert "line 3" in done.stderr
    assert "out of range" in done.stderr
