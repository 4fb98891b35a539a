"""Short decimals as whole numbers of their smallest unit, in which float64 is exact.

A number is *short* if it is an integer up to 2^53, or the nearest float64 to digits / 10^places with
digits below 2^51. No two such decimals share a float64, and rounding value * 10^places finds the digits.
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
DIGITS_BELOW = 2.0**51
LARGEST_INTEGER = declare(double, limits.EXACT_INTEGERS)
MOST_PLACES = declare(int32, 22)  # 10^22 is the last power of ten that float64 holds
STRETCH = declare(Size, 512)  # values tested together, without a branch

TENS = declare("double[23]", [float(f"1e{power}") for power in range(23)])


@inline
@cfunc
@nogil
@exceptval(check=False)
def _nearest_whole(x: double) -> double:
    """Below 2^51 in size. Unlike rint, this vectorises on every processor."""
    return (x + 6755399441055744.0) - 6755399441055744.0


@inline
@cfunc
@nogil
@exceptval(check=False)
def _fits(x: double, per_unit: double) -> bint:
    digits = _nearest_whole(x * per_unit)
    return (digits / per_unit == x) & (fabs(digits) < 2.0**51)


@cfunc
@nogil
@exceptval(check=False)
def _own_places(x: double) -> int32:
    if fabs(x) <= LARGEST_INTEGER and x == cast(longlong, x):
        return 0
    for places in range(1, MOST_PLACES + 1):
        if _fits(x, TENS[places]):
            return places
    return -1


def decimal_places(points: Points, places: int32, start: Size, end: Size) -> tuple[int, float]:
    """Of those rows: the most places that a coordinate has, from `places` up, and the largest size."""
    values, left = points.values.doubles + start * points.dims, (end - start) * points.dims
    largest: longlong = 0
    with nogil:
        while left > 0 and places >= 0:
            count = min(left, STRETCH)
            misfits: longlong = 0
            per_unit = TENS[places]
            for at in range(count):
                misfits |= not (_fits(values[at], per_unit) if places else _fits(values[at], 1))
                largest = max(largest, cast(pointer[longlong], values)[at] & LLONG_MAX)
            for at in range(count if misfits else 0):
                if not _fits(values[at], TENS[places]):
                    own = _own_places(values[at])
                    places = max(places, own) if own >= 0 else own
                    if places < 0:
                        break
            values += count
            left -= count
    return places, cast(p_double, address(largest))[0]


@cfunc
@nogil
@exceptval(check=False)
def _units(x: double, places: int32) -> SignedWide:
    own = _own_places(x)
    digits: SignedWide = cast(longlong, _nearest_whole(x * TENS[own]) if own else x)
    return digits * cast(SignedWide, TENS[places - own])


def units_of(values: Buffer, places: int32) -> list[int]:
    return [_units(values.doubles[at], places) for at in range(values.size)]


def scale_to_units(points: Points, places: int32, out: Points, start: Size, end: Size) -> None:
    """For those rows, if every result is below 2^51 in size. `out` may be `points`."""
    source, target, per_unit = points.values.doubles, out.values.doubles, TENS[places]
    with nogil:
        for at in range(start * points.dims, end * points.dims):
            target[at] = _nearest_whole(source[at] * per_unit)


def shift_to_units(points: Points, places: int32, origin: list[int], out: Points) -> None:
    """The slow way, for large coordinates: counts the units from `origin`."""
    for axis in range(points.dims):
        zero: SignedWide = origin[axis]
        for row in range(points.count):
            at = row * points.dims + axis
            out.values.doubles[at] = cast(longlong, _units(points.values.doubles[at], places) - zero)
