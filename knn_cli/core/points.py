"""Points in float64, row by row. Every coordinate is finite and within the limits on magnitude."""

from __future__ import annotations

from cython import Py_ssize_t as Size, address, cast, double, p_double, pointer
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.intrinsics import SCATTER
from cython.cimports.libc.limits import LLONG_MAX
from cython.cimports.libc.math import fabs

from knn_cli.core import limits
from knn_cli.core.errors import KnnError


class Points:
    def __init__(self, values: Buffer, dims: Size) -> None:
        if values.code != b"d" or dims < 1:
            raise TypeError("points are float64, and have at least one axis")
        self.is_released = False
        self.values = values
        self.dims = dims
        self.count = values.size // dims

    def release(self) -> None:
        """Promise that the owner will not read these coordinates again, so that their memory can be reused."""
        self.is_released = True

    def reuse_or_allocate(self) -> Points:
        """Return where to write a conversion of these points: over them if released, or else to new memory."""
        return self if self.is_released else Points(Buffer(b"d", self.values.size), self.dims)

    def part(self, start: Size, end: Size) -> Points:
        return Points(self.values.part(start * self.dims, end * self.dims), self.dims)

    def take(self, rows: Buffer | range) -> Points:
        return Points(self.values.take(rows, self.dims), self.dims)

    def sample(self, count: Size) -> Points:
        return self.take(spread_rows(self.count, count))

    def row(self, row: Size) -> tuple[float, ...]:
        return tuple(self.part(row, row + 1).values.view())

    def bounds(self) -> tuple[Buffer, Buffer]:
        """Each axis's lowest and highest coordinate. There must be a point."""
        lows: Buffer = self.values.part(0, self.dims)
        highs: Buffer = self.values.part(0, self.dims)
        dims, low, high = self.dims, lows.doubles, highs.doubles
        for row in range(self.count):
            point = self.values.doubles + row * dims
            for axis in range(dims):
                low[axis], high[axis] = min(low[axis], point[axis]), max(high[axis], point[axis])
        return lows, highs

    def reach(self) -> float:
        """The largest magnitude of a coordinate."""
        bits = cast(pointer[Size], self.values.doubles)
        largest: Size = 0
        for at in range(self.values.size):  # magnitudes order as their bits do, and integers vectorise
            largest = max(largest, bits[at] & LLONG_MAX)
        return cast(p_double, address(largest))[0]

    def require_within_limits(self, what: str) -> None:
        """Raise KnnError about `what` if a computed coordinate is out of range. Input is checked as it is read."""
        smallest: double = limits.SMALLEST_MAGNITUDE
        largest: double = limits.LARGEST_MAGNITUDE
        for at in range(self.values.size):
            size: double = fabs(self.values.doubles[at])
            if not (size == 0 or smallest <= size <= largest):
                raise KnnError(f"{what} is out of range: numbers must be {limits.MAGNITUDES}")


def spread_rows(total: Size, count: Size) -> Buffer:
    """At most `count` ascending rows: one from each equal stretch, jittered against periodic data."""
    count = min(count, total)
    rows: Buffer = Buffer(b"i", count)
    for at in range(count):
        start = at * total // count
        jitter: Size = (at * SCATTER >> 32) % ((at + 1) * total // count - start)
        rows.ints[at] = start + jitter
    return rows
