"""Bounds on what rounding can do to a distance. Two distances tie if their intervals overlap.

An interval holds the exact distance between the numbers as they were written, and also the distance that
any float64 program would compute from them. All distances here are reduced.
"""

from __future__ import annotations

from cython import (
    NULL,
    Py_ssize_t as Size,
    address,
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
    ulonglong as Bits,
    void,
)
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.intrinsics import Wide
from cython.cimports.knn_cli.core.metrics.metric import Metric
from cython.cimports.knn_cli.core.points import Points, PointSet
from cython.cimports.knn_cli.core.sorting import ordered
from cython.cimports.knn_cli.search.exact.error_models import Interval
from cython.cimports.knn_cli.search.kernels.distances import add_difference, rounding_bound, wide_distance
from cython.cimports.libc.float import DBL_EPSILON
from cython.cimports.libc.math import fabs

from knn_cli.core.uncertainty import Uncertainty

# Different numbers stay different, however close: no difference shrinks below this share of itself.
MIN_SHARE = declare(double, 2.0**-20)
# An interval narrower than this share of its length is as good as exact for weights.
NARROW_SHARE = declare(double, 2.0**-36)


@inline
@cfunc
@nogil
@exceptval(check=False)
def _key_of(reduced: double) -> Bits:
    """Return an unsigned integer that orders as the distance does."""
    return cast(Bits, ordered(cast(pointer[longlong], address(reduced))[0])) ^ cast(Bits, 1) << 63


@inline
@cfunc
@nogil
@exceptval(check=False)
def _set_interval(out: pointer[Interval], near: double, reduced: double, far: double) -> void:
    """Write the interval from `near` to `far`, widened if need be to hold `reduced`."""
    out.near, out.far = min(near, reduced), max(far, reduced)
    out.low, out.key, out.high = _key_of(out.near), _key_of(reduced), _key_of(out.far)


@inline
@cfunc
@nogil
@exceptval(check=False)
def _reading_error(x: double) -> double:
    """Return the most that rounding a decimal to x can have changed it: half the spacing of float64 at x.

    It is 0 for an integer, which reads exactly.
    """
    if fabs(x) <= 2.0**53 and x == cast(longlong, x):
        return 0
    exponent: Bits = cast(pointer[Bits], address(x))[0] << 1 >> 53 << 52
    return cast(p_double, address(exponent))[0] * 2.0**-53


def _rounded_axes(points: Points) -> Buffer:
    """Return an int32 for each axis: 1 if some point's coordinate on it is not an integer, or else 0."""
    dims = points.dims
    rounded: Buffer = Buffer.zeros(b"i", dims)
    integer_axes: Size = dims
    for row in range(points.count):
        for axis in range(dims):
            if not rounded.ints[axis] and _reading_error(points.values.doubles[row * dims + axis]):
                rounded.ints[axis] = 1
                integer_axes -= 1
        if not integer_axes:
            break
    return rounded


class RadiusBounds:
    """The radius as a reduced distance: knn's own `limit`, between bounds on what other programs make of it.

    All three are infinite if there is no radius. If the radius `is_firm`, a point is inside or outside by its
    distance as knn ranks it. Otherwise a point whose interval overlaps the bounds may be either.
    """

    def __init__(self, low: float, limit: int | float, high: float, *, is_firm: bool) -> None:
        self.low = low
        self.limit = limit
        self.high = high
        self.is_firm = is_firm


class ErrorModel:
    """Gives the interval of each distance. In this base class float64 is exact, so only equal distances tie.

    `points` and `queries` are from before any change of unit. A `query` is an index into all of `queries`.
    The points are in float64. A row of theirs that is not held gets its rough interval.
    """

    def __init__(self, points: PointSet, queries: Points, metric: Metric, radius: RadiusBounds) -> None:
        self.points = points
        self.queries = queries
        self.metric = metric
        self.depends_on_row = False
        bounds = declare(Interval)
        _set_interval(address(bounds), radius.low, radius.limit, radius.high)
        self.radius = bounds
        self.radius_is_firm = radius.is_firm

    def query_error(self, query: Size) -> double:
        """Return the part of the error in any length from that query that does not grow with the length.

        The other methods take it as their `error`, so that it is computed once for each query.
        """
        return 0

    def tie_limit(self, error: double, reduced: double) -> double:
        """Return a distance, as the index measures, beyond which no point ties with one at `reduced`."""
        return reduced

    def rough_interval(self, error: double, reduced: double, out: pointer[Interval]) -> bint:
        """Write an interval that holds that of any point at that distance, without reading a coordinate.

        Return whether it is tight enough to stand in for the point's own interval.
        """
        _set_interval(out, reduced, reduced, reduced)
        return not self.depends_on_row

    def interval(
        self, query: Size, error: double, row: Size, reduced: double, out: pointer[Interval]
    ) -> void:
        """Write the interval of that row's distance from that query, which the index found as `reduced`."""
        self.rough_interval(error, reduced, out)

    def search_limit(self, queries: Buffer) -> float:
        """Return a limit for those queries that takes in every point that may be within the radius."""
        error = 0.0
        for at in range(queries.size):
            error = max(error, self.query_error(queries.ints[at]))
        return self.tie_limit(error, self.radius.far)


@final
@cclass
class LargeIntegerErrorModel(ErrorModel):
    """The model for integer distances past 2^53. Only equal ones tie, but float64 cannot tell which."""

    def __init__(self, points: PointSet, queries: Points, metric: Metric, radius: RadiusBounds) -> None:
        ErrorModel.__init__(self, points, queries, metric, radius)
        self.depends_on_row = True
        self.radius.low = self.radius.key = self.radius.high = cast(Wide, min(radius.limit, 1 << 127))
        self.radius.near = self.radius.far = self.radius.key

    @cfunc
    @nogil
    @exceptval(check=False)
    def tie_limit(self, error: double, reduced: double) -> double:
        """Return `reduced` with the index's rounding of two distances added."""
        return reduced * (1 + 2 * rounding_bound(self.points.dims))

    @cfunc
    @nogil
    @exceptval(check=False)
    def interval(
        self, query: Size, error: double, row: Size, reduced: double, out: pointer[Interval]
    ) -> void:
        """Write an interval of no width, at the exact 128-bit distance."""
        query_point = self.queries.values.doubles + query * self.queries.dims
        key: Wide = wide_distance(self.metric, query_point, cast(Points, self.points), row)
        out.low = out.key = out.high = key
        out.near = out.far = reduced

    def search_limit(self, queries: Buffer) -> object:  # type: ignore[override]
        """Return the radius itself, as an exact integer."""
        return self.radius.key


@final
@cclass
class DecimalErrorModel(ErrorModel):
    """The model for coordinates that were rounded, either as they were read or as knn computed them.

    With `by_axis`, each pair is bounded axis by axis, so that one large column loosens no other. Without it
    an interval depends on the query and the distance alone, and so never on the order of the rows.
    """

    are_computed: bint  # whether knn computed the coordinates, rather than read them
    # Their `Uncertainty`, in a form that needs no GIL.
    keeps_equals: bint
    absolute: Buffer
    relative: Buffer
    rounded_axes: Buffer  # for each axis, 1 if some point's coordinate may have been rounded
    # The error of a length is at most `query_error(query)` plus this share of the length.
    relative_error: double

    def __init__(
        self,
        points: PointSet,
        queries: Points,
        metric: Metric,
        radius: RadiusBounds,
        uncertainty: Uncertainty | None,
        *,
        by_axis: bint,
    ) -> None:
        ErrorModel.__init__(self, points, queries, metric, radius)
        self.depends_on_row = by_axis
        self.are_computed = uncertainty is not None
        known = uncertainty or Uncertainty.none(points.measured_dims)
        self.keeps_equals = known.keeps_equals
        self.absolute = Buffer.of(b"d", known.absolute)
        self.relative = Buffer.of(b"d", known.relative)
        self.relative_error = rounding_bound(points.measured_dims) + DBL_EPSILON + max(known.relative)
        self.rounded_axes = (
            Buffer.repeat(1, points.dims) if self.are_computed else _rounded_axes(points.held())
        )

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def coordinate_error(self, x: double) -> double:
        """Return the most by which rounding to float64 can have changed the coordinate x."""
        return fabs(x) * DBL_EPSILON if self.are_computed else _reading_error(x)

    @cfunc
    @nogil
    @exceptval(check=False)
    def query_error(self, query: Size) -> double:
        """Return the sum over the axes of the errors in the query's coordinate and in any point's.

        The magnitude of a point's coordinate is at most that of the query's plus their difference. The
        first part is counted here, and `relative_error` covers the second.
        """
        point = self.queries.values.doubles + query * self.points.dims
        total = 0.0
        for axis in range(self.points.measured_dims):
            total += self.coordinate_error(point[axis]) + self.absolute.doubles[axis]
            total += fabs(point[axis]) * DBL_EPSILON * self.rounded_axes.ints[axis]
        return total * self.metric.per_unit

    @cfunc
    @nogil
    @exceptval(check=False)
    def tie_limit(self, error: double, reduced: double) -> double:
        """Return the distance that is five errors longer than `reduced`.

        Each of two intervals extends one error about its centre, which is itself up to one error from the
        exact length. That makes four, and the fifth is a margin.
        """
        return self.metric.reduced(self.metric.length(reduced) * (1 + 5 * self.relative_error) + 5 * error)

    @cfunc
    @nogil
    @exceptval(check=False)
    def rough_interval(self, error: double, reduced: double, out: pointer[Interval]) -> bint:
        """Write the interval that one error on either side gives, and return whether it is narrow."""
        length = self.metric.length(reduced)
        slack = 0.0 if length == 0 and self.keeps_equals else error + self.relative_error * length
        near = self.metric.reduced(max(length - slack, length * MIN_SHARE))
        _set_interval(out, near, reduced, self.metric.reduced(length + slack))
        return slack == 0 or error <= NARROW_SHARE * length

    @cfunc
    @nogil
    @exceptval(check=False)
    def interval(
        self, query: Size, error: double, row: Size, reduced: double, out: pointer[Interval]
    ) -> void:
        """Write the interval axis by axis if that is allowed and is tighter, or else the rough one."""
        rounding = rounding_bound(self.points.measured_dims)
        # Where the arithmetic's own rounding is about as large, a closer look would gain nothing.
        if self.depends_on_row and error > 4 * rounding * self.metric.length(reduced):
            self.interval_by_axis(query, row, reduced, out)
        else:
            self.rough_interval(error, reduced, out)

    @cfunc
    @nogil
    @exceptval(check=False)
    def interval_by_axis(self, query: Size, row: Size, reduced: double, out: pointer[Interval]) -> void:
        """Write the interval between the smallest and the largest difference that each axis can have."""
        dims, per_unit = self.points.measured_dims, self.metric.per_unit
        first = self.queries.values.doubles + query * self.points.dims
        second = self.points.point(row, NULL)
        if second == NULL:
            self.rough_interval(self.query_error(query), reduced, out)
            return
        near = far = 0.0
        if self.points.tags is not None:
            for _ in range(self.points.tags.extra_differences(first, second)):
                near = far = add_difference(self.metric, near, per_unit)
        for axis in range(dims):
            difference: double = fabs(first[axis] - second[axis])
            if difference or not self.keeps_equals:
                slack = self.coordinate_error(first[axis]) + self.coordinate_error(second[axis])
                slack += self.absolute.doubles[axis] + self.relative.doubles[axis] * difference
                smallest: double = max(difference - slack, difference * MIN_SHARE)
                near = add_difference(self.metric, near, smallest * per_unit)
                far = add_difference(self.metric, far, (difference + slack) * per_unit)
        _set_interval(out, near * (1 - rounding_bound(dims)), reduced, far * (1 + rounding_bound(dims)))


@final
@cclass
class ProductErrorModel(ErrorModel):
    """The model for an inner product, whose terms may cancel.

    Reading both factors, multiplying them, and summing in any order err by less than half of `rounding_bound`
    times the sum of the terms' magnitudes. So the whole of it covers knn's own error and another program's.
    """

    share: double  # of that sum, in the metric's units
    magnitudes: Buffer  # for each axis, the largest that any point has

    def __init__(self, points: PointSet, queries: Points, metric: Metric, radius: RadiusBounds) -> None:
        ErrorModel.__init__(self, points, queries, metric, radius)
        self.depends_on_row = True
        self.share = rounding_bound(points.measured_dims) * metric.per_unit
        lows, highs = points.held().bounds()
        self.magnitudes = Buffer.of(b"d", list(map(max, map(abs, lows.view()), map(abs, highs.view()))))

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def error_against(self, query: Size, point: p_double) -> double:
        """Return the bound on the error of that query's product with the point."""
        own, total = self.queries.values.doubles + query * self.queries.dims, 0.0
        for axis in range(self.points.measured_dims):
            total += fabs(own[axis] * point[axis])
        return total * self.share

    @cfunc
    @nogil
    @exceptval(check=False)
    def query_error(self, query: Size) -> double:
        """Return a bound on the error of the query's product with any point."""
        return self.error_against(query, self.magnitudes.doubles)

    @cfunc
    @nogil
    @exceptval(check=False)
    def tie_limit(self, error: double, reduced: double) -> double:
        """Return the distance that is three errors above `reduced`: one for each interval, and a margin."""
        return reduced + 3 * error

    @cfunc
    @nogil
    @exceptval(check=False)
    def rough_interval(self, error: double, reduced: double, out: pointer[Interval]) -> bint:
        """Write the interval of one error on either side. No weight is made of it, so it may stand in."""
        _set_interval(out, reduced - error, reduced, reduced + error)
        return True

    @cfunc
    @nogil
    @exceptval(check=False)
    def interval(
        self, query: Size, error: double, row: Size, reduced: double, out: pointer[Interval]
    ) -> void:
        """Write the interval that the row's own terms give."""
        point = self.points.point(row, NULL)
        self.rough_interval(error if point == NULL else self.error_against(query, point), reduced, out)
