"""Cosine, haversine and Minkowski: against exact arithmetic on small grids, and against scikit-learn."""

import itertools
import json
import math
import random
from fractions import Fraction

import numpy as np
import pytest
from helpers import EXACT_INDEXES, closest_input, knn, lines, output, solve, training_input
from hypothesis import given, strategies as st
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors

EARTH_RADIUS = 6371.0088


def signed_cosine_squared(first, second):
    dot = sum(a * b for a, b in zip(first, second, strict=True))
    return Fraction(dot * abs(dot), sum(a * a for a in first) * sum(b * b for b in second))


def haversine_key(first, second):
    """On a grid of 15 degrees, different angles differ long before the tenth decimal place."""
    (a, b), (c, d) = map(math.radians, first), map(math.radians, second)
    return round(math.sin((a - c) / 2) ** 2 + math.cos(a) * math.cos(c) * math.sin((b - d) / 2) ** 2, 10)


def grid_case(rng, metric):
    """Return points, queries, the options, and a key that orders pairs exactly."""
    count = rng.choice([2, 5, 40, 300])
    if metric == "haversine":
        rows = [[15 * rng.randint(-6, 6), 15 * rng.randint(-12, 12)] for _ in range(count + 80)]
        return rows[:count], rows[count:], {"metric": metric}, haversine_key
    dims = rng.randint(1, 4)
    cells = [list(cell) for cell in itertools.product(range(-2, 4), repeat=dims) if any(cell)]
    points, queries = rng.choices(cells, k=count), rng.choices(cells, k=rng.choice([4, 80]))
    if metric == "cosine":
        return points, queries, {"metric": metric}, lambda a, b: -signed_cosine_squared(a, b)
    power = rng.choice([1, 2, 3, 4, 7, 20])
    return (
        points,
        queries,
        {"metric": metric, "power": power},
        lambda a, b: sum(abs(x - y) ** power for x, y in zip(a, b, strict=True)),
    )


@given(st.sampled_from(["cosine", "haversine", "minkowski"]), st.integers(0, 10**9))
def test_small_grids_are_ranked_as_exact_arithmetic_ranks_them(metric, seed):
    rng = random.Random(seed)
    points, queries, options, key = grid_case(rng, metric)
    queries = queries[: 3000 // len(points)]
    counts = [min(rng.choice([1, 2, 3, 10, 50]), len(points)) for _ in queries]
    expected = "".join(
        f"the closest {count} points are:\n"
        + "".join(
            " ".join(map(str, point)) + "\n"
            for point in sorted(points, key=lambda point: key(point, query))[:count]
        )
        for query, count in zip(queries, counts, strict=True)
    )
    for index in EXACT_INDEXES:
        assert solve(closest_input(points, queries, counts), index=index, **options) == expected


@given(st.sampled_from(["cosine", "haversine", "minkowski"]), st.integers(0, 10**9))
def test_tied_rows_share_their_votes(metric, seed):
    rng = random.Random(seed)
    points, queries, options, key = grid_case(rng, metric)
    labels = [rng.randrange(3) for _ in points]
    k = min(rng.choice([1, 2, 4]), len(points))
    queries, expected = queries[:4], ""
    for query in queries:
        keys = [key(point, query) for point in points]
        last, votes = sorted(keys)[k - 1], [Fraction(0)] * 3
        share = Fraction(k - sum(own < last for own in keys), keys.count(last))
        for own, label in zip(keys, labels, strict=True):
            votes[label] += 1 if own < last else share * (own == last)
        expected += f"{votes.index(max(votes))}\n"
    for index in EXACT_INDEXES:
        assert (
            solve(training_input(points, labels, queries, k), index=index, ties="share", **options)
            == expected
        )


@pytest.mark.parametrize(
    ("arguments", "dims", "theirs"),
    [
        ("--metric cosine", 3, {"metric": "cosine"}),
        ("--metric cosine", 70, {"metric": "cosine"}),
        ("--metric haversine", 2, {"metric": "haversine"}),
        ("--metric minkowski -p 3", 4, {"p": 3}),
        ("--metric minkowski -p 5", 40, {"p": 5}),
        ("--metric minkowski -p 40", 3, {"p": 40}),
    ],
)
def test_scikit_learn_agrees(arguments, dims, theirs):
    rng = np.random.default_rng(dims)
    on_earth = "haversine" in arguments
    rows = rng.uniform(-1, 1, (2300, dims)) * ([90, 180] if on_earth else 3)
    labels, seen = rng.integers(3, size=2000), np.radians(rows) if on_earth else rows
    text = training_input(rows[:2000].tolist(), labels.tolist(), rows[2000:].tolist(), 5)
    printed = {
        output("classify", *arguments.split(), "--json", "--index", index, stdin=text)
        for index in EXACT_INDEXES
    }
    assert len(printed) == 1
    answers = [json.loads(line) for line in printed.pop().splitlines()]
    distances, neighbours = NearestNeighbors(**theirs).fit(seen[:2000]).kneighbors(seen[2000:], 5)
    assert [answer["rows"] for answer in answers] == (neighbours + 1).tolist()
    assert np.allclose(
        [answer["distances"] for answer in answers],
        distances * (EARTH_RADIUS if on_earth else 1),
        1e-9,
        1e-14,
    )
    model = KNeighborsClassifier(5, weights="distance", **theirs).fit(seen[:2000], labels)
    voted = output("classify", *arguments.split(), "--weights", "inverse", stdin=text)
    assert voted.split() == list(map(str, model.predict(seen[2000:])))


@pytest.mark.parametrize(
    ("first", "second", "degrees"),
    [
        ("0 179.5", "0 -179.5", 1),
        ("10 180", "10 -180", 0),
        ("90 12", "90 -100", 0),
        ("89 0", "89 180", 2),
        ("-90 0", "90 0", 180),
        ("0 350", "0 -20", 10),
        ("48.000000 11.5", "48.000009 11.5", 0.000009),
    ],
)
def test_haversine_distances_across_the_poles_and_the_date_line(first, second, degrees):
    answer = json.loads(output("--metric", "haversine", "--json", stdin=lines(f"1 2/{first}/1/{second}/1")))
    assert answer["distances"][0] == pytest.approx(math.radians(degrees) * EARTH_RADIUS, 1e-8, 0)


def test_a_radius_takes_in_what_lies_on_it():
    text = lines("4 3/1 2 3/0.3 0.6 0.9/3 0 -1/-1 0 0/1/7 14 21/4")
    assert output("--metric", "cosine", "--radius", "0", stdin=text).splitlines()[1:] == [
        "1 2 3",
        "0.3 0.6 0.9",
    ]
    assert output("--metric", "cosine", "--radius", "1", stdin=text).splitlines()[-1] == "3 0 -1"


def test_centres_are_mean_directions():
    text = lines("4 2 1 2/0 179 date/0 -179 date/0 100 asia/0 120 asia/0 170/0 130")
    assert output("classify", "--metric", "haversine", "--centroid", stdin=text) == lines("date/asia")


@pytest.mark.parametrize("metric", ["cosine", "haversine", "minkowski -p 3"])
def test_the_checker_accepts_either_of_two_tied_points(metric, tmp_path):
    (tmp_path / "in").write_text(
        lines("3 2/10 21/10 19/-50 3/1/10 20/1" if metric != "cosine" else "3 2/1 2/2 1/-5 3/1/3 3/1")
    )
    points = (tmp_path / "in").read_text().splitlines()[1:4]
    for point, status in zip(points, [0, 0, 1], strict=True):
        (tmp_path / "out").write_text(f"the closest 1 points are:\n{point}\n")
        assert (
            knn("check", "--metric", *metric.split(), tmp_path / "in", tmp_path / "out").returncode == status
        )


@pytest.mark.parametrize(
    ("arguments", "text", "cause"),
    [
        ("--metric cosine", "2 2/1 1/0 0/1/1 2/1", "point 2: all its numbers are zero"),
        ("--metric cosine", "1 2/1 1/1/0 0/1", "query 1: all its numbers are zero"),
        ("--metric haversine", "1 2/91 1/1/0 0/1", "point 1: the latitude 91 is past 90"),
        ("--metric haversine", "1 3/1 1 1/1/0 0 0/1", "a latitude and a longitude, not 3"),
        ("--metric haversine --scale zscore", "1 2 1 1/1 1 a/0 0", "--scale would move"),
        ("--metric minkowski", "", "needs -p"),
        ("-p 3", "", "needs --metric minkowski"),
        ("--metric minkowski -p 2.5", "", "whole number"),
        ("--metric minkowski -p 3 --index lsh", "", "--index lsh does not serve"),
        ("--metric minkowski -p 3 --centroid", "", "no centre"),
        ("--metric minkowski -p 9", "1 1/1e40/1/0/1", "point 1: with -p 9, numbers past"),
        ("--metric minkowski -p 9", "2 1/2e-40/1e-40/1/0/1", "would underflow"),
        ("stress --metric cosine -- true", "", "'cosine' is not one of"),
    ],
)
def test_what_a_metric_cannot_measure_is_refused(arguments, text, cause):
    done = knn(*arguments.split(), stdin=lines(text))
    assert (done.returncode != 0, done.stdout) == (True, "")
    assert cause in done.stderr
