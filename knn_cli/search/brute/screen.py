"""A float32 filter that rules out most (query, point) pairs and never one that could matter.

Points are centred, scaled and rounded to float32. Let N be the reduced distance from the centre,
D the true one between p and q, u = 2^-24 and slack = 4(d + 8)u. Rounding the coordinates and
summing d terms in any order, fused or not, errs by under 2(d + 8)u(N(p) + N(q) + D) (Higham,
Accuracy and Stability of Numerical Algorithms, 3.1). So a pair with D <= worst always has

    sum + bias(p) <= worst (1 + slack) + floor - bias(q).

Euclidean: sum = -2 p.q and bias = (1 - slack) N. Otherwise sum = D in float32 and bias = -slack N.
`floor` covers coordinates flushed to zero. Points too far out for float32 always pass.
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
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.knn_cli.search.base.distances import (
    BLOCK,
    CHEBYSHEV,
    EUCLIDEAN,
    MANHATTAN,
    distances_from,
)
from cython.cimports.knn_cli.search.base.sorting import select_pairs
from cython.cimports.knn_cli.search.brute.screen import PANEL, STRIP
from cython.cimports.libc.math import INFINITY, fabs, fabsf

from knn_cli.core.pool import Pool

PANEL_WIDTH: int = PANEL


@inline
@cfunc
@nogil
@exceptval(check=False)
def _sift(
    metric: int32,
    panel: p_float,
    strip: pointer[p_float],
    biases: p_float,
    dims: Size,
    thresholds: p_float,
    passed: pointer[Bits],
) -> bint:
    """The STRIP x PANEL sums stay in registers throughout."""
    sums = declare("float[TILE]")
    for point in range(STRIP):
        for lane in range(PANEL):
            sums[point * PANEL + lane] = 0
    for axis in range(dims):
        for point in range(STRIP):
            x = strip[point][axis]
            for lane in range(PANEL):
                if metric == EUCLIDEAN:
                    sums[point * PANEL + lane] += x * panel[lane]
                elif metric == MANHATTAN:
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
            lanes |= cast(Bits, sums[point * PANEL + lane] + biases[point] <= thresholds[lane]) << lane
        passed[point] = lanes
    return True


class Screen:
    def __init__(self, points: Points, metric: int32, pool: Pool) -> None:
        self.points = points
        self.metric = metric
        self.dims = points.dims
        self.slack = (self.dims + 8) * 2.0**-22
        self._fit(points.sample(63))
        self.coarse = Buffer(b"f", points.values.size)
        self.biases = Buffer(b"f", points.count)
        pool.over_range(self._coarsen_rows, points.count, 100_000 // self.dims)

    def _fit(self, sample: Points) -> None:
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
            CHEBYSHEV,
            self.centre.doubles,
            sample.values.doubles,
            rows.ints,
            sample.count,
            self.dims,
            keys.doubles,
        )
        select_pairs(keys.doubles, rows.ints, sample.count, middle)
        self.scale = 1 / keys.doubles[middle] if keys.doubles[middle] > 0 else 1
        self.distance_scale = self.scale * self.scale if self.metric == EUCLIDEAN else self.scale

    def _coarsen_rows(self, start: Size, end: Size) -> None:
        offset = start * self.dims
        with nogil:
            self.coarsen(
                self.points.values.doubles + offset,
                end - start,
                self.coarse.floats + offset,
                self.biases.floats + start,
            )

    def coarsen(self, values: p_double, count: Size, out: p_float, biases: p_float) -> void:
        dims, centre, scale = self.dims, self.centre.doubles, self.scale
        rows = declare("int[BLOCK]")
        norms = declare("double[BLOCK]")
        for at in range(BLOCK):
            rows[at] = at
        for point in range(count):
            if point % BLOCK == 0:
                distances_from(self.metric, centre, values, rows, min(count - point, BLOCK), dims, norms)
            norm = norms[point % BLOCK] * self.distance_scale
            fits: bint = norm < 2.0**100
            biases[point] = norm * ((self.metric == EUCLIDEAN) - self.slack) if fits else -INFINITY
            factor = scale if fits else 0.0
            for axis in range(dims):
                x: double = (values[axis] - centre[axis]) * factor
                out[axis] = x if fabs(x) > 2.0**-60 else 0.0  # subnormal products are very slow
            values += dims
            out += dims

    def threshold(self, worst: double, query_bias: float32) -> float32:
        return worst * self.distance_scale * (1 + self.slack) + self.dims * 2.0**-56 - query_bias

    def sift(self, panel: p_float, thresholds: p_float, rows: p_int, passed: pointer[Bits]) -> bint:
        """Screens STRIP rows against PANEL coarse queries, held axis by axis, Euclidean ones times -2.

        If any pair passes, `passed` gets each row's lanes. A NaN threshold passes nothing.
        """
        strip = declare("float*[STRIP]")
        biases = declare("float[STRIP]")
        for point in range(STRIP):
            strip[point] = self.coarse.floats + rows[point] * self.dims
            biases[point] = self.biases.floats[rows[point]]
        if self.metric == EUCLIDEAN:
            return _sift(EUCLIDEAN, panel, strip, biases, self.dims, thresholds, passed)
        if self.metric == MANHATTAN:
            return _sift(MANHATTAN, panel, strip, biases, self.dims, thresholds, passed)
        return _sift(CHEBYSHEV, panel, strip, biases, self.dims, thresholds, passed)
