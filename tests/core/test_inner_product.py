"""The metric `dot`, whose distances can be negative and whose points need not be their own nearest."""

import json
import random
from fractions import Fraction

import numpy as np
import oracle
import pytest
from helpers import (
    accepts,
    closest_input,
    explained,
    failure,
    knn,
    lines,
    npy,
    output,
    solve,
    solver_of,
    training_input,
)
from hypothesis import given, strategies as st

COLUMNS = [
    [-2, -1, 0, 1, 3],
    [-0.3, -0.1, 0.1, 0.2, 0.7],
    [1 / 3, -2 / 3, 1.0, 0.1 + 0.2],
    [-90_000_001, 1, 90_000_000],
    [1e15, -1e15, 0.5],
]
SEEDS = st.integers(0, 10**9)


def random_case(seed, query_count):
    rng = random.Random(seed)
    columns, count = rng.choices(COLUMNS, k=rng.randint(1, 4)), rng.choice([1, 3, 9, 90])
    rows = [[rng.choice(column) for column in columns] for _ in range(count + query_count)]
    return rng, rows[:count], rows[count:]


@given(SEEDS, st.sampled_from(["auto", "brute"]))
def test_the_ranking_and_the_distances_are_the_oracles(seed, index):
    rng, points, queries = random_case(seed, 5)
    counts = [min(rng.choice([1, 2, 20, 80]), len(points)) for _ in queries]
    text, rankings = closest_input(points, queries, counts), oracle.rankings(points, queries, "dot")
    for record, ranked, k in zip(explained(text, metric="dot", index=index), rankings, counts, strict=True):
        assert record["rows"] == [row + 1 for _, row in ranked[:k]]
        assert record["distances"] == [float(distance) for distance, _ in ranked[:k]]
        distances = [distance for distance, _ in ranked[: k + 1]]
        assert record["tie"] or len(set(distances)) == len(distances)


@given(SEEDS)
def test_check_accepts_exact_and_float64_programs_and_no_worse(seed):
    rng, points, queries = random_case(seed, 1)
    k = rng.randint(1, min(len(points), 5))
    text = closest_input(points, queries, [k])
    lists = {oracle.closest(points, queries, [k], metric="dot", exact=exact) for exact in (True, False)}
    assert all(accepts(text, listed, metric="dot") for listed in lists)
    assert len(lists) == 1 or explained(text, metric="dot")[0]["tie"]
    (ranked,) = oracle.rankings(points, queries, "dot", exact=True)
    largest = max(sum(abs(a * b) for a, b in zip(point, queries[0], strict=True)) for point in points)
    if ranked[-1][0] - ranked[0][0] > 1e-13 * largest:
        worst_first = oracle.closest(points, [[-x for x in queries[0]]], [k], metric="dot", exact=True)
        assert not accepts(text, worst_first, metric="dot")


@given(SEEDS, st.sampled_from(["first", "share"]))
def test_votes_are_the_oracles(seed, ties):
    rng, points, queries = random_case(seed, 4)
    labels, k = rng.choices("abc", k=len(points)), rng.randint(1, min(len(points), 6))
    expected = oracle.classify(points, labels, queries, k, ties, metric="dot").split()
    text = training_input(points, labels, queries, k)
    assert solve(text, metric="dot", ties=ties).split() == expected
    assert accepts(text, "\n".join(expected), metric="dot", ties=ties)


@pytest.mark.parametrize("k", [1, 3, 16, 33, 64, 100, 700])
def test_lists_of_any_length_are_sorted_across_zero(k):
    rng = np.random.default_rng(k)
    points, queries = rng.integers(-50, 50, (k + 5, 3)), rng.integers(-50, 50, (40, 3))
    found = solver_of(points, queries, k, metric="dot").solve(range(40)).neighbours
    for query, products in enumerate(queries @ points.T):
        assert found.of(query) == sorted(zip((-products).tolist(), range(k + 5), strict=True))[:k]


def test_decimals_that_tie_as_written_go_in_row_order():
    assert 0.1 * 1 + 0.2 * 1 > 0.3 and Fraction("0.1") + Fraction("0.2") == Fraction("0.3")
    (record,) = explained(lines("3 2/0.3 0/0.1 0.2/0 0/1/1 1/3"), metric="dot")
    assert (record["rows"], record["distances"], record["tie"]) == ([1, 2, 3], [-0.3, -0.3, 0], True)


def test_a_row_is_never_its_own_neighbour_wherever_it_would_rank(tmp_path):
    (tmp_path / "rows.npy").write_bytes(npy(np.array([[1], [2], [3], [3], [-1]])))
    arguments = "closest", "--points", tmp_path / "rows.npy", "--self", "--metric", "dot"
    done = knn(*arguments, "-k", 1)
    assert done.stdout == lines("query,rank,neighbour,distance/1,1,3,-3/2,1,3,-6/3,1,4,-9/4,1,3,-9/5,1,1,1")
    assert "was cut in 2 queries" in done.stderr
    records = map(json.loads, output(*arguments, "-k", 1, "--ties", "all", "--json").splitlines())
    assert [record["rows"] for record in records] == [[3, 4], [3, 4], [4], [3], [1]]
    assert "k exceeds the 4 rows" in knn(*arguments, "-k", 5).stderr


def test_leaving_one_out_scores_as_the_oracle_does():
    rng = random.Random(1)
    points, labels = [[rng.randint(-3, 3), rng.randint(-3, 3)] for _ in range(60)], rng.choices("ab", k=60)
    text = training_input(points, labels, [], 1)
    report = json.loads(
        output("evaluate", "--metric", "dot", "-k", "1-4", "--ties", "share", "--json", stdin=text)
    )
    for score in report["scores"]:
        correct = 0
        for own, ranked in enumerate(oracle.rankings(points, points, "dot")):
            others = [pair for pair in ranked if pair[1] != own]
            correct += oracle.vote(others, labels, score["k"], "share") == labels[own]
        assert score["correct"] == correct


def test_a_rejection_gives_the_negated_products(tmp_path):
    (tmp_path / "in").write_text(lines("2 2/1 2/0.5 -1/1/1 1/1"))
    (tmp_path / "out").write_text(lines("the closest 1 points are:/0.5 -1"))
    done = knn("check", "--metric", "dot", tmp_path / "in", tmp_path / "out")
    assert "printed (0.5 -1) at distance 0.5; missed (1 2) at distance -3" in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("closest --radius 1", "--radius is a length"),
        ("validate --radius 1", "--radius is a length"),
        ("classify --weights inverse", "can be negative"),
        ("regress --weights gaussian", "can be negative"),
        ("evaluate --weights uniform,inverse", "can be negative"),
        ("classify --scale zscore", "would move the origin"),
        ("classify --centroid", "has no centre"),
        ("closest --index kd", "does not serve --metric dot"),
        ("closest --index ball", "does not serve --metric dot"),
        ("closest --index lsh", "does not serve --metric dot"),
        ("closest --split cycle", "does not serve --metric dot"),
        ("makedata --suite suite --radius 1", "--radius is a length"),
        ("stress", "'dot' is not one of"),
    ],
)
def test_what_has_no_meaning_is_a_usage_error(arguments, cause, tmp_path):
    assert cause in failure(*arguments.split(), "--metric", "dot", status=2, cwd=tmp_path)
    assert not list(tmp_path.iterdir())
