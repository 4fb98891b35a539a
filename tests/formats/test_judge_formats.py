"""The judge formats as people save them, and as they get them wrong."""

import io
import random

import pytest
from helpers import POOLS, SAMPLES, failure, knn, lines, output, solve
from hypothesis import given, strategies as st

from knn_cli.core.buffer import Buffer
from knn_cli.core.errors import InputError
from knn_cli.core.observer import Observer
from knn_cli.core.strings import Strings
from knn_cli.formats.labels import labels_from_tokens
from knn_cli.solve.output_options import OutputOptions
from knn_cli.solve.settings import Settings
from knn_cli.solve.streaming import AnswerStream

SAVED_AS = {
    "plain": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "blank lines": lambda text: "\n \n" + text.replace("\n", "\n\n"),
    "no last newline": str.rstrip,
    "ctrl-z": lambda text: text.rstrip() + "\x1a",
    "tabs and padding": lambda text: text.replace(" ", "\t ").replace("\n", "  \n "),
    "one line after the header": lambda text: (
        text.replace("\n", " ")
        .replace(" ", "\n", len(text.split("\n")[0].split()))
        .replace("\n", " ", len(text.split("\n")[0].split()) - 1)
    ),
}


@pytest.mark.parametrize("saved", SAVED_AS)
@pytest.mark.parametrize("sample", sorted(SAMPLES.glob("*.in")), ids=lambda path: path.stem)
def test_samples_give_their_answers_however_they_are_saved(sample, saved):
    assert output(stdin=SAVED_AS[saved](sample.read_text("utf-8"))) == sample.with_suffix(".out").read_text(
        "utf-8"
    )


class Trickle(io.BytesIO):
    """Hands over a few bytes at a time, as a slow pipe does."""

    def __init__(self, data, seed):
        super().__init__(data)
        self.rng = random.Random(seed)

    def read(self, size):
        return super().read(self.rng.randint(1, 9))


def trickled(text, seed):
    answers = io.BytesIO()
    AnswerStream(Settings(), OutputOptions(), POOLS[2], answers, Observer()).solve_input(
        Trickle(text.encode(), seed)
    )
    return answers.getvalue().decode()


@given(st.sampled_from(sorted(SAMPLES.glob("*.in"))), st.sampled_from(list(SAVED_AS)), st.integers(0, 10**6))
def test_chunk_boundaries_change_nothing(sample, saved, seed):
    assert trickled(SAVED_AS[saved](sample.read_text("utf-8")), seed) == sample.with_suffix(".out").read_text(
        "utf-8"
    )


@given(st.sampled_from(["plain", "crlf", "cr", "tabs and padding"]), st.integers(0, 10**6))
def test_chunk_boundaries_keep_line_numbers(saved, seed):
    with pytest.raises(InputError, match=r"^line 5: "):
        trickled(SAVED_AS[saved](lines("3 2/1 1//2 2/3/3 3/0")), seed)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2 2/1 1/1 x/0", "line 3: expected a number, found 'x'"),
        ("2 2/1 1/nan 1/0", "line 3: expected a number, found 'nan'"),
        ("1 1 1 1/1 A/-inf", "line 3: expected a number, found '-inf'"),
        ("0 2", "line 1: n (the number of points) must be at least 1"),
        ("1 0", "line 1: K (the dimension) must be at least 1"),
        ("1 1 0 1/1 A/1", "line 1: k (the number of neighbours) must be at least 1"),
        ("1 1/5/1/2/0", "line 5: a neighbour count must be a whole number of at least 1"),
        ("1 1/5/1/2/1.5", "line 5: a neighbour count must be a whole number"),
        ("1 1/5/-1", "line 3: t (the number of queries) must be at least 0"),
        ("2.5 1", "line 1: expected a whole number for n"),
        ("3 2/1 1/2 2", "line 3: the input ends at point 3 of 3"),
        ("1 2/1 1", "line 2: the input ends where a whole number for t"),
        ("1 1 1 1/1 A/1/2", "line 4: expected the end of the input after 1 query"),
        ("3 2/1 1/2/3 3 3/0", "line 3: point 2 should have 2 numbers, but the line has 1 value"),
        ("3 2/1 1/2 2 2/3/0", "line 3: point 2 should have 2 numbers, but the line has more"),
        ("2 2/1 1/2 2/3 3/0", "line 4: expected the number of queries alone"),
        ("3 2 1 0/1 1 A/2 B/3 3 3 C", "line 3: training row 2 should have 2 numbers and a label"),
        ("2 2 1 2/1 1 A/2 2 B/1/2 2 2", "line 4: query 1 should have 2 numbers"),
        ("2 2/1 1/2,5 2/0", "writes decimals with a point"),
        ("2000000000 5/1 2 3 4 5", "line 2: the input ends at point 2 of 2000000000"),
        ("3000000000 5", "must be at most 2000000000"),
        ("1 100001", "must be at most 100000"),
        ("1 1 1 0/1 " + "x" * 5000, "line 2: a token is longer than 4096 bytes"),
        ("1 1/" + "1" * 600000, "line 2: a token is longer than 4096 bytes"),
        ("1 1 1 0/1 a\x1b[2J", "line 2: the input is not plain text"),
        ("My points/1 1/5/0", "line 1: expected `n K` (the HDU 4347 format, for `knn closest`) or `n d k m`"),
        ("1 2 3", "`knn classify`"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_input_names_line_and_cause(text, message):
    assert message in failure(stdin=lines(text))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf16_is_named(encoding):
    assert "UTF-16" in failure(stdin=lines("1 1/5/0").encode(encoding))


@pytest.mark.parametrize("text", ["", " \n\n", "\ufeff", "1 1\n5\n0\n", "1 1 1 0\n5 A\n"])
def test_input_without_queries_prints_nothing(text):
    assert output(stdin=text) == ""


def test_the_other_format_is_not_misread():
    """Token by token, the statement's sample is also a valid training input."""
    assert "use `knn closest`" in failure("classify", SAMPLES / "hdu4347.in")
    assert "use `knn classify`" in failure("closest", SAMPLES / "pets.in")
    assert output("classify", stdin=lines("2 1/1 1/0 A/5 B/4")) == "B\n"
    assert output("closest", stdin=lines("1 1 7 1/0 1")) == lines("the closest 1 points are:/7")


def test_a_count_may_share_its_querys_line():
    assert solve(lines("2 2/1 1/5 5/2/0 0 1/6 6/1")) == lines(
        "the closest 1 points are:/1 1/the closest 1 points are:/5 5"
    )


def test_complete_cases_before_an_error_are_answered():
    done = knn(stdin=(SAMPLES / "hdu4347.in").read_text() + lines("2 2/1 1/oops 1"))
    assert (done.returncode, done.stdout) == (1, (SAMPLES / "hdu4347.out").read_text())
    assert "line 12" in done.stderr


def test_too_many_neighbours_give_all_points_and_one_note():
    done = knn(stdin=lines("2 1/1/2/2/0/99999999999/0/3") * 2)
    assert (done.stdout, done.stderr.count("\n")) == (lines("the closest 2 points are:/1/2") * 4, 1)


def test_printed_points_keep_their_exact_value():
    text = lines("3 2/+007 -0/0.12345678901234567890123 1.500/12345678901234567891.0 25E-8/1/0 1/3")
    assert solve(text) == lines(
        "the closest 3 points are:/0.12345678901234567890123 1.5/7 0/12345678901234567891 2.5e-07"
    )


def test_decimals_far_into_a_large_case_are_printed_too():
    text = "100001 1\n" + "7\n" * 100000 + "0.50\n1\n0\n2\n"
    assert solve(text, threads=2) == lines("the closest 2 points are:/0.5/7")


@pytest.mark.parametrize(
    ("labels", "winner"),
    [
        ("10 9", "9"),
        ("10 9 x", "10"),
        ("-1 0", "-1"),
        ("2 2.0 2.0e+00 1 1", "2"),
        ("02134 99999", "02134"),
        ("02 2 1", "2"),
        ("0.10000000000000000001 0.1", "0.1"),
        ("1e999 1e998", "1e+998"),
        ("猫 狗", "狗"),
        ("nan inf", "inf"),
        ("-1 -10 -2.5 3", "-10"),
        ("-0 0 1", "0"),
        ("a-long-common-prefix-b a-long-common-prefix-ab a-long-common-prefix-a", "a-long-common-prefix-a"),
        ("abcdefg abcdef", "abcdef"),
    ],
)
def test_label_order_and_spelling(labels, winner):
    rows = [f"0 {label}" for label in labels.split()]
    assert solve(lines(f"{len(rows)} 1 {len(rows)} 1/{'/'.join(rows)}/0")) == winner + "\n"


@pytest.mark.parametrize("spelling", ["{}", "{}e-3", "row{}", "a-shared-prefix-{}"])
def test_many_labels_are_ordered_as_python_orders_them(spelling):
    tokens = [
        spelling.format(number).encode() for number in random.Random(1).sample(range(-9000, 9000), 5000)
    ]
    labels = labels_from_tokens(Strings.of(tokens), Buffer.arange(len(tokens)))
    key = bytes if spelling[0].isalpha() else float
    assert list(map(key, labels.names)) == sorted(map(key, tokens))
    assert [key(labels.names[index]) for index in labels.values.view()] == list(map(key, tokens))
