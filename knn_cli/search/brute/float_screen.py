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
from cython.cimports.knn_cli.core.metrics.metric import L1, L2, LINF, LP, Metric, Norm
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.knn_cli.search.brute.screen import PANEL, STRIP, TILE, QueryBound, Screen
from cython.cimports.knn_cli.search.kernels.distances import loose_distance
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
    norm: Norm,
    power: int32,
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
            sums[point * PANEL + lane] = weights[point] * factors[lane] if norm == L2 else 0
    for axis in range(dims):
        for point in range(STRIP):
            x = strip[point][axis]
            for lane in range(PANEL):
                if norm == L2:
                    sums[point * PANEL + lane] += x * panel[lane]
                elif norm == L1:
                    sums[point * PANEL + lane] += fabsf(x - panel[lane])
                elif norm == LINF:
                    sums[point * PANEL + lane] = max(sums[point * PANEL + lane], fabsf(x - panel[lane]))
                else:
                    sums[point * PANEL + lane] += _raised(power, fabsf(x - panel[lane]))
        panel += PANEL

    for at in range(TILE if norm == LP else 0):  # infinity would cancel the bias of a point too far out
        sums[at] = min(sums[at], FLT_MAX)
    any_passed: int32 = 0
    times: float32 = -2 if norm == L2 else 1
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
    largest_from_centre: double

    def __init__(self, points: Points, metric: Metric, is_integer: bint, pool: Pool) -> None:
        Screen.__init__(self, points, metric, is_integer)
        self.quantized = Buffer(b"f", points.values.size)
        if metric.norm == L1:
            self.lows, self.highs = points.bounds()
        self.largest_from_centre = max(
            pool.over_range(self._coarsen_rows, points.count, SHARED_COORDINATES // self.dims)
        )

    def _coarsen_rows(self, start: Size, end: Size) -> float:
        """Returns their largest N."""
        largest = 0.0
        with nogil:
            for row in range(start, end):
                from_centre = self.to_float32(
                    self.points.values.doubles + row * self.dims, self.quantized.floats + row * self.dims
                )
                largest = max(largest, from_centre)
                fits: bint = from_centre < INFINITY
                from_centre = 0.0 if self.metric.norm == LP else from_centre
                self.biases.floats[row] = (
                    from_centre * ((self.metric.norm == L2) - self.slack) if fits else -INFINITY
                )
                self.weights.floats[row] = sqrt(from_centre) + FLUSHED_WEIGHT if fits else 0.0
        return largest

    @cfunc
    def prepare(self, queries: Points, query_bounds: pointer[QueryBound]) -> Buffer:
        quantized: Buffer = Buffer(b"f", queries.values.size)
        spare: Buffer = Buffer(b"d", self.dims)
        with nogil:
            for number in range(queries.count):
                place = number * self.dims
                self.prepare_query(
                    queries.values.doubles + place,
                    spare.doubles,
                    quantized.floats + place,
                    query_bounds + number,
                )
        return quantized

    @cfunc
    @nogil
    @exceptval(check=False)
    def prepare_query(
        self, query: p_double, spare: p_double, out: p_float, query_bound: pointer[QueryBound]
    ) -> void:
        """`spare` is room for one point."""
        norm, outside = self.metric.norm, 0.0
        if norm == L1:
            for axis in range(self.dims):
                spare[axis] = min(max(query[axis], self.lows.doubles[axis]), self.highs.doubles[axis])
            outside = loose_distance(self.metric, query, spare, self.dims) * self.distance_scale
            query = spare
        from_centre = self.to_float32(query, out)
        query_bound.error = 0
        if from_centre == INFINITY or outside == INFINITY:
            query_bound.offset = -INFINITY
        elif norm == LP:
            query_bound.offset, query_bound.error = 0, self.slack * from_centre
        elif norm == L2:
            query_bound.offset, query_bound.error = (
                from_centre * (1 - self.fine_slack),
                self.slack * sqrt(from_centre),
            )
        else:
            query_bound.offset = outside * (1 - self.fine_slack) - self.slack * from_centre
        looseness = 4 * self.slack * (self.largest_from_centre + from_centre) + 2 * self.fine_slack * outside
        query_bound.decides = self.is_integer and norm != LP and looseness < self.distance_scale / 2

    @cfunc
    @nogil
    @exceptval(check=False)
    def set_threshold(self, kth_distance: double, query_bound: pointer[QueryBound], aims: p_float) -> void:
        """Rounding the threshold to float32 keeps its order with the estimates."""
        floor = self.dims * FLOOR_PER_AXIS
        if self.metric.norm == LP:  # below the smallest reduced distance, float64 itself may have lost any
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
        norm, dims = self.metric.norm, self.dims
        if norm == L2:
            return _filter_tile(L2, 2, panel, strip, biases, weights, dims, aims, estimates, passed)
        if norm == L1:
            return _filter_tile(L1, 1, panel, strip, biases, weights, dims, aims, estimates, passed)
        if norm == LINF:
            return _filter_tile(LINF, 1, panel, strip, biases, weights, dims, aims, estimates, passed)
        if self.metric.power == 3:
            return _filter_tile(LP, 3, panel, strip, biases, weights, dims, aims, estimates, passed)
        return _filter_tile(
            LP, self.metric.power, panel, strip, biases, weights, dims, aims, estimates, passed
        )
