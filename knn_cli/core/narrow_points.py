"""Points that stay in their array's own type, and become float64 only one row at a time."""

from __future__ import annotations

from cython import (
    Py_ssize_t as Size,
    cast,
    cclass,
    cfunc,
    char,
    exceptval,
    final,
    nogil,
    p_double,
    p_schar,
)
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.metrics.metric import Metric
from cython.cimports.knn_cli.core.points import Points, PointSet

from knn_cli.core.buffer import as_buffer


@final
@cclass
class NarrowPoints(PointSet):
    """Rows of bytes, int8, float32 or float64, each of which `metric` embeds as it is read.

    Without a metric the coordinates are the values themselves. Its embedding must keep the dimension.
    """

    metric: Metric
    code: char  # that of `values`, in a form that needs no GIL

    def __init__(self, values: Buffer, dims: Size, metric: Metric | None = None) -> None:
        if values.code not in (b"B", b"b", b"f", b"d") or dims < 1:
            raise TypeError("narrow points are bytes, int8, float32 or float64, and have at least one axis")
        self.values = values
        self.dims = self.measured_dims = dims
        self.count = values.size // dims
        self.metric = Metric() if metric is None else metric
        self.code = values.code[0]

    @cfunc
    @nogil
    @exceptval(check=False)
    def point(self, row: Size, scratch: p_double) -> p_double:
        """Write that row's float64 coordinates to `scratch`, and return it."""
        dims, first = self.dims, row * self.dims
        unsigned_bytes, floats = self.values.chars + first, self.values.floats + first
        if self.code == ord("B"):
            for axis in range(dims):
                scratch[axis] = unsigned_bytes[axis]
        elif self.code == ord("b"):
            for axis in range(dims):
                scratch[axis] = cast(p_schar, unsigned_bytes)[axis]
        elif self.code == ord("f"):
            for axis in range(dims):
                scratch[axis] = floats[axis]
        else:
            doubles = self.values.doubles + first
            for axis in range(dims):
                scratch[axis] = doubles[axis]
        self.metric.embed_point(scratch, scratch, dims)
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
