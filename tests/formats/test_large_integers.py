"""Integers past 2^53 are ranked exactly or refused, and never merge."""

import io
import random
from decimal import Decimal

import numpy as np
import pytest
from helpers import EXACT_INDEXES, METRICS, accepts, closest_input, failure, knn, lines, npy, output, solve
from hypothesis import example, given, strategies as st

from knn_cli.core.errors import KnnError
from knn_cli.formats.scan.number_parser import is_rounded_integer, read_number
from knn_cli.formats.table.source import read_source

HELD, ROUNDED = 2**60, 2**60 + 1
NEAR_FLOATS = st.builds(
    lambda digits, shift, error: (digits << shift) + error,
    st.integers(1, 2**54),
    st.integers(0, 200),
    st.integers(-1, 1),
)


def values_in(answers):
    return [Decimal(token) for token in answers.split() if token[-1].isdigit()]


def source_of(array):
    return read_source("array", io.BytesIO(npy(array)))


@given(NEAR_FLOATS, st.sampled_from(["", "-", "+", "000", "-0"]))
@example(2**53 + 1, "")
@example(10**19 - 1, "")
@example(10**22, "")
@example(10**23, "")
def test_the_scanner_knows_which_integers_it_rounds(number, prefix):
    token = f"{prefix}{number}".encode()
    assert is_rounded_integer(token) == (float(number) != number)
    assert read_number(token) == float(token)
    assert not any(is_rounded_integer(token + suffix) for suffix in (b".0", b"e0", b"x"))


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (f"2 1/{HELD}/{ROUNDED}/1/0/1", 3),
        (f"1 2/0 0/1/{ROUNDED} 0/1", 4),
        (f"1 20/{'0 ' * 9}{ROUNDED}{' 0' * 10}/1/{'0 ' * 20}1", 2),
        (f"1 1 1 1/{ROUNDED} A/0", 2),
        (f"1 1 1 1/0 A/{ROUNDED}", 3),
    ],
)
def test_a_rounded_coordinate_is_refused_at_its_line(tmp_path, text, line):
    (tmp_path / "in").write_text(lines(text))
    cause = f"line {line}: '{ROUNDED}' is an integer past 2^53"
    assert cause in failure(tmp_path / "in")
    assert cause in failure("validate", tmp_path / "in")
    assert cause in failure("check", tmp_path / "in", "/dev/null", status=3)


def test_tiny_cases_before_a_rounded_one_are_answered():
    done = knn(stdin=lines(f"1 1/5/1/0/1/1 1/{ROUNDED}/1/0/1"))
    assert (done.returncode, done.stdout) == (1, lines("the closest 1 points are:/5"))


def test_floats_counts_and_targets_may_be_rounded():
    text = lines(f"2 1/{ROUNDED}.0/1.152921504606846999e19/1/0/{ROUNDED}")
    assert accepts(text, solve(text))
    assert float(solve(lines(f"1 1 1 1/0 {ROUNDED}/0"), regress=True)) == HELD


def test_check_tells_a_printed_integer_from_the_one_that_it_rounds_to():
    text = lines(f"1 1/{HELD}/1/0/1")
    assert accepts(text, lines(f"the closest 1 points are:/{HELD}"))
    assert not accepts(text, lines(f"the closest 1 points are:/{ROUNDED}"))


@pytest.mark.parametrize("index", EXACT_INDEXES)
@pytest.mark.parametrize("metric", METRICS)
def test_integers_that_float64_holds_are_ranked_exactly(metric, index):
    rng = random.Random(1)
    reduce = {"euclidean": lambda gaps: sum(gap * gap for gap in gaps), "manhattan": sum, "chebyshev": max}
    for _ in range(40):
        top = rng.choice([1, -1]) * 2 ** rng.randint(54, 64)
        step, steps, gap = top >> 53, rng.choice([1, 3, 1000]), rng.choice([0, 0, top >> 20, top >> 2])
        points, queries = (
            [
                (start - step * rng.randint(0, steps), rng.randint(0, 9), rng.randint(0, 9))
                for _ in range(count)
            ]
            for start, count in ((top, rng.choice([8, 700])), (top - gap, 20))
        )
        expected = ""
        for query in queries:
            ranked = sorted(
                points,
                key=lambda point: reduce[metric](abs(a - b) for a, b in zip(point, query, strict=True)),
            )
            expected += "the closest 4 points are:\n" + "".join(f"{x} {y} {z}\n" for x, y, z in ranked[:4])
        text = closest_input(points, queries, [4] * len(queries))
        assert values_in(solve(text, metric=metric, index=index)) == values_in(expected)
        assert accepts(text, expected, metric=metric)


def test_check_refuses_a_point_that_only_float64_takes_for_as_near():
    assert not accepts(lines(f"2 2/{HELD} 1/{HELD} 0/1/0 0/1"), lines(f"the closest 1 points are:/{HELD} 1"))


@pytest.mark.parametrize("first", [HELD, 10**30])
def test_labels_stay_apart(tmp_path, first):
    labels = lines(f"{first + 1}/{first}")
    training = lines(f"2 1 1 2/0 {first + 1}/9 {first}/1/8")
    assert output(stdin=training) == labels
    assert not accepts(training, lines(f"{first}/{first}"))
    (tmp_path / "table").write_text(lines(f"x,class/0.5,{first + 1}/9.5,{first}"))
    assert (
        output("classify", "--train", tmp_path / "table", "--label", "class", "-k", 1, stdin=lines("x/1/8"))
        == labels
    )


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    ("dtype", "number"),
    [("i8", 2**53 + 1), (">i8", -(2**53) - 1), ("i8", 2**63 - 1), ("u8", 2**64 - 1), ("u8", 2**63 + 1024)],
)
def test_an_array_is_refused_at_a_rounded_integer(dtype, number, order):
    with pytest.raises(KnnError, match=f"row 2, column 1: {number} is an integer past"):
        source_of(np.array([[0, HELD], [number, 1]], dtype, order=order)).array.to_points()


@pytest.mark.parametrize(("dtype", "number"), [("i8", -(2**63)), (">i8", 2**53 + 2), ("u8", 2**64 - 2048)])
def test_an_array_keeps_the_integers_that_float64_holds(dtype, number):
    assert source_of(np.array([[0, number]], dtype)).array.to_points().values.view().tolist() == [0, number]


def test_a_vector_is_one_row_and_says_so():
    vector, matrix = source_of(np.arange(3)), source_of(np.arange(3)[None])
    assert (vector.array.is_vector, matrix.array.is_vector) == (True, False)
    assert (vector.array.count, vector.array.dims) == (matrix.array.count, matrix.array.dims) == (1, 3)
