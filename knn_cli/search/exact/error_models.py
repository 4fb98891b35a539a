"""What rounding can do to a distance. Two distances tie if their spans overlap.

A span holds the exact distance between the numbers as written, and any float64 program's.
"""

from __future__ import annotations

from cython import (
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
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.knn_cli.search.exact.error_models import Interval
from cython.cimports.knn_cli.search.kernels.distances import add_difference, rounding_bound, wide_distance
from cython.cimports.libc.float import DBL_EPSILON
from cython.cimports.libc.math import INFINITY, fabs

from knn_cli.core.uncertainty import Uncertainty

# Different numbers stay different, however close: no gap shrinks below this share of itself.
LEAST_SHARE = declare(double, 2.0**-20)
NARROW = declare(double, 2.0**-36)  # a span within this share of its length is as good as exact for weights


@inline
@cfunc
@nogil
@exceptval(check=False)
def _set(out: pointer[Interval], near: double, reduced: double, far: double) -> void:
    out.near, out.far = min(near, reduced), max(far, reduced)
    out.low = cast(pointer[Bits], address(out.near))[0]
    out.key = cast(pointer[Bits], address(reduced))[0]
    out.high = cast(pointer[Bits], address(out.far))[0]


@inline
@cfunc
@nogil
@exceptval(check=False)
def _reading_error(x: double) -> double:
    """Half the spacing of float64 at x; none for an integer, which reads exactly."""
    if fabs(x) <= 2.0**53 and x == cast(longlong, x):
        return 0
    exponent: Bits = cast(pointer[Bits], address(x))[0] << 1 >> 53 << 52
    return cast(p_double, address(exponent))[0] * 2.0**-53


class ErrorModel:
    """This one is for distances that float64 holds exactly."""

    def __init__(self, points: Points, queries: Points, metric: Metric) -> None:
        self.points = points
        self.queries = queries
        self.metric = metric
        self.by_row = False
        unlimited = declare(Interval)
        _set(address(unlimited), INFINITY, INFINITY, INFINITY)
        self.radius = unlimited

    def set_radius(self, low: float, limit: float, high: float, firm: bint) -> None:
        """Reduced. Under a `firm` radius a point is in or out by its own distance, not by its span."""
        _set(address(self.radius), low, limit, high)
        self.firm_radius = firm

    def error(self, query: Size) -> double:
        """The part of the error in any length from that query that does not grow with the length."""
        return 0

    def reach(self, error: double, reduced: double) -> double:
        """No point beyond this, as the index measures, ties with one at `reduced`."""
        return reduced

    def rough_span(self, error: double, reduced: double, out: pointer[Interval]) -> bint:
        """Holds the span of any point at that distance. False if it is too wide to stand in for that."""
        _set(out, reduced, reduced, reduced)
        return not self.by_row

    def span(self, query: Size, error: double, row: Size, reduced: double, out: pointer[Interval]) -> void:
        self.rough_span(error, reduced, out)

    def beyond_radius(self, numbers: Buffer) -> float:
        """A limit for those queries that takes in every point that may be within the radius."""
        error = 0.0
        for at in range(numbers.size):
            error = max(error, self.error(numbers.ints[at]))
        return self.reach(error, self.radius.far)


@final
@cclass
class LargeIntegerErrorModel(ErrorModel):
    """Only equal distances tie, but float64 cannot tell which those are."""

    def set_radius(self, low: float, limit: object, high: float, firm: bint) -> None:
        self.radius.low = self.radius.key = self.radius.high = min(limit, 1 << 127)  # type: ignore[call-overload]
        self.radius.near = self.radius.far = self.radius.key
        self.by_row = True

    @cfunc
    @nogil
    @exceptval(check=False)
    def reach(self, error: double, reduced: double) -> double:
        return reduced * (1 + 2 * rounding_bound(self.points.dims))

    @cfunc
    @nogil
    @exceptval(check=False)
    def span(self, query: Size, error: double, row: Size, reduced: double, out: pointer[Interval]) -> void:
        dims = self.points.dims
        key: Wide = wide_distance(
            self.metric,
            self.queries.values.doubles + query * dims,
            self.points.values.doubles + row * dims,
            dims,
        )
        out.low = out.key = out.high = key
        out.near = out.far = reduced

    def beyond_radius(self, numbers: Buffer) -> object:  # type: ignore[override]
        return self.radius.key


@final
@cclass
class DecimalErrorModel(ErrorModel):
    """Bounds each pair axis by axis, so that one large column loosens nothing else.

    If not `by_pair`, a span depends on the query and the distance alone, and so never on the row order.
    """

    computed: bint
    keeps_equals: bint
    absolute: Buffer
    relative: Buffer
    rounded_axes: Buffer  # where some point is no integer
    growth: double  # of a length's error with the length

    def __init__(
        self, points: Points, queries: Points, metric: Metric, uncertainty: Uncertainty | None, by_pair: bint
    ) -> None:
        ErrorModel.__init__(self, points, queries, metric)
        dims = points.dims
        self.by_row, self.computed = by_pair, uncertainty is not None
        known = uncertainty or Uncertainty.none(dims)
        self.keeps_equals = known.keeps_equals
        self.absolute, self.relative = Buffer.of(b"d", known.absolute), Buffer.of(b"d", known.relative)
        self.growth = rounding_bound(dims) + DBL_EPSILON + max(known.relative)
        self.rounded_axes = Buffer.repeat(self.computed, dims)
        left: Size = 0 if self.computed else dims
        for row in range(points.count):
            for axis in range(dims if left else 0):
                if not self.rounded_axes.ints[axis] and _reading_error(
                    points.values.doubles[row * dims + axis]
                ):
                    self.rounded_axes.ints[axis] = True
                    left -= 1

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def own_error(self, x: double) -> double:
        return fabs(x) * DBL_EPSILON if self.computed else _reading_error(x)

    @cfunc
    @nogil
    @exceptval(check=False)
    def error(self, query: Size) -> double:
        """A point's coordinate is at most the query's plus their gap, and `growth` covers the gap."""
        point = self.queries.values.doubles + query * self.points.dims
        total = 0.0
        for axis in range(self.points.dims):
            total += self.own_error(point[axis]) + self.absolute.doubles[axis]
            total += fabs(point[axis]) * DBL_EPSILON * self.rounded_axes.ints[axis]
        return total * self.metric.per_unit

    @cfunc
    @nogil
    @exceptval(check=False)
    def reach(self, error: double, reduced: double) -> double:
        """Each of two spans has its own width, about a centre that is as far from the exact length."""
        return self.metric.reduced(self.metric.length(reduced) * (1 + 5 * self.growth) + 5 * error)

    @cfunc
    @nogil
    @exceptval(check=False)
    def rough_span(self, error: double, reduced: double, out: pointer[Interval]) -> bint:
        length = self.metric.length(reduced)
        slack = 0.0 if length == 0 and self.keeps_equals else error + self.growth * length
        near = self.metric.reduced(max(length - slack, length * LEAST_SHARE))
        _set(out, near, reduced, self.metric.reduced(length + slack))
        return slack == 0 or error <= NARROW * length

    @cfunc
    @nogil
    @exceptval(check=False)
    def span(self, query: Size, error: double, row: Size, reduced: double, out: pointer[Interval]) -> void:
        # Where the arithmetic's own rounding is about as large, a closer look would gain nothing.
        if self.by_row and error > 4 * rounding_bound(self.points.dims) * self.metric.length(reduced):
            self.span_by_axis(query, row, reduced, out)
        else:
            self.rough_span(error, reduced, out)

    @cfunc
    @nogil
    @exceptval(check=False)
    def span_by_axis(self, query: Size, row: Size, reduced: double, out: pointer[Interval]) -> void:
        dims, per_unit = self.points.dims, self.metric.per_unit
        first, second = self.queries.values.doubles + query * dims, self.points.values.doubles + row * dims
        near = far = 0.0
        for axis in range(dims):
            gap: double = fabs(first[axis] - second[axis])
            if gap or not self.keeps_equals:
                slack = self.own_error(first[axis]) + self.own_error(second[axis])
                slack += self.absolute.doubles[axis] + self.relative.doubles[axis] * gap
                near = add_difference(self.metric, near, max(gap - slack, gap * LEAST_SHARE) * per_unit)
                far = add_difference(self.metric, far, (gap + slack) * per_unit)
        _set(out, near * (1 - rounding_bound(dims)), reduced, far * (1 + rounding_bound(dims)))
