"""Points that stay in their array's own type, and become float64 only one row at a time."""

from __future__ import annotations

from cython import (
    Py_ssize_t as Size,
    cast,
    cclass,
    cfunc,
    char,
    double,
    exceptval,
    final,
    inline,
    int as int32,
    nogil,
    p_double,
    p_float,
    p_schar,
    p_uchar,
    void,
)
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.metrics.metric import Metric
from cython.cimports.knn_cli.core.points import Points, PointSet

from knn_cli.core.buffer import as_buffer


@inline
@cfunc
@nogil
@exceptval(check=False)
def _widen(code: char, stored: p_uchar, dims: Size, divisor: double, out: p_double) -> void:
    """Write a row of that type to `out` in float64, divided by `divisor`. A constant 1 costs no division."""
    if code == ord("B"):
        for axis in range(dims):
            out[axis] = cast(int32, stored[axis]) / divisor
    elif code == ord("b"):
        for axis in range(dims):
            out[axis] = cast(int32, cast(p_schar, stored)[axis]) / divisor
    elif code == ord("f"):
        for axis in range(dims):
            out[axis] = cast(p_float, stored)[axis] / divisor
    else:
        for axis in range(dims):
            out[axis] = cast(p_double, stored)[axis] / divisor


@final
@cclass
class NarrowPoints(PointSet):
    """Rows of bytes, int8, float32 or float64, each of which `metric` embeds as it is read.

    Without a metric the coordinates are the values themselves. It must be one that `embeds_by_dividing`.
    """

    metric: Metric
    divisors: Buffer  # each row's, or 0 until it is first read; empty if the metric divides none
    code: char  # that of `values`, in a form that needs no GIL

    def __init__(self, values: Buffer, dims: Size, metric: Metric | None = None) -> None:
        if values.code not in (b"B", b"b", b"f", b"d") or dims < 1:
            raise TypeError("narrow points are bytes, int8, float32 or float64, and have at least one axis")
        PointSet.__init__(self, values, values.size // dims, dims)
        self.metric = Metric() if metric is None else metric
        self.divisors = Buffer.zeros(b"d", self.count if type(self.metric).embed is not Metric.embed else 0)
        self.code = values.code[0]

    @cfunc
    @nogil
    @exceptval(check=False)
    def point(self, row: Size, scratch: p_double) -> p_double:
        """Write that row's float64 coordinates to `scratch`, and return it."""
        dims, stored = self.dims, self.values.chars + row * self.dims * self.values.item_bytes
        if self.divisors.size and not self.divisors.doubles[row]:  # any thread would store the same
            _widen(self.code, stored, dims, 1, scratch)
            self.divisors.doubles[row] = self.metric.divisor(scratch, dims)
        if self.divisors.size:
            _widen(self.code, stored, dims, self.divisors.doubles[row], scratch)
        else:
            _widen(self.code, stored, dims, 1, scratch)
        return scratch

    def take(self, rows: Buffer | range) -> Points:
        """Return those rows in float64, in that order. `rows` is an int32 buffer or a range of step 1."""
        chosen: Buffer = as_buffer(rows)
        chosen.require_int32()
        out: Buffer = Buffer(b"d", chosen.size * self.dims)
        for at in range(chosen.size):
            if not 0 <= chosen.ints[at] < self.count:
                raise IndexError(f"row {chosen.ints[at]} of {self.count}")
            self.point(chosen.ints[at], out.doubles + at * self.dims)
        return Points(out, self.dims)

    def subset(self, rows: Buffer) -> NarrowPoints:
        """Return a copy of those rows in their own type."""
        return NarrowPoints(self.values.take(rows, self.dims), self.dims, self.metric)
