"""Points on a grid of 256 steps an axis: a second test, for the many pairs that pass on a few axes.

With P the grid point for p and r(p) = |p - P|, |p - q| >= |P - Q| - r(p) - r(q). A point off the grid's edge
just has a large r. Small whole numbers, such as pixels, are their own codes, and then the bound is exact.
"""

from __future__ import annotations

from cython import (
    Py_ssize_t as Size,
    bint,
    cast,
    declare,
    double,
    int as int32,
    nogil,
    p_ushort,
    pointer,
    short,
)
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.metrics.metric import Metric
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.knn_cli.search.kernels.distances import loose_distance
from cython.cimports.libc.math import sqrt

from knn_cli.core.metrics.p_norms import Euclidean
from knn_cli.core.pool import Pool

EUCLIDEAN = declare(Metric, Euclidean())
SHARED_ROWS = 1000
SLACK = declare(double, 2.0**-28)  # far above float64's rounding, at any d
SMALLEST_STEP = declare(double, 2.0**-400)  # SLACK of it covers underflow


def grid_for(sample: Points, is_integer: bint) -> tuple[Buffer, float]:
    """The origin and the step that span the sample."""
    lows, highs = sample.bounds()
    if is_integer and max(highs.view()) - min(lows.view()) < 256:
        return Buffer.of(b"d", [min(lows.view())] * sample.dims), 1.0
    return lows, max(
        max([high - low for low, high in zip(lows.view(), highs.view(), strict=True)]) / 255, SMALLEST_STEP
    )


class BytePoints:
    def __init__(
        self, points: Points, origin: Buffer, step: double, is_integer: bint, pool: Pool | None = None
    ) -> None:
        self.points = points
        self.origin = origin
        self.step = step
        self.counts_units = is_integer and step == 1
        self.stride = points.dims + points.dims % 2
        self.margin = SLACK * step * 256 * sqrt(points.dims)
        self.codes = Buffer(b"B", points.count * self.stride)
        self.radii = Buffer(b"d", points.count)
        if pool is None:
            self._code_rows(0, points.count)
        else:
            pool.over_range(self._code_rows, points.count, SHARED_ROWS)

    def alike(self, points: Points) -> BytePoints:
        """Those points on the same grid."""
        return BytePoints(points, self.origin, self.step, self.counts_units)

    def _code_rows(self, start: Size, end: Size) -> None:
        dims, origin, step, per_step = self.points.dims, self.origin.doubles, self.step, 1 / self.step
        work: Buffer = Buffer(b"d", 2 * dims)
        moved, rounded = work.doubles, work.doubles + dims
        with nogil:
            for row in range(start, end):
                point, codes = self.points.values.doubles + row * dims, self.codes.chars + row * self.stride
                codes[self.stride - 1] = 0
                for axis in range(dims):
                    moved[axis] = point[axis] - origin[axis]
                for axis in range(dims):
                    codes[axis] = cast(int32, min(max(moved[axis] * per_step + 0.5, 0.0), 255.0))
                for axis in range(dims):
                    rounded[axis] = codes[axis] * step
                self.radii.doubles[row] = sqrt(loose_distance(EUCLIDEAN, moved, rounded, dims))

    def lower_bound(self, row: Size, others: BytePoints, other: Size, exact: pointer[bint]) -> double:
        """On the reduced distance to one of `others`, which are on the same grid."""
        pairs = self.stride // 2
        first, second = (
            cast(p_ushort, self.codes.chars) + row * pairs,
            cast(p_ushort, others.codes.chars) + other * pairs,
        )
        total = 0.0
        for start in range(0, pairs, 1 << 15):  # so many squares of 255 fit 31 bits
            lows = highs = cast(int32, 0)
            for at in range(start, min(start + (1 << 15), pairs)):  # two codes at once need no shuffle
                low: short = (first[at] & 255) - (second[at] & 255)
                high: short = (first[at] >> 8) - (second[at] >> 8)
                lows += low * low
                highs += high * high
            total += cast(double, lows) + highs
        radii = self.radii.doubles[row] + others.radii.doubles[other]
        exact[0] = self.counts_units and radii == 0
        if exact[0]:
            return total
        length = max(self.step * sqrt(total) - radii * (1 + SLACK) - self.margin, 0.0)
        return length * length
