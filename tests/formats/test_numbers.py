"""Reading and writing numbers, against Python's own."""

import random
import struct
from decimal import Decimal

import pytest
from hypothesis import given, strategies as st

from knn_cli.core.limits import LARGEST_MAGNITUDE, SMALLEST_MAGNITUDE
from knn_cli.formats.scan.number_parser import read_number
from knn_cli.formats.write.number_printer import canonical, shortest

NUMBERS = st.from_regex(
    r"[+-]?([0-9]{1,25}(\.[0-9]{0,25})?|\.[0-9]{1,25})([eE][+-]?[0-9]{1,3})?", fullmatch=True
)


def assert_reads_as_python(text):
    in_range = Decimal(text) == 0 or SMALLEST_MAGNITUDE <= abs(float(text)) <= LARGEST_MAGNITUDE
    assert read_number(text.encode()) == (float(text) if in_range else float("inf")), text


@given(NUMBERS)
def test_parser_agrees_with_float(text):
    assert_reads_as_python(text)


def test_parser_rounds_long_and_halfway_numbers_as_float_does():
    rng = random.Random(1)
    for _ in range(30000):
        assert_reads_as_python(f"{rng.randrange(10 ** rng.randint(1, 20))}e{rng.randint(-45, 28)}")
        halfway = Decimal(2 * rng.randrange(2**52, 2**53) + 1) * Decimal(2) ** rng.randint(-4, 9)
        assert_reads_as_python(f"{halfway:f}")
        assert_reads_as_python(repr(rng.gauss(0, 1) * 10.0 ** rng.randint(-9, 9)))


@pytest.mark.parametrize(
    "word",
    ["", "-", "+", ".", "e5", "1e", "1e+", "1.2.3", "--1", "0x10", "1_0", "nan", "inf", "1,5", "٣", "1\0"],
)
def test_words_are_not_numbers(word):
    assert read_number(word.encode()) is None


@given(NUMBERS)
def test_respelling_keeps_the_exact_value(text):
    respelled = canonical(text.encode())
    assert Decimal(respelled.decode()) == Decimal(text)
    assert respelled == canonical(f"{Decimal(text):e}".encode())


def test_shortest_agrees_with_repr():
    rng = random.Random(2)
    for _ in range(30000):
        any_bits = struct.unpack("d", struct.pack("Q", rng.randrange(0x7FF << 52)))[0]
        ordinary = rng.gauss(0, 1) * 10.0 ** rng.randint(-10, 17)
        for value in (
            any_bits,
            ordinary,
            round(ordinary, rng.randint(0, 8)),
            2.0 ** rng.randint(-40, 60),
            rng.randrange(2**53) / 1024,
        ):
            assert Decimal(shortest(value)) == Decimal(repr(value))
    assert [shortest(x) for x in (2.0, -0.0, 1e-5, 0.0001, 1e22, 123.5)] == [
        "2",
        "0",
        "1e-05",
        "0.0001",
        "1e+22",
        "123.5",
    ]
