"""`check`, `validate` and `--json` agree with the truth, and with each other."""

import math
import random
from collections import Counter
from decimal import Decimal
from fractions import Fraction

import oracle
import pytest
from helpers import METRICS, POOLS, accepts, closest_input, explained, lines, solve, training_input
from hypothesis import given, strategies as st

from knn_cli.core.errors import InputError
from knn_cli.judge.check.validator import validate_input
from knn_cli.solve.settings import Settings

COLUMNS = [
    [0, 1, 2, 3],
    [0.1, 0.2, 0.3, 0.4, 0.7],
    [1700000000.1, 1700000000.2, 1700000000.3],
    [1700000000000000],
    [1 / 3, 2 / 3, 1.0, 0.1 + 0.2],
]
LABELS = [1, 2, 3]


@st.composite
def problems(draw):
    rng = random.Random(draw(st.integers(0, 10**9)))
    columns = rng.choices(COLUMNS, k=rng.randint(1, 3))
    *points, query = ([rng.choice(column) for column in columns] for _ in range(rng.choice([2, 3, 5, 9, 40])))
    options = {
        "metric": rng.choice(METRICS),
        "radius": rng.choice([None, None, 0.1, 0.3, 1.0]),
        "weights": rng.choice(["uniform", "inverse", "gaussian"]),
    }
    return points, rng.choices(LABELS, k=len(points)), query, rng.randint(1, min(len(points), 6)), options


def weights_of(points, query, k, options, exact):
    """Each neighbour's row and weight: to 28 digits from the numbers as written, or in plain float64."""
    (ranked,) = oracle.rankings(points, [query], options["metric"], options["radius"], exact)
    squared = oracle.NORMS[options["metric"]][1] == 2
    if exact:
        reduced = [Decimal(Fraction(x).numerator) / Fraction(x).denominator for x, _ in ranked[:k]]
        distances, exp = [x.sqrt() if squared else x for x in reduced], Decimal.exp
    else:
        distances, exp = [math.sqrt(x) if squared else x for x, _ in ranked[:k]], math.exp
    if options["weights"] == "inverse":
        weights = [int(x == 0) if 0 in distances else 1 / x for x in distances]
    elif options["weights"] == "gaussian" and any(distances):
        weights = [exp(-((x / distances[-1]) ** 2) / 2) for x in distances]
    else:
        weights = [1] * len(distances)
    return [(row, weight) for (_, row), weight in zip(ranked, weights, strict=False)]


def is_legal(text, **options):
    try:
        return validate_input(text.encode(), Settings(**options), POOLS[1]).summary.startswith("training")
    except InputError as error:
        assert "hangs on a tie" in str(error)
        return False


@given(problems())
def test_all_agree_on_labels(problem):
    points, labels, query, k, options = problem
    text = training_input(points, labels, [query], k)
    passing = {answer for answer in [*LABELS, "?"] if accepts(text, str(answer), **options)}
    for exact in (True, False):
        votes = Counter()
        for row, weight in weights_of(points, query, k, options, exact):
            votes[labels[row]] += weight
        assert (oracle.winners(votes)[0] if votes else "?") in passing
    (answer,) = explained(text, **options)
    assert answer["tie"] == (len(passing) > 1) != is_legal(text, **options)
    assert solve(text, **options).strip() == (answer["answer"] or "?")


@given(problems())
def test_all_agree_on_means(problem):
    points, targets, query, k, options = problem
    text, options = training_input(points, targets, [query], k), {**options, "regress": True}
    means = []
    for exact in (True, False):
        weights = weights_of(points, query, k, options, exact)
        total = sum(weight for _, weight in weights)
        means.append(float(sum(targets[row] * weight for row, weight in weights) / total) if weights else "?")
        assert accepts(text, str(means[-1]), **options)
    (answer,) = explained(text, **options)
    others = [mean + step for mean in means if mean != "?" for step in (0, -1e-5, 1e-5, -0.1, 0.1)]
    ours = "?" if answer["answer"] is None else answer["answer"]
    passing = [other for other in [*others, "?"] if accepts(text, str(other), **options)]
    if any(other != ours and ("?" in (other, ours) or abs(other - ours) > 4e-6) for other in passing):
        assert answer["tie"]
    assert answer["tie"] != is_legal(text, **options)


@given(problems())
def test_all_agree_on_point_lists(problem):
    points, _, query, k, options = problem
    rules = {"metric": options["metric"], "radius": options["radius"]}
    text = closest_input(points, [query], [k])
    lists = {oracle.closest(points, [query], [k], exact=exact, **rules) for exact in (True, False)}
    assert all(accepts(text, listed, **rules) for listed in lists)
    assert len(lists) == 1 or explained(text, **rules)[0]["tie"]


@given(problems())
def test_what_is_wrong_beyond_rounding_fails(problem):
    points, _, query, _, options = problem
    metric = options["metric"]
    (ranked,) = oracle.rankings(points, [query], metric, exact=True)
    training, case = (
        training_input(points, range(len(points)), [query], 1),
        closest_input(points, [query], [1]),
    )
    for distance, row in ranked[:8]:
        if distance == ranked[0][0] or distance > ranked[0][0] + Fraction(1, 10**5):
            right = distance == ranked[0][0]
            assert accepts(training, str(row), metric=metric) == right
            listed = "the closest 1 points are:\n" + " ".join(map(str, points[row]))
            assert accepts(case, listed, metric=metric) == right


LARGE_COLUMN = "2 2 1 1/1700000000000000 0.5 near/1700000000000000 1.75 far/1700000000000000 0.5"
STAMPS = "2 1 2 1/1700000000.1 {}/1700000000.3 {}/1700000000.2"
SIXTHS = "3 1 3 1/6 a/10 b/15 b/0"


@pytest.mark.parametrize(
    ("text", "options", "right", "wrong", "tie"),
    [
        (LARGE_COLUMN, {}, "near", "far", False),
        (LARGE_COLUMN.replace("1.75", "1.7500000000000002"), {}, "near", "far", False),
        (LARGE_COLUMN, {"scale": "zscore"}, "near", "far", False),
        (STAMPS.format("a", "b"), {"weights": "inverse"}, "a b", "c", True),
        (STAMPS.format(0, 100), {"weights": "inverse", "regress": True}, "50 50.00005", "50.01", True),
        (SIXTHS, {"weights": "inverse"}, "a b", "c", True),
        ("1 1 1 1/0.4 a/0.1", {"radius": 0.3}, "a ?", "b", True),
        ("3 1 1 1/0.1 a/0.3 b/0.4 c/0.2", {"scale": "minmax"}, "b a", "c", True),
        ("2 2 1 1/100000000 1 A/100000000 0 B/0 0", {}, "B", "A", False),
        (
            "2 1 2 1/0 0/30 1/0",
            {"regress": True, "weights": "gaussian", "sigma": 1.0},
            "3.6938830684872561e-196 0",
            "1e-5 1e999",
            False,
        ),
    ],
)
def test_all_agree_on_known_hard_cases(text, options, right, wrong, tie):
    text = lines(text)
    assert [answer for answer in right.split() if not accepts(text, answer, **options)] == []
    assert [answer for answer in wrong.split() if accepts(text, answer, **options)] == []
    assert (explained(text, **options)[0]["tie"], is_legal(text, **options)) == (tie, not tie)


def test_votes_equal_within_rounding_go_to_the_smallest_label():
    assert solve(lines(SIXTHS), weights="inverse") == "a\n"
    assert solve(lines("3 1 3 1/6 b/10 a/15 a/0"), weights="inverse") == "a\n"


@pytest.mark.parametrize("index", ["kd", "brute"])
def test_tie_sets_larger_than_any_batch(index):
    """All points tie for most queries, and only the last row is of another class."""
    points = [[0, *map(int, f"{row:011b}")] for row in range(2000)]
    queries = [[1, *[0] * 11], [0, *[0] * 11]] * 300
    text = training_input(points, ["a"] * 1999 + ["b"], queries, 1)
    assert [found["tie"] for found in explained(text, metric="chebyshev", index=index)] == [True, False] * 300
