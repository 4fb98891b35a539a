# A screen's error bounds cover fused multiply-adds, so this module allows them.
# distutils: extra_compile_args = -ffp-contract=fast
"""The screen in float32. screen.py defines N, u and slack.

Let D be the reduced distance between p and q. Rounding the coordinates and summing d terms in any
order, fused or not, errs by under slack times the sum of the terms' sizes (Higham, Accuracy and
Stability of Numerical Algorithms, 3.1). So D is never below estimate + offset - floor:

    fold      estimate                                  offset
    squares   (1 - slack) N(p) - 2 p.q - 2 slack|p||q|  N(q)
    sizes     D(p, c) - slack N(p)                      D(c, q) - slack N(c)
    largest   D(p, q) - slack N(p)                      -slack N(q), where slack = 4u as nothing is summed

c is the point of the points' box that is nearest to q. So a distant query loosens a sum's bound little.
`floor` covers coordinates flushed to zero. Higher powers are bounded as lengths: rounding lengthens
|p - q| by under slack (|p - q| + N(q)), so the threshold is the power of the longest that may come out."""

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
    float as float32,
    inline,
    int as int32,
    nogil,
    p_double,
    p_float,
    p_int,
    pointer,
    ulonglong as Bits,
    void,
)
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.metrics import CUBES, LARGEST, SIZES, SQUARES, Metric
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.knn_cli.search.kernels.distances import loose_distance
from cython.cimports.knn_cli.search.brute.screen import PANEL, STRIP, TILE, QueryBound, Screen
from cython.cimports.libc.float import FLT_MAX
from cython.cimports.libc.math import INFINITY, fabsf, sqrt

from knn_cli.core.pool import Pool
from knn_cli.search.brute.screen import SHARED_COORDINATES

# These two cover coordinates that were flushed to zero.
FLOOR_PER_AXIS = declare(double, 2.0**-56)
FLUSHED_WEIGHT = declare(double, 2.0**-30)


@inline
@cfunc
@nogil
@exceptval(check=False)
def _raised(power: int32, size: float32) -> float32:
    raised: float32 = 1
    for bit in range(6):
        raised = raised * size if power >> bit & 1 else raised
        size *= size
    return raised


@inline
@cfunc
@nogil
@exceptval(check=False)
def _filter_tile(
    fold: int32,
    panel: p_float,
    strip: pointer[p_float],
    biases: p_float,
    weights: p_float,
    dims: Size,
    aims: p_float,
    estimates: p_float,
    passed: pointer[Bits],
) -> bint:
    """The STRIP x PANEL sums stay in registers throughout."""
    sums, thresholds, factors = declare("float[TILE]"), aims, aims + PANEL
    for point in range(STRIP):
        for lane in range(PANEL):
            sums[point * PANEL + lane] = weights[point] * factors[lane] if fold == SQUARES else 0
    for axis in range(dims):
        for point in range(STRIP):
            x = strip[point][axis]
            for lane in range(PANEL):
                if fold == SQUARES:
                    sums[point * PANEL + lane] += x * panel[lane]
                elif fold == SIZES:
                    sums[point * PANEL + lane] += fabsf(x - panel[lane])
                elif fold == LARGEST:
                    sums[point * PANEL + lane] = max(sums[point * PANEL + lane], fabsf(x - panel[lane]))
                else:
                    sums[point * PANEL + lane] += _raised(fold, fabsf(x - panel[lane]))
        panel += PANEL

    for at in range(TILE if fold >= CUBES else 0):  # infinity would cancel the bias of a point too far out
        sums[at] = min(sums[at], FLT_MAX)
    any_passed: int32 = 0
    times: float32 = -2 if fold == SQUARES else 1
    for lane in range(PANEL):
        least: float32 = times * sums[lane] + biases[0]
        for point in range(1, STRIP):
            least = min(least, times * sums[point * PANEL + lane] + biases[point])
        any_passed |= least <= thresholds[lane]
    if not any_passed:
        return False
    for point in range(STRIP):
        lanes: Bits = 0
        for lane in range(PANEL):
            estimate: float32 = times * sums[point * PANEL + lane] + biases[point]
            estimates[point * PANEL + lane] = estimate
            lanes |= cast(Bits, estimate <= thresholds[lane]) << lane
        passed[point] = lanes
    return True


@final
@cclass
class FloatScreen(Screen):
    lows: Buffer
    highs: Buffer
    largest_norm: double

    def __init__(self, points: Points, metric: Metric, is_integer: bint, pool: Pool) -> None:
        Screen.__init__(self, points, metric, is_integer)
        self.quantized = Buffer(b"f", points.values.size)
        if metric.fold == SIZES:
            self.lows, self.highs = points.bounds()
        self.largest_norm = max(
            pool.over_range(self._coarsen_rows, points.count, SHARED_COORDINATES // self.dims)
        )

    def _coarsen_rows(self, start: Size, end: Size) -> float:
        """Returns their largest N."""
        largest = 0.0
        with nogil:
            for row in range(start, end):
                norm = self.to_float32(
                    self.points.values.doubles + row * self.dims, self.quantized.floats + row * self.dims
                )
                largest = max(largest, norm)
                fits: bint = norm < INFINITY
                norm = 0.0 if self.metric.fold >= CUBES else norm
                self.biases.floats[row] = (
                    norm * ((self.metric.fold == SQUARES) - self.slack) if fits else -INFINITY
                )
                self.weights.floats[row] = sqrt(norm) + FLUSHED_WEIGHT if fits else 0.0
        return largest

    @cfunc
    def prepare(self, queries: Points, query_bounds: pointer[QueryBound]) -> Buffer:
        quantized: Buffer = Buffer(b"f", queries.values.size)
        spare: Buffer = Buffer(b"d", self.dims)
        with nogil:
            for number in range(queries.count):
                place = number * self.dims
                self.prepare_query(
                    queries.values.doubles + place, spare.doubles, quantized.floats + place, query_bounds + number
                )
        return quantized

    @cfunc
    @nogil
    @exceptval(check=False)
    def prepare_query(
        self, query: p_double, spare: p_double, out: p_float, query_bound: pointer[QueryBound]
    ) -> void:
        """`spare` is room for one point."""
        fold, outside = self.metric.fold, 0.0
        if fold == SIZES:
            for axis in range(self.dims):
                spare[axis] = min(max(query[axis], self.lows.doubles[axis]), self.highs.doubles[axis])
            outside = loose_distance(fold, query, spare, self.dims) * self.distance_scale
            query = spare
        norm = self.to_float32(query, out)
        query_bound.error = 0
        if norm == INFINITY or outside == INFINITY:
            query_bound.offset = -INFINITY
        elif fold >= CUBES:
            query_bound.offset, query_bound.error = 0, self.slack * norm
        elif fold == SQUARES:
            query_bound.offset, query_bound.error = norm * (1 - self.fine_slack), self.slack * sqrt(norm)
        else:
            query_bound.offset = outside * (1 - self.fine_slack) - self.slack * norm
        looseness = 4 * self.slack * (self.largest_norm + norm) + 2 * self.fine_slack * outside
        query_bound.decides = self.is_integer and fold < CUBES and looseness < self.distance_scale / 2

    @cfunc
    @nogil
    @exceptval(check=False)
    def set_threshold(self, kth_distance: double, query_bound: pointer[QueryBound], aims: p_float) -> void:
        """Rounding the threshold to float32 keeps its order with the estimates."""
        floor = self.dims * FLOOR_PER_AXIS
        if self.metric.fold >= CUBES:  # below the smallest reduced distance, float64 itself may have lost any
            longest = self.metric.length(max(kth_distance, 1e-290)) * self.scale * (1 + 2 * self.slack)
            aims[0] = self.metric.reduced(longest + query_bound.error + floor) + floor - query_bound.offset
        else:
            aims[0] = kth_distance * self.distance_scale * (1 + self.fine_slack) + floor - query_bound.offset
        aims[PANEL] = query_bound.error

    @cfunc
    @nogil
    @exceptval(check=False)
    def filter_tile(
        self, panel: p_float, aims: p_float, rows: p_int, estimates: p_float, passed: pointer[Bits]
    ) -> bint:
        strip = declare("float*[STRIP]")
        biases = declare("float[STRIP]")
        weights = declare("float[STRIP]")
        for point in range(STRIP):
            strip[point] = self.quantized.floats + rows[point] * self.dims
            biases[point], weights[point] = self.biases.floats[rows[point]], self.weights.floats[rows[point]]
        fold, dims = self.metric.fold, self.dims
        if fold == SQUARES:
            return _filter_tile(SQUARES, panel, strip, biases, weights, dims, aims, estimates, passed)
        if fold == SIZES:
            return _filter_tile(SIZES, panel, strip, biases, weights, dims, aims, estimates, passed)
        if fold == LARGEST:
            return _filter_tile(LARGEST, panel, strip, biases, weights, dims, aims, estimates, passed)
        if fold == CUBES:
            return _filter_tile(CUBES, panel, strip, biases, weights, dims, aims, estimates, passed)
        return _filter_tile(max(fold, CUBES), panel, strip, biases, weights, dims, aims, estimates, passed)
