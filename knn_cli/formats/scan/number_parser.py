"""Reads decimal text as float64, correctly rounded. number_parser.pxd lists the kinds of token.

Short numbers take one exact division (Clinger, 1990), and long ones a 64-bit product (after Lemire, Number
Parsing at a Gigabyte per Second, 2021). The few whose rounding that leaves in doubt go to `strtod`.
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
    inline,
    nogil,
    p_char,
    p_double,
    p_int,
    p_uchar,
    pointer,
    uchar,
    ulonglong as Bits,
    void,
)
from cython.cimports.knn_cli.core.intrinsics import Wide, leading_zeros, little_endian, trailing_zeros
from cython.cimports.knn_cli.formats.scan.number_parser import (
    DECIMAL,
    INTEGER,
    NOT_A_NUMBER,
    OUT_OF_RANGE,
    ROUNDED,
    TOO_LONG,
    WORD,
)
from cython.cimports.libc.math import fabs
from cython.cimports.libc.stdio import snprintf
from cython.cimports.libc.stdlib import strtod
from cython.cimports.libc.string import memcmp, memcpy, memset, strspn

from knn_cli.core import limits

MIN_MAGNITUDE = declare(double, limits.SMALLEST_MAGNITUDE)
MAX_MAGNITUDE = declare(double, limits.LARGEST_MAGNITUDE)
EXACT_BELOW = declare(double, limits.EXACT_INTEGERS)
MAX_LENGTH = declare(Size, limits.MAX_TOKEN_BYTES)
assert MAX_LENGTH <= 4096, "read_token copies a token to the stack"

TENS = declare("unsigned long long[20]")  # the powers of ten that fit 64 bits
FLOAT_TENS = declare("double[23]")  # the powers of ten that a float64 holds exactly
# 10^(i - 40) rounds down to WIDE_TENS[i] * 2^WIDE_SHIFTS[i], and WIDE_TENS[i] has its top bit set.
WIDE_TENS = declare("unsigned long long[64]")
WIDE_SHIFTS = declare("int[64]")


def _fill_tables(ten: int, unit: int) -> None:
    """Compute the tables of powers of ten.

    `ten` is 10 and `unit` is 2^256. They come as arguments to keep them Python integers, which cannot
    overflow.
    """
    for power in range(23):
        FLOAT_TENS[power] = float(pow(ten, power))
    for power in range(20):
        TENS[power] = pow(ten, power)
    for at in range(64):
        scaled = unit * pow(ten, at) // pow(ten, 40)
        WIDE_TENS[at] = scaled >> (scaled.bit_length() - 64)
        WIDE_SHIFTS[at] = scaled.bit_length() - 64 - 256


_fill_tables(10, 1 << 256)


@inline
@cfunc
@nogil
@exceptval(check=False)
def _eight_bytes(at: p_uchar) -> Bits:
    """Load eight bytes, the first into the lowest byte, turning the characters 0 to 9 into their values."""
    word = declare(Bits)
    memcpy(address(word), at, 8)
    return cast(Bits, little_endian(word)) ^ cast(Bits, 0x3030303030303030)


@inline
@cfunc
@nogil
@exceptval(check=False)
def _non_digits(word: Bits) -> Bits:
    """Return a mask whose lowest set bit is in the word's first byte that is not a digit, or 0 if all are."""
    return (word | word + cast(Bits, 0x7676767676767676)) & cast(Bits, 0x8080808080808080)


@inline
@cfunc
@nogil
@exceptval(check=False)
def _digits_value(word: Bits) -> Bits:
    """Return the number that eight digits spell, by combining them into pairs, then fours, then one."""
    word = (word * 2561 >> 8) & cast(Bits, 0x00FF00FF00FF00FF)
    word = (word * 6553601 >> 16) & cast(Bits, 0x0000FFFF0000FFFF)
    return word * cast(Bits, 42949672960001) >> 32


@inline
@cfunc
@nogil
@exceptval(check=False)
def _read_digits(at: p_uchar, mantissa: pointer[Bits], overflow: pointer[bint]) -> Size:
    """Append the run of digits at `at` to `mantissa`, eight at a time, and return the length of the run.

    `overflow` is set if the mantissa grows beyond 19 digits.
    """
    length: Size = 0
    while True:
        word = _eight_bytes(at + length)
        non_digits = _non_digits(word)
        run: Size = trailing_zeros(non_digits) >> 3 if non_digits else 8
        overflow[0] |= mantissa[0] >= TENS[19 - run]
        mantissa[0] = mantissa[0] * TENS[run] + _digits_value(word << (32 - 4 * run) << (32 - 4 * run))
        length += run
        if run < 8:
            return length


@cfunc
@nogil
@exceptval(check=False)
def _wide_value(mantissa: Bits, exponent: Size) -> double:
    """Return mantissa * 10^exponent, correctly rounded, for a mantissa above 0.

    Return -1 if the exponent is outside the table, or if 64 bits cannot tell which way to round.
    """
    if not -40 <= exponent < 24:
        return -1
    zeros = leading_zeros(mantissa)
    # This falls short of the exact product by less than 2, so only a remainder near a half is in doubt.
    product: Bits = cast(Wide, mantissa << zeros) * WIDE_TENS[exponent + 40] >> 64
    dropped: Size = 10 + (product >> 63)
    half: Size = 1 << (dropped - 1)
    rest: Size = product & (2 * half - 1)
    if half - 2 <= rest <= half:
        return -1
    biased_exponent: Bits = 1074 + 64 + dropped - zeros + WIDE_SHIFTS[exponent + 40]
    bits: Bits = (biased_exponent << 52) + (product >> dropped) + (rest > half)
    value = declare(double)
    memcpy(address(value), address(bits), 8)
    return value


@cfunc
@nogil
@exceptval(check=False)
def _is_rounded(start: p_char, end: p_char, mantissa: Bits, overflow: bint, magnitude: double) -> bint:
    """Return whether a token is an integer in plain digits that differs from the `magnitude` read for it.

    Its digits make `mantissa`, unless they `overflow`.
    """
    first: p_char = start + strspn(start, b"+-0")
    if first + strspn(first, b"0123456789") != end:
        return False
    if not overflow:
        return cast(Bits, magnitude) != mantissa
    digits = declare("char[320]")  # enough for any float64
    length: Size = snprintf(digits, 320, b"%.0f", magnitude)
    return length != end - first or memcmp(digits, first, length) != 0


@cfunc
@nogil
@exceptval(check=False)
def _read_long_number(
    start: p_uchar, at: p_uchar, end: p_uchar, mantissa: Bits, overflow: bint, exponent: Size, out: p_double
) -> uchar:
    """Finish a token that has over 15 digits or something after them, and return its kind.

    The token runs from `start` to `end`. Its digits up to `at` have been read as mantissa * 10^exponent,
    unless they `overflow`. Its magnitude is written to `out`.
    """
    if at < end:
        if at[0] | 32 != ord("e"):
            return WORD
        sign: Size = -1 if at[1] == ord("-") else 1
        at += 1 + (at[1] == ord("-") or at[1] == ord("+"))
        written_exponent: Bits = 0
        exponent_overflow: bint = False
        length = _read_digits(at, address(written_exponent), address(exponent_overflow))
        if length == 0 or at + length != end or exponent_overflow or written_exponent >= TENS[15]:
            return WORD
        exponent += sign * cast(Size, written_exponent)
    if mantissa == 0 and not overflow:
        out[0] = 0
        return DECIMAL
    value: double = -1
    if not overflow:
        if mantissa >> 53 == 0 and -22 <= exponent <= 22:
            value = mantissa / FLOAT_TENS[-exponent] if exponent < 0 else mantissa * FLOAT_TENS[exponent]
        else:
            value = _wide_value(mantissa, exponent)
    out[0] = value if value >= 0 else fabs(strtod(cast(p_char, start), NULL))
    if MIN_MAGNITUDE <= out[0] < EXACT_BELOW:
        return DECIMAL
    if not MIN_MAGNITUDE <= out[0] <= MAX_MAGNITUDE:
        return OUT_OF_RANGE
    is_rounded: bint = _is_rounded(cast(p_char, start), cast(p_char, end), mantissa, overflow, out[0])
    return DECIMAL | ROUNDED if is_rounded else DECIMAL


@cfunc
@nogil
@exceptval(check=False)
def _read_magnitude(start: p_uchar, at: p_uchar, end: p_uchar, out: p_double) -> uchar:
    """Read a token of any shape, write its magnitude to `out`, and return its kind. `at` is past its sign."""
    out[0] = 0
    if end - start > MAX_LENGTH:
        return TOO_LONG
    mantissa: Bits = 0
    overflow: bint = False
    digits = _read_digits(at, address(mantissa), address(overflow))
    at += digits
    decimals: Size = 0
    kind: uchar = INTEGER
    if at[0] == ord("."):
        decimals = _read_digits(at + 1, address(mantissa), address(overflow))
        at += 1 + decimals
        kind = DECIMAL
    if digits + decimals == 0:
        return WORD
    if at == end and digits + decimals <= 15:
        out[0] = cast(Size, mantissa) / FLOAT_TENS[decimals]
        return kind
    return _read_long_number(start, at, end, mantissa, overflow, -decimals, out)


def read_numbers(text: p_uchar, edges: p_int, count: Size, values: p_double, kinds: p_uchar) -> void:
    """Write the value and the kind of each of `count` tokens. Token i is text[edges[2i] : edges[2i + 1]].

    A byte that cannot continue a number must follow each token, and then 8 more that may be read. Most
    numbers have up to seven digits before the point and eight after it, and are read without a loop.
    """
    for token in range(count):
        start, end = text + edges[2 * token], text + edges[2 * token + 1]
        negative: Bits = start[0] == ord("-")
        at: p_uchar = start + negative
        word = _eight_bytes(at)
        digits: Size = trailing_zeros(_non_digits(word) | cast(Bits, 1) << 63) >> 3
        integer_part = _digits_value(word << 8 << (56 - 8 * digits))
        decimals: Size = end - at - digits - 1
        value: double = cast(Size, integer_part)
        kind: uchar = INTEGER
        if decimals >= 0 or not digits:
            is_short: bint = cast(Bits, decimals - 1) < 8 and at[digits] == ord(".")
            word = _eight_bytes(at + digits + 1) << (64 - 8 * decimals) if is_short else 0
            if is_short and not _non_digits(word):
                value = cast(Size, integer_part * TENS[decimals] + _digits_value(word)) / FLOAT_TENS[decimals]
                kind = DECIMAL
            else:
                kind = _read_magnitude(start, at + (start[0] == ord("+")), end, values + token)
                value = values[token]
        bits = declare(Bits)
        memcpy(address(bits), address(value), 8)
        cast(pointer[Bits], values)[token] = bits | negative << 63
        kinds[token] = kind


def read_token(token: p_uchar, length: Size, value: p_double) -> uchar:
    """Write one token's value and return its kind. A number that is out of range still gets its value.

    The token is copied first, so it needs no padding.
    """
    if length > MAX_LENGTH:
        return TOO_LONG
    text = declare("unsigned char[4096 + 16]")
    memcpy(text, token, length)
    memset(text + length, 0, 16)
    edges = declare("int[2]", [0, length])
    kind = declare(uchar)
    read_numbers(text, edges, 1, value, address(kind))
    return kind


def read_number(token: bytes) -> float | None:
    """Return the token's value: None if it is not a number, and infinity if it is outside the limits."""
    value = declare(double)
    kind = read_token(cast(p_uchar, token), len(token), address(value))
    if kind == OUT_OF_RANGE:
        return float("inf")
    return None if kind & NOT_A_NUMBER else value


def is_rounded_integer(token: bytes) -> bool:
    """Return whether the token is an integer in plain digits that float64 cannot hold exactly."""
    value = declare(double)
    return read_token(cast(p_uchar, token), len(token), address(value)) & ROUNDED != 0
