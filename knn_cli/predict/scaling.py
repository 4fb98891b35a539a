"""Brings the columns to a common scale, fitted on the training rows."""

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

# A range up to this share of a column's size is what a few steps of arithmetic leave of a constant.
ROUNDING_NOISE = declare(double, 16 * DBL_EPSILON)
SLIGHT_OFFSET = declare(double, 100)  # in spreads; a smaller one is allowed for without reading its column


@inline
@cfunc
@exceptval(check=False)
def _is_integer(x: double) -> bint:
    return fabs(x) <= 2.0**53 and x == cast(longlong, x)


def column_ranges(points: Points) -> tuple[Buffer, Buffer]:
    """Each column's lowest value and its range, which is 0 if it is constant but for rounding."""
    lows: Buffer
    spans: Buffer
    lows, spans = points.bounds()
    for axis in range(points.dims):
        low, high = lows.doubles[axis], spans.doubles[axis]
        noise: bint = high - low <= ROUNDING_NOISE * fabs(low) and not (
            _is_integer(low) and _is_integer(high)
        )
        spans.doubles[axis] = 0 if noise else high - low
    return lows, spans


@final
@cclass
class Scaler:
    """Maps x to (x - shift) / spread. A constant column maps to zero, for queries too."""

    shifts: Buffer
    spreads: Buffer
    summed_rows: Size

    def __init__(self, points: Points, method: str, one_hot_ranges: Sequence[range]) -> None:
        """Fit to those points by the method `minmax` or `zscore`. One-hot axes stay as they are."""
        self.shifts, self.spreads = column_ranges(points)
        for axis in range(points.dims):
            if self.spreads.doubles[axis] == 0:
                self.spreads.doubles[axis] = INFINITY
        if method == "zscore":
            self._standardise(points)
        for kept in [axis for axes in one_hot_ranges for axis in axes]:
            self.shifts.doubles[self.shifts.checked(kept)], self.spreads.doubles[kept] = 0, 1

    def _standardise(self, points: Points) -> None:
        """Two passes, in units of the range so that no sum overflows. The order of the rows does not show."""
        dims, shifts, spreads = points.dims, self.shifts.doubles, self.spreads.doubles
        sum_bytes: Buffer = Buffer.zeros(b"B", 2 * dims * sizeof(Sum))
        terms: Buffer = Buffer(b"d", dims)
        sums = cast(pointer[Sum], sum_bytes.chars)
        self.summed_rows = points.count
        with nogil:
            for row in range(points.count):
                add_each(sums, points.values.doubles + row * dims, dims)
            for axis in range(dims):
                shifts[axis] = mean_of(sums + axis, points.count)
            for row in range(points.count):
                point = points.values.doubles + row * dims
                for axis in range(dims):
                    gap = (point[axis] - shifts[axis]) / spreads[axis]
                    terms.doubles[axis] = gap * gap
                add_each(sums + dims, terms.doubles, dims)
            for axis in range(dims):
                if sums[dims + axis].rounded > 0:
                    spreads[axis] *= sqrt(mean_of(sums + dims + axis, points.count))

    def apply(self, points: Points) -> Points:
        """Return the points, scaled. Released points are overwritten."""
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
        """Of `points` and `queries` once scaled. Decimals were rounded at their size before the shift."""
        offsets = []
        for axis in range(points.dims):
            offset: double = fabs(self.shifts.doubles[axis] / self.spreads.doubles[axis])
            exact = offset > SLIGHT_OFFSET and _are_integers(points, axis) and _are_integers(queries, axis)
            offsets.append(0 if exact else offset)
        absolute = [2 * DBL_EPSILON * offset for offset in offsets]
        return Uncertainty(
            absolute,
            [error + (self.summed_rows / 2 + 4) * DBL_EPSILON for error in absolute],
            keeps_equals=True,
        )


def _are_integers(points: Points, axis: Size) -> bool:
    for row in range(points.count):
        if not _is_integer(points.values.doubles[row * points.dims + axis]):
            return False
    return True
