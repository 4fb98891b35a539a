"""A float32 filter that rules out most (query, point) pairs and never one that could matter.

Points are centred, scaled and rounded to float32. Let N be the reduced distance from the centre, D the
one between p and q, u = 2^-24 and slack = 2(d + 8)u. Rounding the coordinates and summing d terms in any
order, fused or not, errs by under slack times the sum of the terms' sizes (Higham, Accuracy and
Stability of Numerical Algorithms, 3.1). So D is never below estimate + offset - floor:

    fold      estimate                                  offset
    squares   (1 - slack) N(p) - 2 p.q - 2 slack|p||q|  N(q)
    sizes     D(p, c) - slack N(p)                      D(c, q) - slack N(c)
    largest   D(p, q) - slack N(p)                      -slack N(q), where slack = 4u as nothing is summed

c is the point of the points' box that is nearest to q. So a distant query loosens a sum's bound little.
`floor` covers coordinates flushed to zero. Points and queries too far out for float32 always pass.
"""

from __future__ import annotations

from cython import (
    Py_ssize_t as Size,
    bint,
    cast,
    cfunc,
    declare,
    double,
    exceptval,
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
from cython.cimports.knn_cli.core.metrics import LARGEST, SIZES, SQUARES, Metric
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.knn_cli.core.sorting.pairs import select_pairs
from cython.cimports.knn_cli.search.base.distances import distances_from, loose_distance, rounding_bound
from cython.cimports.knn_cli.search.brute.screen import PANEL, STRIP, Bearing
from cython.cimports.libc.math import INFINITY, NAN, fabs, fabsf, sqrt

from knn_cli.core.pool import Pool

PANEL_WIDTH: int = PANEL
CENTRE_SAMPLE = 63
SHARED_COORDINATES = 100_000  # fewer are not worth a thread
LARGEST_NORM = declare(double, 2.0**100)  # sums of such terms cannot overflow float32
# Smaller coordinates are flushed to zero, as subnormal products are very slow. The next two cover that.
SMALLEST_COARSE = declare(double, 2.0**-60)
FLOOR_PER_AXIS = declare(double, 2.0**-56)
FLUSHED_WEIGHT = declare(double, 2.0**-30)


@inline
@cfunc
@nogil
@exceptval(check=False)
def _sift(
    fold: int32,
    panel: p_float,
    strip: pointer[p_float],
    biases: p_float,
    weights: p_float,
    dims: Size,
    thresholds: p_float,
    factors: p_float,
    estimates: p_float,
    passed: pointer[Bits],
) -> bint:
    """The STRIP x PANEL sums stay in registers throughout."""
    sums = declare("float[TILE]")
    for point in range(STRIP):
        for lane in range(PANEL):
            sums[point * PANEL + lane] = -weights[point] * factors[lane] if fold == SQUARES else 0
    for axis in range(dims):
        for point in range(STRIP):
            x = strip[point][axis]
            for lane in range(PANEL):
                if fold == SQUARES:
                    sums[point * PANEL + lane] += x * panel[lane]
                elif fold == SIZES:
                    sums[point * PANEL + lane] += fabsf(x - panel[lane])
                else:
                    sums[point * PANEL + lane] = max(sums[point * PANEL + lane], fabsf(x - panel[lane]))
        panel += PANEL

    any_passed: int32 = 0
    for lane in range(PANEL):
        least: float32 = sums[lane] + biases[0]
        for point in range(1, STRIP):
            least = min(least, sums[point * PANEL + lane] + biases[point])
        any_passed |= least <= thresholds[lane]
    if not any_passed:
        return False
    for point in range(STRIP):
        lanes: Bits = 0
        for lane in range(PANEL):
            estimate: float32 = sums[point * PANEL + lane] + biases[point]
            estimates[point * PANEL + lane] = estimate
            lanes |= cast(Bits, estimate <= thresholds[lane]) << lane
        passed[point] = lanes
    return True


class Screen:
    """If `whole`, every coordinate is a whole number, and so is every reduced distance."""

    def __init__(self, points: Points, metric: Metric, whole: bint) -> None:
        if metric.fold not in (SQUARES, SIZES, LARGEST):
            raise ValueError("the screen has no bound for this fold")
        self.points = points
        self.metric = metric
        self.whole = whole
        self.dims = points.dims
        self.slack = 2.0**-22 if metric.fold == LARGEST else (self.dims + 8) * 2.0**-23
        self.fine_slack = 4 * rounding_bound(self.dims)  # for what is computed in float64
        self.coarse = Buffer(b"f", points.values.size)
        self.biases = Buffer(b"f", points.count)
        self.weights = Buffer(b"f", points.count)

    def fit(self, pool: Pool) -> None:
        self._find_centre(self.points.sample(CENTRE_SAMPLE))
        if self.metric.fold == SIZES:
            self.lows, self.highs = self.points.bounds()
        grain = SHARED_COORDINATES // self.dims
        self.largest_norm = max(pool.over_range(self._coarsen_rows, self.points.count, grain))

    def _find_centre(self, sample: Points) -> None:
        """Takes the centre and the scale from medians, which outliers do not move."""
        keys: Buffer = Buffer(b"d", sample.count)
        rows: Buffer = Buffer.counting(sample.count)
        middle = sample.count // 2
        self.centre = Buffer(b"d", self.dims)
        for axis in range(self.dims):
            for at in range(sample.count):
                keys.doubles[at] = sample.values.doubles[at * self.dims + axis]
            select_pairs(keys.doubles, rows.ints, sample.count, middle)
            self.centre.doubles[axis] = keys.doubles[middle]
        distances_from(
            LARGEST,
            self.centre.doubles,
            sample.values.doubles,
            rows.ints,
            sample.count,
            self.dims,
            keys.doubles,
        )
        select_pairs(keys.doubles, rows.ints, sample.count, middle)
        self.scale = 1 / keys.doubles[middle] if keys.doubles[middle] > 0 else 1
        self.distance_scale = self.metric.reduced(self.scale)

    def _coarsen_rows(self, start: Size, end: Size) -> float:
        """Returns their largest N."""
        largest = 0.0
        with nogil:
            for row in range(start, end):
                norm = self.coarsen(
                    self.points.values.doubles + row * self.dims, self.coarse.floats + row * self.dims
                )
                largest = max(largest, norm)
                fits: bint = norm < INFINITY
                self.biases.floats[row] = (
                    norm * ((self.metric.fold == SQUARES) - self.slack) if fits else -INFINITY
                )
                self.weights.floats[row] = sqrt(norm) + FLUSHED_WEIGHT if fits else 0.0
        return largest

    def coarsen(self, point: p_double, out: p_float) -> double:
        """Returns N, scaled, or infinity for a point that float32 cannot hold."""
        dims, centre, scale, fold = self.dims, self.centre.doubles, self.scale, self.metric.fold
        for axis in range(dims):
            x: double = (point[axis] - centre[axis]) * scale
            out[axis] = x if fabs(x) > SMALLEST_COARSE else 0.0
        norm: double = loose_distance(fold, point, centre, dims) * self.distance_scale
        if norm < LARGEST_NORM:
            return norm
        for axis in range(dims):
            out[axis] = 0
        return cast(double, INFINITY)

    def prepare_query(
        self, query: p_double, spare: p_double, out: p_float, bearing: pointer[Bearing]
    ) -> void:
        """`spare` is room for one point."""
        fold, outside = self.metric.fold, 0.0
        if fold == SIZES:
            for axis in range(self.dims):
                spare[axis] = min(max(query[axis], self.lows.doubles[axis]), self.highs.doubles[axis])
            outside = loose_distance(fold, query, spare, self.dims) * self.distance_scale
            query = spare
        norm = self.coarsen(query, out)
        bearing.factor = 0
        if norm == INFINITY or outside == INFINITY:
            bearing.offset = -INFINITY
        elif fold == SQUARES:
            bearing.offset, bearing.factor = norm * (1 - self.fine_slack), 2 * self.slack * sqrt(norm)
        else:
            bearing.offset = outside * (1 - self.fine_slack) - self.slack * norm
        looseness = 4 * self.slack * (self.largest_norm + norm) + 2 * self.fine_slack * outside
        bearing.decides = self.whole and looseness < self.distance_scale / 2

    def threshold(self, worst: double, bearing: pointer[Bearing]) -> float32:
        """No point up to `worst` has a larger estimate. Rounding to float32 keeps that order."""
        if worst < 0:
            return cast(float32, NAN)
        floor = self.dims * FLOOR_PER_AXIS
        return cast(float32, worst * self.distance_scale * (1 + self.fine_slack) + floor - bearing.offset)

    def sift(
        self,
        panel: p_float,
        thresholds: p_float,
        factors: p_float,
        rows: p_int,
        estimates: p_float,
        passed: pointer[Bits],
    ) -> bint:
        """Screens STRIP rows against PANEL coarse queries, held axis by axis, and for squares times -2.

        If any pair passes, `passed` gets each row's lanes. A NaN threshold passes nothing.
        """
        strip = declare("float*[STRIP]")
        biases = declare("float[STRIP]")
        weights = declare("float[STRIP]")
        for point in range(STRIP):
            strip[point] = self.coarse.floats + rows[point] * self.dims
            biases[point], weights[point] = self.biases.floats[rows[point]], self.weights.floats[rows[point]]
        if self.metric.fold == SQUARES:
            return _sift(
                SQUARES, panel, strip, biases, weights, self.dims, thresholds, factors, estimates, passed
            )
        if self.metric.fold == SIZES:
            return _sift(
                SIZES, panel, strip, biases, weights, self.dims, thresholds, factors, estimates, passed
            )
        return _sift(
            LARGEST, panel, strip, biases, weights, self.dims, thresholds, factors, estimates, passed
        )
