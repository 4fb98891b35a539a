"""Writes numbers as text, in one canonical spelling for each value: `2`, `-0.5`, `1e-05`, `1.5e+20`.

Each writer returns the end of what it wrote, and may overwrite up to NUMBER_BYTES from its start.
"""

from __future__ import annotations

from cython import (
    NULL,
    Py_ssize_t as Size,
    address,
    bint,
    cast,
    cfunc,
    declare,
    double,
    exceptval,
    gil,
    inline,
    longlong,
    nogil,
    p_char,
    p_double,
    p_uchar,
    ulonglong as Bits,
)
from cython.cimports.knn_cli.core.intrinsics import Wide, little_endian, trailing_zeros
from cython.cimports.knn_cli.formats.write.number_printer import NUMBER_BYTES
from cython.cimports.libc.math import fabs
from cython.cimports.libc.stdlib import strtoll
from cython.cimports.libc.string import memcpy, memmove, memset

FIVES = declare("unsigned long long[28]")  # the powers of five that fit 63 bits
FIVES[0] = 1
for _power in range(1, 28):
    FIVES[_power] = 5 * FIVES[_power - 1]


@inline
@cfunc
@nogil
@exceptval(check=False)
def _write_eight_digits(out: p_uchar, value: Bits, padded: bint) -> p_uchar:
    """Write a value below 10^8. If `padded`, it keeps the leading zeros that make it eight digits long.

    The value is split into fours, pairs and single digits side by side, within one 64-bit word.
    """
    word: Bits = value // 10000 | value % 10000 << 32
    high: Bits = (word * 10486 >> 20) & cast(Bits, 0x0000007F0000007F)
    word = high | (word - 100 * high) << 16
    high = (word * 103 >> 10) & cast(Bits, 0x000F000F000F000F)
    word = high | (word - 10 * high) << 8
    zeros = 0 if padded else trailing_zeros(word | cast(Bits, 1) << 56) >> 3
    word = little_endian((word | cast(Bits, 0x3030303030303030)) >> 8 * zeros)
    memcpy(out, address(word), 8)
    return out + 8 - zeros


@inline
@cfunc
@nogil
@exceptval(check=False)
def _write_integer(out: p_uchar, value: longlong) -> p_uchar:
    out[0] = ord("-")
    out += value < 0
    magnitude: Bits = -value if value < 0 else value
    if magnitude < 100_000_000:
        return _write_eight_digits(out, magnitude, padded=False)
    return _write_eight_digits(
        write_integer(out, magnitude // 100_000_000), magnitude % 100_000_000, padded=True
    )


def write_integer(out: p_uchar, value: longlong) -> p_uchar:
    """Write the integer in plain digits, after a minus sign if it is negative."""
    return _write_integer(out, value)


def write_integers(out: p_uchar, values: p_double, count: Size, separator: p_uchar, length: Size) -> p_uchar:
    """Write integers that are held as float64, each followed by the separator of `length` 1 or 2 bytes."""
    for at in range(count):
        out = _write_integer(out, cast(longlong, values[at]))
        memcpy(out, separator, 2)
        out += length
    return out


@cfunc
@nogil
@exceptval(check=False)
def _insert_point(out: p_uchar, length: Size, point: Size) -> p_uchar:
    """Rewrite the `length` digits at `out` as the canonical spelling of 0.digits * 10^point.

    The first digit must not be 0. Very large and very small numbers get an exponent.
    """
    while out[length - 1] == ord("0"):
        length -= 1
    if -4 < point <= 0:
        memmove(out + 2 - point, out, length)
        memset(out, ord("0"), 2 - point)
        out[1] = ord(".")
        return out + 2 - point + length
    if length <= point <= max(16, length):
        memset(out + length, ord("0"), point - length)
        return out + point
    before = point if 0 < point < length else 1
    if length > 1:
        memmove(out + before + 1, out + before, length - before)
        out[before] = ord(".")
        length += 1
    out += length
    if before == point:
        return out
    power = point - 1 if point > 0 else 1 - point
    out[0], out[1], out[2] = ord("e"), ord("+") if point > 0 else ord("-"), ord("0")
    return write_integer(out + 2 + (power < 10), power)


def write_canonical(out: p_uchar, token: p_uchar) -> p_uchar:
    """Write the canonical spelling of a number's text, which keeps its exact decimal value.

    The token must be a valid number that ends in NUL. `out` needs space for it and NUMBER_BYTES more.
    """
    negative: bint = token[0] == ord("-")
    token += negative or token[0] == ord("+")
    out[0] = ord("-")
    digits = out + negative
    length: Size = 0
    point: Size = 0
    after_point: bint = False
    while token[0] and token[0] | 32 != ord("e"):
        if token[0] == ord("."):
            after_point = True
        elif length or token[0] != ord("0"):
            digits[length] = token[0]
            length += 1
            point += not after_point
        else:
            point -= after_point
        token += 1
    if length == 0:
        return write_integer(out, 0)
    return _insert_point(
        digits, length, point + (strtoll(cast(p_char, token + 1), NULL, 10) if token[0] else 0)
    )


@inline
@cfunc
@nogil
@exceptval(check=False)
def _shifted_product(first: Bits, second: Bits, shift: Size) -> Bits:
    """Return first * second >> shift, computed in 128 bits."""
    return cast(Bits, cast(Wide, first) * second >> shift)


@cfunc
def _write_by_python(out: p_uchar, value: double) -> p_uchar:
    """Write the digits that Python's `repr` chooses. Requires the GIL.

    This is a separate function because one with a Python variable takes the GIL on every call.
    """
    text = repr(value).encode()
    return write_canonical(out, cast(p_uchar, text))


def write_shortest(out: p_uchar, value: double) -> p_uchar:
    """Write the shortest decimal that reads back as `value`, and of those the nearest (as in Adams' Ryu).

    For ordinary magnitudes, the interval of numbers that round to `value`, times a power of ten, is exact
    in 128 bits. Other values, and powers of two, whose interval is lopsided, take the GIL and go to Python.
    """
    magnitude: double = fabs(value)
    if magnitude < 2.0**53 and magnitude == cast(longlong, magnitude):
        return write_integer(out, cast(longlong, value))
    bits = declare(Bits)
    memcpy(address(bits), address(magnitude), 8)
    fraction: Bits = bits << 12 >> 12
    binary_exponent: Size = cast(Size, bits >> 52) - 1023
    if not (1e-8 < magnitude < 1e14 and fraction):
        with gil:
            return _write_by_python(out, value)
    decimals: Size = 17 - (binary_exponent * 78913 >> 18)  # 78913 / 2^18 is log10(2); gives 18 or 19 digits
    fives: Bits = FIVES[decimals]
    shift = 53 - binary_exponent - decimals
    twice: Bits = 2 * (fraction | cast(Bits, 1) << 52)
    # The interval's ends are odd multiples of 2^-shift, so never integers: a candidate is in (low, high].
    low, high = _shifted_product(twice - 1, fives, shift), _shifted_product(twice + 1, fives, shift)
    nearest: Bits = _shifted_product(twice, fives, shift)
    inexact: bint = twice * fives << (64 - shift) != 0
    dropped: Bits = 0
    while low // 100_000 < high // 100_000:  # four digits at a time, leaving the last to the loop below
        inexact |= nearest % 10_000 != 0
        low, high, nearest = low // 10_000, high // 10_000, nearest // 10_000
        decimals -= 4
    while low // 10 < high // 10:
        inexact |= dropped != 0
        dropped = nearest % 10
        low, high, nearest = low // 10, high // 10, nearest // 10
        decimals -= 1
    nearest += dropped > 5 or (dropped == 5 and (inexact or nearest & 1 != 0))
    out[0] = ord("-")
    out += value < 0
    length: Size = write_integer(out, nearest) - out
    return _insert_point(out, length, length - decimals)


def canonical(token: bytes) -> bytes:
    """Return the canonical spelling of a token, which must be a valid number."""
    space = bytes(len(token) + NUMBER_BYTES)
    out = cast(p_uchar, space)
    return space[: write_canonical(out, cast(p_uchar, token)) - out]


def shortest(value: double) -> str:
    """Return the shortest decimal that reads back as that finite value, in the canonical spelling."""
    out = declare("unsigned char[NUMBER_BYTES]")
    return cast(p_char, out)[: write_shortest(out, value) - out].decode()
