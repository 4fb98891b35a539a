"""Brings the columns to a common scale, which is fitted on the reference rows."""

from __future__ import annotations

from cython import (
    Py_ssize_t as Size,
    bint,
    cast,
    cclass,
    cfunc,
    declare,
    double,
    exceptval,
    final,
    inline,
    longlong,
    nogil,
    p_double,
    pointer,
    sizeof,
)
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.knn_cli.predict.tie_sets import Sum, add_each, mean_of
from cython.cimports.libc.float import DBL_EPSILON
from cython.cimports.libc.math import INFINITY, fabs, sqrt

from knn_cli.core.uncertainty import Uncertainty

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

# A range up to this share of a column's magnitude is what a few steps of arithmetic leave of a constant.
ROUNDING_NOISE = declare(double, 16 * DBL_EPSILON)
# A shift of up to so many spreads adds so little error that it is allowed for without reading the column.
SLIGHT_OFFSET = declare(double, 100)


@inline
@cfunc
@exceptval(check=False)
def _is_integer(x: double) -> bint:
    return fabs(x) <= 2.0**53 and x == cast(longlong, x)


def column_ranges(points: Points) -> tuple[Buffer, Buffer]:
    """Return each column's lowest value, and its range, which is 0 if it is constant but for rounding."""
    lows: Buffer
    ranges: Buffer
    lows, ranges = points.bounds()
    for axis in range(points.dims):
        low, high = lows.doubles[axis], ranges.doubles[axis]
        is_noise: bint = high - low <= ROUNDING_NOISE * fabs(low) and not (
            _is_integer(low) and _is_integer(high)
        )
        ranges.doubles[axis] = 0 if is_noise else high - low
    return lows, ranges


@final
@cclass
class Scaler:
    """Maps each coordinate x to (x - shift) / spread, with a shift and a spread for each axis.

    A constant column has an infinite spread, so it maps to zero, for queries too. `fit_scaler` makes one.
    """

    shifts: Buffer
    spreads: Buffer
    summed_rows: Size  # how many rows were summed to find them, which bounds their rounding error

    def __init__(self, shifts: Buffer, spreads: Buffer, summed_rows: Size) -> None:
        self.shifts = shifts
        self.spreads = spreads
        self.summed_rows = summed_rows

    def apply(self, points: Points) -> Points:
        """Return the points scaled, over themselves if released. Raise KnnError if one goes out of range."""
        dims, shifts, spreads = points.dims, self.shifts.doubles, self.spreads.doubles
        scaled: Points = points.reuse_or_allocate()
        with nogil:
            for row in range(points.count):
                point, out = points.values.doubles + row * dims, scaled.values.doubles + row * dims
                for axis in range(dims):
                    out[axis] = (point[axis] - shifts[axis]) / spreads[axis]
        scaled.require_within_limits("a scaled coordinate")
        return scaled

    def uncertainty(self, points: Points, queries: Points) -> Uncertainty:
        """Return the error that `points` and `queries`, which are not yet scaled, will have once they are.

        A decimal was rounded at its magnitude before the shift, so the error grows with shift / spread. A
        column of integers was not rounded.
        """
        offsets = []
        for axis in range(points.dims):
            offset: double = fabs(self.shifts.doubles[axis] / self.spreads.doubles[axis])
            is_exact = offset > SLIGHT_OFFSET and _are_integers(points, axis) and _are_integers(queries, axis)
            offsets.append(0 if is_exact else offset)
        absolute = [2 * DBL_EPSILON * offset for offset in offsets]
        return Uncertainty(
            absolute,
            [error + (self.summed_rows / 2 + 4) * DBL_EPSILON for error in absolute],
            keeps_equals=True,
        )


def fit_scaler(points: Points, method: str, one_hot_ranges: Sequence[range]) -> Scaler:
    """Return the "minmax" or "zscore" scaler for those points. It leaves one-hot axes as they are."""
    shifts: Buffer
    spreads: Buffer
    shifts, spreads = column_ranges(points)
    for axis in range(points.dims):
        if spreads.doubles[axis] == 0:
            spreads.doubles[axis] = INFINITY
    summed_rows = 0
    if method == "zscore":
        _standardise(points, shifts.doubles, spreads.doubles)
        summed_rows = points.count
    for one_hot_axis in [axis for axes in one_hot_ranges for axis in axes]:
        shifts.doubles[shifts.checked(one_hot_axis)] = 0
        spreads.doubles[one_hot_axis] = 1
    return Scaler(shifts, spreads, summed_rows)


@cfunc
def _standardise(points: Points, shifts: p_double, spreads: p_double) -> None:
    """Replace each axis's shift with its mean, and its spread with its standard deviation.

    The spreads must come as the axes' ranges. Squares are summed in those units, so that they cannot
    overflow. The sums are compensated, so the order of the rows does not show.
    """
    dims = points.dims
    sum_bytes: Buffer = Buffer.zeros(b"B", 2 * dims * sizeof(Sum))
    terms: Buffer = Buffer(b"d", dims)
    sums = cast(pointer[Sum], sum_bytes.chars)  # of each axis's coordinates, and then of its squares
    with nogil:
        for row in range(points.count):
            add_each(sums, points.values.doubles + row * dims, dims)
        for axis in range(dims):
            shifts[axis] = mean_of(sums + axis, points.count)
        for row in range(points.count):
            point = points.values.doubles + row * dims
            for axis in range(dims):
                deviation = (point[axis] - shifts[axis]) / spreads[axis]
                terms.doubles[axis] = deviation * deviation
            add_each(sums + dims, terms.doubles, dims)
        for axis in range(dims):
            if sums[dims + axis].rounded > 0:
                spreads[axis] *= sqrt(mean_of(sums + dims + axis, points.count))


def _are_integers(points: Points, axis: Size) -> bool:
    """Return whether every coordinate on that axis is an integer."""
    for row in range(points.count):
        if not _is_integer(points.values.doubles[row * points.dims + axis]):
            return False
    return True
