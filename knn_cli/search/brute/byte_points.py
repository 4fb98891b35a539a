"""Points rounded to a grid of 256 values an axis, for a second test of the pairs that pass a screen.

A screen on a few principal axes passes many pairs. These bytes cover all the axes, and are an eighth as much
to read as float64. Let P be the grid point for p, and r(p) = |p - P| its *radius*. By the triangle
inequality,

    |p - q| >= |P - Q| - r(p) - r(q).

A point beyond the grid's edge just has a large radius. Small integers, such as pixels, lie on the grid, and
then the bound is the exact distance.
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
from cython.cimports.knn_cli.core.points import Points, PointSet
from cython.cimports.knn_cli.search.kernels.distances import loose_distance
from cython.cimports.libc.math import sqrt

from knn_cli.core.metrics.p_norms import Euclidean
from knn_cli.core.pool import Pool

EUCLIDEAN = declare(Metric, Euclidean())
MIN_PARALLEL_ROWS = 1000  # fewer are encoded sooner than a thread wakes
SLACK = declare(double, 2.0**-28)  # far above float64's relative error, in any allowed dimension
MIN_STEP = declare(double, 2.0**-400)  # SLACK times this still covers underflow


def grid_for(sample: Points, *, is_integer: bint) -> tuple[Buffer, float]:
    """Return the origin and the step of a grid that spans the sample. Small integers get a step of 1."""
    lows, highs = sample.bounds()
    if is_integer and max(highs.view()) - min(lows.view()) < 256:
        return Buffer.of(b"d", [min(lows.view())] * sample.dims), 1.0
    widest = max([high - low for low, high in zip(lows.view(), highs.view(), strict=True)])
    return lows, max(widest / 255, MIN_STEP)


class BytePoints:
    """Points on a grid, as one byte for each coordinate and a radius for each point. Serves only L2."""

    def __init__(
        self, points: PointSet, origin: Buffer, step: double, pool: Pool | None = None, *, is_integer: bint
    ) -> None:
        self.points = points
        self.origin = origin
        self.step = step
        self.is_unit_grid = is_integer and step == 1
        self.stride = (points.dims + 63) // 64 * 64
        self.margin = SLACK * step * 256 * sqrt(points.dims)
        self.codes = Buffer(b"B", points.count * self.stride)
        self.radii = Buffer(b"d", points.count)
        if pool is None:
            self._encode_rows(0, points.count)
        else:
            pool.over_range(self._encode_rows, points.count, MIN_PARALLEL_ROWS)

    def on_same_grid(self, points: Points) -> BytePoints:
        """Return other points, such as queries, encoded on this grid."""
        return BytePoints(points, self.origin, self.step, is_integer=self.is_unit_grid)

    def _encode_rows(self, start: Size, end: Size) -> None:
        dims, origin, step = self.points.dims, self.origin.doubles, self.step
        per_step = 1 / step
        scratch: Buffer = Buffer(b"d", 3 * dims)
        shifted, rounded = scratch.doubles, scratch.doubles + dims
        with nogil:
            for row in range(start, end):
                point = self.points.point(row, rounded + dims)
                codes = self.codes.chars + row * self.stride
                for axis in range(dims, self.stride):
                    codes[axis] = 0
                for axis in range(dims):
                    shifted[axis] = point[axis] - origin[axis]
                for axis in range(dims):
                    codes[axis] = cast(int32, min(max(shifted[axis] * per_step + 0.5, 0.0), 255.0))
                for axis in range(dims):
                    rounded[axis] = codes[axis] * step
                self.radii.doubles[row] = sqrt(loose_distance(EUCLIDEAN, shifted, rounded, dims))

    def lower_bound(self, row: Size, others: BytePoints, other_row: Size, is_exact: pointer[bint]) -> double:
        """Return a lower bound on the reduced distance from a row to a row of `others`, on the same grid.

        Set is_exact[0] to whether the bound is the distance itself.
        """
        pairs = self.stride // 64 * 32  # written so that the compiler sees that no loop has a remainder
        first = cast(p_ushort, self.codes.chars) + row * pairs
        second = cast(p_ushort, others.codes.chars) + other_row * pairs
        total = 0.0
        for start in range(0, pairs, 1 << 15):  # so many squares of 255 fit 31 bits
            low_sum = high_sum = cast(int32, 0)
            for at in range(start, min(start + (1 << 15), pairs)):  # two codes at once need no shuffle
                low: short = (first[at] & 255) - (second[at] & 255)
                high: short = (first[at] >> 8) - (second[at] >> 8)
                low_sum += low * low
                high_sum += high * high
            total += cast(double, low_sum) + high_sum
        radii = self.radii.doubles[row] + others.radii.doubles[other_row]
        is_exact[0] = self.is_unit_grid and radii == 0
        if is_exact[0]:
            return total
        length = max(self.step * sqrt(total) - radii * (1 + SLACK) - self.margin, 0.0)
        return length * length
