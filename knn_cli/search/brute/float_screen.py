# A screen's error bounds cover fused multiply-adds, so this module allows them.
# distutils: extra_compile_args = -ffp-contract=fast
"""The screen in float32, for every norm. screen.py defines N, u and slack.

Let D be the reduced distance between a point p and a query q. Rounding the coordinates and summing d terms in
any order, fused or not, errs by less than slack times the sum of the terms' magnitudes (Higham, Accuracy and
Stability of Numerical Algorithms, 3.1). So D is never below estimate + offset - floor, where `floor` covers
the coordinates that were flushed to zero, and:

    norm   estimate                                    offset
    L2     (1 - slack) N(p) - 2 p.q - 2 slack |p||q|   N(q)
    L1     D(p, b) - slack N(p)                        D(b, q) - slack N(b)
    LINF   D(p, q) - slack N(p)                        -slack N(q)

Under L1, b is the point of the points' bounding box that is nearest to q. Then D(p, q) = D(p, b) + D(b, q),
and the second term is computed in float64, so a distant query loosens the bound little.

Under LP the estimate is D itself, and the error is bounded as a length. Rounding lengthens |p - q| by less
than slack (|p - q| + N(q)), so the threshold is the power of the greatest length that can come out for a
point that is near enough.

Under DOT the estimate is L2's without N(p), which is -2 p.q - 2 slack |p||q|, and screen.py gives the
threshold.
"""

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
from cython.cimports.knn_cli.core.metrics.metric import DOT, L1, L2, LINF, LP, Metric, Norm
from cython.cimports.knn_cli.core.points import Points, PointSet
from cython.cimports.knn_cli.search.brute.screen import (
    PANEL,
    STRIP,
    TILE,
    Frame,
    QueryBound,
    Screen,
    product_threshold,
)
from cython.cimports.knn_cli.search.kernels.distances import loose_distance
from cython.cimports.libc.float import FLT_MAX
from cython.cimports.libc.math import INFINITY, fabsf, sqrt

from knn_cli.core.pool import Pool
from knn_cli.search.brute.screen import MIN_PARALLEL_COORDINATES

# These two cover coordinates that were flushed to zero: in each threshold, and in each point's error.
FLOOR_PER_AXIS = declare(double, 2.0**-56)
FLUSHED_ERROR = declare(double, 2.0**-30)


@inline
@cfunc
@nogil
@exceptval(check=False)
def _raised(power: int32, magnitude: float32) -> float32:
    """Raise the magnitude to a power below 64, in a fixed number of steps so that callers vectorise."""
    raised: float32 = 1
    for bit in range(6):
        raised = raised * magnitude if power >> bit & 1 else raised
        magnitude *= magnitude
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
    errors: p_float,
    dims: Size,
    thresholds: p_float,
    estimates: p_float,
    passed: pointer[Bits],
) -> bint:
    """Do `Screen.filter_tile` for one norm, given the strip's coordinates, biases and errors.

    The norm should be a constant. The STRIP x PANEL sums then stay in registers throughout.
    """
    sums = declare("float[TILE]")
    coefficients = thresholds + PANEL
    for point in range(STRIP):
        for lane in range(PANEL):
            sums[point * PANEL + lane] = errors[point] * coefficients[lane] if norm == L2 else 0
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

    if norm == LP:  # a sum that overflowed would cancel the infinite bias of a point that must always pass
        for at in range(TILE):
            sums[at] = min(sums[at], FLT_MAX)
    any_passed: int32 = 0
    multiplier: float32 = -2 if norm == L2 else 1
    for lane in range(PANEL):  # most tiles pass nothing, which each lane's smallest estimate shows sooner
        min_estimate: float32 = multiplier * sums[lane] + biases[0]
        for point in range(1, STRIP):
            min_estimate = min(min_estimate, multiplier * sums[point * PANEL + lane] + biases[point])
        any_passed |= min_estimate <= thresholds[lane]
    if not any_passed:
        return False
    for point in range(STRIP):
        lanes: Bits = 0
        for lane in range(PANEL):
            estimate: float32 = multiplier * sums[point * PANEL + lane] + biases[point]
            estimates[point * PANEL + lane] = estimate
            lanes |= cast(Bits, estimate <= thresholds[lane]) << lane
        passed[point] = lanes
    return True


@final
@cclass
class FloatScreen(Screen):
    """A screen that holds the points in float32. It serves every norm."""

    # The points' bounding box. Only L1 needs it, so under any other norm these are empty.
    lows: Buffer
    highs: Buffer
    max_from_centre: double  # the largest N of any point

    def __init__(self, points: PointSet, metric: Metric, pool: Pool, *, is_integer: bint) -> None:
        dims = points.dims
        frame = Frame(points, metric)
        Screen.__init__(
            self, points, metric, frame, point_words=dims, query_words=dims, is_integer=is_integer
        )
        self.lows, self.highs = points.bounds() if metric.norm == L1 else (Buffer(b"d"), Buffer(b"d"))
        self.max_from_centre = max(
            pool.over_range(self._quantize_rows, points.count, MIN_PARALLEL_COORDINATES // dims)
        )

    def _quantize_rows(self, start: Size, end: Size) -> float:
        """Fill in those rows' coordinates, biases and errors, and return the largest N among them."""
        max_from_centre = 0.0
        bias_factor: double = 1 - self.slack if self.metric.norm == L2 else -self.slack
        if self.metric.norm == DOT:
            bias_factor = 0
        scratch: Buffer = Buffer(b"d", self.dims)
        with nogil:
            for row in range(start, end):
                from_centre = self.frame.to_float32(
                    self.points.point(row, scratch.doubles), self.quantized.floats + row * self.dims
                )
                max_from_centre = max(max_from_centre, from_centre)
                fits: bint = from_centre < INFINITY
                if self.metric.norm == LP:  # all of its allowance for error is in the threshold
                    from_centre = 0.0
                self.biases.floats[row] = from_centre * bias_factor if fits else -INFINITY
                self.point_errors.floats[row] = sqrt(from_centre) + FLUSHED_ERROR if fits else 0.0
        return max_from_centre

    @cfunc
    def quantize_queries(self, queries: Points, query_bounds: pointer[QueryBound]) -> Buffer:
        """Return the queries in float32, row by row, and fill in a QueryBound for each."""
        quantized: Buffer = Buffer(b"f", queries.values.size)
        clamped: Buffer = Buffer(b"d", self.dims)
        with nogil:
            for query in range(queries.count):
                start = query * self.dims
                self.quantize_query(
                    queries.values.doubles + start,
                    clamped.doubles,
                    quantized.floats + start,
                    query_bounds + query,
                )
        return quantized

    @cfunc
    @nogil
    @exceptval(check=False)
    def quantize_query(
        self, query: p_double, clamped: p_double, out: p_float, query_bound: pointer[QueryBound]
    ) -> void:
        """Write one query to `out` in float32, and fill in its bound. `clamped` is scratch for a point."""
        norm = self.metric.norm
        if norm == DOT:
            self.frame.to_direction(query, out, query_bound)
            query_bound.error, query_bound.gives_distance = self.slack, False
            return
        outside = 0.0  # D(b, q)
        if norm == L1:
            for axis in range(self.dims):
                clamped[axis] = min(max(query[axis], self.lows.doubles[axis]), self.highs.doubles[axis])
            outside = loose_distance(self.metric, query, clamped, self.dims) * self.frame.distance_scale
            query = clamped
        from_centre = self.frame.to_float32(query, out)
        query_bound.error = 0
        if from_centre == INFINITY or outside == INFINITY:
            query_bound.offset = -INFINITY
        elif norm == LP:
            query_bound.offset = 0
            query_bound.error = self.slack * from_centre
        elif norm == L2:
            query_bound.offset = from_centre * (1 - self.float64_slack)
            query_bound.error = self.slack * sqrt(from_centre)
        else:
            query_bound.offset = outside * (1 - self.float64_slack) - self.slack * from_centre
        max_error = 4 * self.slack * (self.max_from_centre + from_centre) + 2 * self.float64_slack * outside
        query_bound.gives_distance = (
            self.is_integer and norm != LP and max_error < self.frame.distance_scale / 2
        )

    @cfunc
    @nogil
    @exceptval(check=False)
    def set_threshold(self, kth_distance: double, query_bound: pointer[QueryBound], lane: p_float) -> void:
        """Set the threshold as `Screen.set_threshold` describes.

        Estimates are float32 and rounding is monotone, so rounding the threshold rejects no estimate below
        it.
        """
        floor = self.dims * FLOOR_PER_AXIS
        if self.metric.norm == DOT:
            lane[0] = product_threshold(kth_distance, query_bound) + floor
        elif self.metric.norm == LP:  # distances below 1e-290 may have underflowed in float64, so all pass
            longest = self.metric.length(max(kth_distance, 1e-290)) * self.frame.scale * (1 + 2 * self.slack)
            lane[0] = self.metric.reduced(longest + query_bound.error + floor) + floor - query_bound.offset
        else:
            lane[0] = (
                kth_distance * self.frame.distance_scale * (1 + self.float64_slack)
                + floor
                - query_bound.offset
            )
        lane[PANEL] = query_bound.error

    @cfunc
    @nogil
    @exceptval(check=False)
    def filter_tile(
        self, panel: p_float, thresholds: p_float, rows: p_int, estimates: p_float, passed: pointer[Bits]
    ) -> bint:
        """Screen a tile as `Screen.filter_tile` describes, by the loop that is compiled for this norm."""
        strip = declare("float*[STRIP]")
        biases = declare("float[STRIP]")
        errors = declare("float[STRIP]")
        for point in range(STRIP):
            strip[point] = self.quantized.floats + rows[point] * self.dims
            biases[point] = self.biases.floats[rows[point]]
            errors[point] = self.point_errors.floats[rows[point]]
        norm, dims = self.metric.norm, self.dims
        if norm in (L2, DOT):
            return _filter_tile(L2, 2, panel, strip, biases, errors, dims, thresholds, estimates, passed)
        if norm == L1:
            return _filter_tile(L1, 1, panel, strip, biases, errors, dims, thresholds, estimates, passed)
        if norm == LINF:
            return _filter_tile(LINF, 1, panel, strip, biases, errors, dims, thresholds, estimates, passed)
        if self.metric.power == 3:
            return _filter_tile(LP, 3, panel, strip, biases, errors, dims, thresholds, estimates, passed)
        return _filter_tile(
            LP, self.metric.power, panel, strip, biases, errors, dims, thresholds, estimates, passed
        )
