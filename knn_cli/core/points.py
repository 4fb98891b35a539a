"""The coordinates of a set of points, with any tags, and a repeatable way to sample them."""

from __future__ import annotations

from cython import Py_ssize_t as Size, address, bint, cast, double, nogil, p_double, pointer
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.intrinsics import SCATTER
from cython.cimports.libc.limits import LLONG_MAX
from cython.cimports.libc.math import fabs

from knn_cli.core import limits
from knn_cli.core.errors import KnnError


class TagAxes:
    """Where a point's tags are. A *tag* is an integer after the measured axes that is only ever compared.

    They come in this order:

        scope        A neighbour must have the query's. It is 0 for all if no option divides the rows.
        categories   One for each *text column* that has too many of them for a one-hot axis each.
        subject      If there is one, a neighbour must not have the query's.

    Such a column also has a *pair* of measured axes, which stand for all of its one-hot axes. The pair holds
    (x, 0), where x is the value of the hot axis, or 0 for an unseen category. Against a point of another
    category the query's pair is swapped to (0, x), and the norm then gives what the one-hot axes would.
    """

    def __init__(self, measured_dims: Size, pair_axes: list[int], *, has_subject: bint) -> None:
        self.scope_axis = measured_dims
        self.pair_axes = Buffer.of(b"i", pair_axes)
        self.subject_axis = measured_dims + 1 + self.pair_axes.size if has_subject else -1

    def extra_differences(self, query: p_double, point: p_double) -> Size:
        """Return how many differences of 1 the swaps add between two points whose hot axes hold 1."""
        count: Size = 0
        for column in range(self.pair_axes.size):
            tag = self.scope_axis + 1 + column
            count += 2 * (query[tag] != point[tag] and query[self.pair_axes.ints[column]] != 0)
        return count


class PointSet:
    """`count` points of `dims` coordinates each, which brute force can read without knowing their type.

    `values` holds them row by row, but only `Points` promises that they are the float64 coordinates.
    """

    def __init__(self, values: Buffer, count: Size, dims: Size, tags: TagAxes | None = None) -> None:
        self.values = values
        self.count = count
        self.dims = dims
        self.tags = tags
        self.measured_dims = dims if self.tags is None else self.tags.scope_axis

    def point(self, row: Size, scratch: p_double) -> p_double:
        """Return where that row's float64 coordinates are: in `scratch`, unless they are stored as such.

        `scratch` may be NULL where they are. `FetchedRows` returns NULL for a row that it lacks.
        """
        return self.values.doubles + row * self.dims

    def take(self, rows: Buffer | range) -> Points:
        """Return a copy of those rows, in that order. `rows` is an int32 buffer or a range of step 1."""
        raise NotImplementedError

    def held(self) -> Points:
        """Return the points that are in memory as float64, without a copy. `NarrowPoints` cannot.

        If they are not all, they have the same bounding box, and fractions on the same axes.
        """
        raise NotImplementedError

    def subset(self, rows: Buffer) -> PointSet:
        """Return a copy of those rows, in that order, that takes no more memory a row than these do."""
        return self.take(rows)

    def sample(self, count: Size) -> Points:
        """Return a copy of at most `count` rows, spread evenly. The same rows are chosen every time."""
        return self.take(spread_rows(self.count, count))

    def bounds(self) -> tuple[Buffer, Buffer]:
        """Return each axis's lowest coordinate, and each axis's highest. There must be a point."""
        lows: Buffer = self.take(range(1)).values
        highs: Buffer = lows.part(0, self.dims)
        scratch: Buffer = Buffer(b"d", self.dims)
        dims, low, high = self.dims, lows.doubles, highs.doubles
        for row in range(self.count):
            point = self.point(row, scratch.doubles)
            for axis in range(dims):
                low[axis], high[axis] = min(low[axis], point[axis]), max(high[axis], point[axis])
        return lows, highs


class Points(PointSet):
    """`count` points of `dims` float64 coordinates each, stored row by row in the buffer `values`.

    Every coordinate is finite and within the limits on magnitude, except that NaN stands for a missing
    value until it is imputed. Only the points that an index sees may have `tags`, which count in `dims`.
    """

    def __init__(self, values: Buffer, dims: Size, tags: TagAxes | None = None) -> None:
        if values.code != b"d" or dims < 1:
            raise TypeError("points are float64, and have at least one axis")
        PointSet.__init__(self, values, values.size // dims, dims, tags)
        self.is_released = False

    def held(self) -> Points:
        """Return the points that are in memory, which here are all."""
        return self

    def release(self) -> None:
        """Promise that the owner will not read these coordinates again, so that they may be overwritten."""
        self.is_released = True

    def reuse_or_allocate(self) -> Points:
        """Return where to write a conversion of these points: over them if released, or else new memory."""
        return self if self.is_released else Points(Buffer(b"d", self.values.size), self.dims)

    def part(self, start: Size, end: Size) -> Points:
        """Return a copy of the rows from `start` up to, but not including, `end`."""
        return Points(self.values.part(start * self.dims, end * self.dims), self.dims, self.tags)

    def take(self, rows: Buffer | range) -> Points:
        """Return a copy of those rows, in that order. `rows` is an int32 buffer or a range of step 1."""
        return Points(self.values.take(rows, self.dims), self.dims, self.tags)

    def with_tags(self, tags: TagAxes, columns: list[Buffer]) -> Points:
        """Return a copy with an axis appended for each of the int32 columns, which `tags` describes."""
        dims: Size = self.dims + len(columns)
        out: Buffer = Buffer(b"d", self.count * dims)
        with nogil:
            for row in range(self.count):
                for axis in range(self.dims):
                    out.doubles[row * dims + axis] = self.values.doubles[row * self.dims + axis]
        column: Buffer
        for axis in range(self.dims, dims):
            column = columns[axis - self.dims]
            column.require_int32()
            if column.size != self.count:
                raise ValueError(f"{column.size} tags for {self.count} points")
            for row in range(self.count):
                out.doubles[row * dims + axis] = column.ints[row]
        return Points(out, dims, tags)

    def select(self, rows: Buffer, axes: list[int]) -> Points:
        """Return a copy of those rows on those axes alone, all of which are then measured."""
        chosen: Buffer = Buffer.arange(self.dims).take(Buffer.of(b"i", axes))
        out: Buffer = Buffer(b"d", rows.size * chosen.size)
        if rows.size:
            self.values.checked(rows.largest() * self.dims)
        with nogil:
            for at in range(rows.size):
                point = self.values.doubles + rows.ints[at] * self.dims
                for axis in range(chosen.size):
                    out.doubles[at * chosen.size + axis] = point[chosen.ints[axis]]
        return Points(out, chosen.size)

    def row(self, row: Size) -> tuple[float, ...]:
        """Return one point's coordinates as a tuple."""
        return tuple(self.part(row, row + 1).values.view())

    def max_magnitude(self) -> float:
        """Return the largest absolute value of any coordinate, or 0 if there are no points."""
        bits = cast(pointer[Size], self.values.doubles)
        largest: Size = 0
        for at in range(self.values.size):  # magnitudes order as their bits do, and integers vectorise
            largest = max(largest, bits[at] & LLONG_MAX)
        return cast(p_double, address(largest))[0]

    def require_within_limits(self, what: str) -> None:
        """Raise KnnError, which names `what`, if the magnitude of a coordinate is outside the limits.

        This is for computed coordinates. Those of the input are checked as they are read.
        """
        smallest: double = limits.SMALLEST_MAGNITUDE
        largest: double = limits.LARGEST_MAGNITUDE
        for at in range(self.values.size):
            magnitude: double = fabs(self.values.doubles[at])
            if not (magnitude == 0 or smallest <= magnitude <= largest):
                raise KnnError(f"{what} is out of range: numbers must be {limits.MAGNITUDES}")


def spread_rows(total: Size, count: Size) -> Buffer:
    """Return min(count, total) ascending rows below `total`, one from each of so many equal ranges.

    A hash picks the row within each range, so that periodic data does not bias the sample.
    """
    count = min(count, total)
    rows: Buffer = Buffer(b"i", count)
    for at in range(count):
        start = at * total // count
        jitter: Size = (at * SCATTER >> 32) % ((at + 1) * total // count - start)
        rows.ints[at] = start + jitter
    return rows
