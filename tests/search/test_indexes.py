"""Every exact index against the oracle."""

import itertools
import os
import random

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

from knn_cli._cpu import instruction_sets
from knn_cli.core.arrays import as_array

VARIANTS = [*({"index": index} for index in EXACT_INDEXES), {"split": "cycle"}, {"split": "variance"}]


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
    expected = "".join(oracle.closest(*case, metric=metric) for case in cases)
    assert solve("".join(closest_input(*case) for case in cases), metric=metric) == expected


@given(grids([0, 1, 2, 86_400_000]), st.sampled_from(METRICS), st.sampled_from([None, 2.0**53 - 2**26]))
def test_queries_far_beyond_the_points(grid, metric, radius):
    points, queries, counts = grid
    queries = [[query[0] + 2**53 - 86_400_000, *query[1:]] for query in queries]
    expected = oracle.closest(points, queries, counts, metric=metric, radius=radius)
    assert solve(closest_input(points, queries, counts), metric=metric, radius=radius) == expected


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
def test_decimals_are_taken_as_written(arguments, text, answer):
    assert output("classify", *arguments.split(), stdin=lines(text)) == lines(answer)


def test_a_long_decimal_far_into_the_input_means_float64():
    rows = [[0.1], [0.3], *[[5.5]] * 300_000]
    labels = ["a", "b", *["c"] * 300_001]
    assert solve(training_input([*rows, [5.25]], labels, [[0.2]], 1), threads=2) == "a\n"
    assert solve(training_input([*rows, [5.000000000000001]], labels, [[0.2]], 1), threads=2) == "b\n"


@given(
    st.sampled_from([None, HUGE, DECIMALS[1]]).flatmap(grids), st.sampled_from(METRICS), st.integers(1, 12)
)
def test_tied_rows_share_the_last_places(grid, metric, k):
    points, queries, _ = grid
    labels = [row * 7 % 4 for row in range(len(points))]
    text = training_input(points, labels, queries, k)
    for index, radius in zip(EXACT_INDEXES, itertools.cycle([None, 2.0])):
        rules = {"metric": metric, "ties": "share", "radius": radius}
        assert solve(text, index=index, **rules) == oracle.classify(points, labels, queries, k, **rules)
    seated = (oracle.seats(ranked, k, "share") for ranked in oracle.rankings(points, queries, metric))
    means = [sum(labels[row] * part for row, part, _ in seats) / min(k, len(points)) for seats in seated]
    printed = solve(text, metric=metric, ties="share", regress=True).split()
    assert list(map(float, printed)) == pytest.approx(means, abs=1e-14)


def test_a_small_radius_with_a_large_k_and_one_large_m():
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
        "copies": plain[rng.integers(5, size=count)],
        "equal": np.full((count, dims), 1 / 3),
        "doubling": np.tile(2.0 ** (np.arange(count) % 400)[:, None], dims) * 1.1,
        "diagonal": np.tile(plain[:, :1], dims),
        "small integers": np.rint(plain),
        "larger integers": np.rint(plain * 200),
        "one-hot": (np.arange(dims) == rng.integers(dims, size=(count, 1))) * 1.0,
        "distant queries": plain,
    }[kind]


def naive_rows(points, queries, k, metric):
    totals = np.zeros((len(queries), len(points)))
    for axis in range(points.shape[1]):
        gaps = np.abs(queries[:, axis, None] - points[:, axis])
        totals = np.maximum(totals, gaps) if metric == "chebyshev" else oracle.FOLDS[metric][0](totals, gaps)
    return np.argsort(totals, axis=1, kind="stable")[:, :k]


KINDS = [
    "gaussian",
    "offset",
    "two far clusters",
    "outliers",
    "tiny",
    "mixed scales",
    "binary",
    "copies",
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
def test_hard_data(kind, count, dims, k, query_count):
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
    "form", ["closest --ties --cases 3 --shape grid -d 3", "classify -d 20", "regress -d 4"]
)
def test_same_bytes_on_every_thread_count_and_instruction_set(form):
    text = output("makedata", *form.split(), "-n", 20000, "-m", 3000, "--seed", 1)
    command = form.split()[0], *(["--weights", "gaussian"] * ("regress" in form))
    answers = {
        output(
            *command,
            "--index",
            index,
            "--threads",
            threads,
            stdin=text,
            env={**os.environ, "KNN_INSTRUCTION_SET": name},
        )
        for name in instruction_sets()
        for index, threads in zip(EXACT_INDEXES, (1, 2, 3, 7), strict=True)
    }
    assert len(answers) == 1


def test_auto_follows_intrinsic_dimension():
    rng = np.random.default_rng(0)
    curve = np.sin(rng.random((30000, 1)) * rng.normal(0, 3, 40))
    for points, expected in ((curve, "kd"), (rng.standard_normal(curve.shape), "brute")):
        assert solver_of(points, points, 5).index_name == expected


def test_many_copies_of_large_integers_stay_quick_and_exact():
    points = [[10**15, row % 2] for row in range(20000)]
    assert solve(training_input(points, range(20000), [[0, 1]] * 500, 1)) == "1\n" * 500


@pytest.mark.parametrize("value", ["1e200", "-1e200", "1e-200", "1e-400", "1e999"])
def test_magnitudes_whose_squares_do_not_fit_are_refused(value):
    done = knn(stdin=lines(f"2 1 1 1/0 A/{value} B/1"))
    assert (done.returncode, done.stdout) == (1, "")
    assert "line 3" in done.stderr
    assert "out of range" in done.stderr
