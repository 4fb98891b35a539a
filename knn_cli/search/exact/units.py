"""Converts short decimals to integer multiples of their smallest unit, in which float64 is exact.

A number is *short* if it is an integer up to 2^64, or the nearest float64 to digits / 10^places with digits
below 2^51. No two such decimals share a float64, and rounding value * 10^places finds the digits. `places`
always means decimal places here.
"""

from __future__ import annotations

from cython import (
    Py_ssize_t as Size,
    address,
    bint,
    cast,
    cfunc,
    declare,
    double,
    exceptval,
    inline,
    int as int32,
    longlong,
    nogil,
    p_double,
    pointer,
)
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.intrinsics import SignedWide
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.libc.limits import LLONG_MAX
from cython.cimports.libc.math import fabs

from knn_cli.core import limits

NOT_SHORT = -1
DIGITS_BELOW = 2.0**51  # a short decimal's digits, read as an integer, stay below this
LARGEST_INTEGER = declare(double, limits.LARGEST_INTEGER)
MAX_DECIMAL_PLACES = declare(int32, 22)  # 10^22 is the last power of ten that float64 holds
BLOCK_VALUES = declare(Size, 512)  # values tested together, without a branch

POWERS_OF_TEN = declare("double[23]", [float(f"1e{power}") for power in range(23)])


@inline
@cfunc
@nogil
@exceptval(check=False)
def _nearest_integer(x: double) -> double:
    """Round x, whose magnitude must be below 2^51. Unlike rint, this vectorises on every processor."""
    return (x + 6755399441055744.0) - 6755399441055744.0  # near 1.5 * 2^52, float64 has only integers


@inline
@cfunc
@nogil
@exceptval(check=False)
def _is_multiple(x: double, per_unit: double) -> bint:
    """Return whether x is the nearest float64 to digits / per_unit, for some digits below 2^51."""
    digits = _nearest_integer(x * per_unit)
    return (digits / per_unit == x) & (fabs(digits) < 2.0**51)


@cfunc
@nogil
@exceptval(check=False)
def _decimal_places_of(x: double) -> int32:
    """Return the fewest decimal places in which x can be written, or -1 if it is not short."""
    if fabs(x) <= LARGEST_INTEGER and (fabs(x) >= 2.0**53 or x == cast(longlong, x)):
        return 0
    for places in range(1, MAX_DECIMAL_PLACES + 1):
        if _is_multiple(x, POWERS_OF_TEN[places]):
            return places
    return -1


def decimal_places(points: Points, places: int32, start: Size, end: Size) -> tuple[int, float]:
    """Return the decimal places that the rows from `start` to `end` need, and their largest magnitude.

    The count is at least `places`. It is NOT_SHORT if some coordinate is not short, and the magnitude then
    covers only the coordinates that had been read.
    """
    values, remaining = points.values.doubles + start * points.dims, (end - start) * points.dims
    largest: longlong = 0
    with nogil:
        while remaining > 0 and places >= 0:
            count = min(remaining, BLOCK_VALUES)
            has_longer: longlong = 0
            per_unit = POWERS_OF_TEN[places]
            for at in range(count):
                has_longer |= not (
                    _is_multiple(values[at], per_unit) if places else _is_multiple(values[at], 1)
                )
                largest = max(largest, cast(pointer[longlong], values)[at] & LLONG_MAX)
            if has_longer:  # some value needs more decimal places, so look at each
                for at in range(count):
                    if not _is_multiple(values[at], POWERS_OF_TEN[places]):
                        own_places = _decimal_places_of(values[at])
                        places = max(places, own_places) if own_places >= 0 else own_places
                        if places < 0:
                            break
            values += count
            remaining -= count
    return places, cast(p_double, address(largest))[0]


@inline
@cfunc
@nogil
@exceptval(check=False)
def _as_integer(x: double) -> SignedWide:
    """Convert x, which must be an integer. Through 64 bits, where it fits, that is far quicker."""
    if fabs(x) < 2.0**63:
        return cast(longlong, x)
    return cast(SignedWide, x)


@cfunc
@nogil
@exceptval(check=False)
def _in_units(x: double, places: int32) -> SignedWide:
    """Return x * 10^places as an exact integer. x must be short, with at most so many decimal places."""
    own = _decimal_places_of(x)
    digits: SignedWide = cast(longlong, _nearest_integer(x * POWERS_OF_TEN[own])) if own else _as_integer(x)
    return digits * cast(SignedWide, POWERS_OF_TEN[places - own])


def units_of(values: Buffer, places: int32) -> list[int]:
    """Return each value times 10^places, exactly. They must be short, with at most so many decimal places."""
    return [_in_units(values.doubles[at], places) for at in range(values.size)]


def scale_to_units(points: Points, places: int32, out: Points, start: Size, end: Size) -> None:
    """Write the rows from `start` to `end`, times 10^places, to `out`, which may be `points`.

    The magnitude of every result must be below 2^51.
    """
    source, converted, per_unit = points.values.doubles, out.values.doubles, POWERS_OF_TEN[places]
    with nogil:
        for at in range(start * points.dims, end * points.dims):
            converted[at] = _nearest_integer(source[at] * per_unit)


def shift_to_units(points: Points, places: int32, origin: list[int], out: Points) -> None:
    """Write each coordinate times 10^places, less its axis's `origin`, to `out`, which may be `points`.

    This is slower than `scale_to_units`, but stays exact for coordinates that are too large for that.
    """
    for axis in range(points.dims):
        zero: SignedWide = origin[axis]
        for row in range(points.count):
            at = row * points.dims + axis
            out.values.doubles[at] = cast(longlong, _in_units(points.values.doubles[at], places) - zero)
