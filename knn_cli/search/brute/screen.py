# A screen's error bounds cover fused multiply-adds, so this module allows them.
# distutils: extra_compile_args = -ffp-contract=fast
"""A screen rules out most (query, point) pairs by cheap arithmetic, and never one that could matter.

Every screen works on points that are centred, scaled and rounded to float32. N is the reduced distance from
the centre, u = 2^-24 and slack = 2(d + 8)u. Points and queries too far out for float32 always pass.
"""

from __future__ import annotations

from cython import bint, cast, declare, double, p_double, p_float, p_int, pointer, ulonglong as Bits, void
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.metrics.metric import LINF, LP, Metric
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.knn_cli.core.sorting import select_pairs
from cython.cimports.knn_cli.search.brute.byte_points import BytePoints
from cython.cimports.knn_cli.search.brute.screen import PANEL, QueryBound
from cython.cimports.knn_cli.search.kernels.distances import distances_from, loose_distance, rounding_bound
from cython.cimports.libc.math import INFINITY, fabs

from knn_cli.core.metrics.p_norms import Chebyshev

PANEL_WIDTH: int = PANEL
CENTRE_SAMPLE = 63
SHARED_COORDINATES = 100_000  # fewer are not worth a thread
LARGEST_NORM = declare(double, 2.0**100)  # sums of such terms cannot overflow float32
# Smaller coordinates are flushed to zero, as subnormal products are very slow.
SMALLEST_COARSE = declare(double, 2.0**-60)


class Screen:
    """If `is_integer`, every coordinate is a whole number, and so is every reduced distance."""

    def __init__(self, points: Points, metric: Metric, is_integer: bint) -> None:
        self.points = points
        self.metric = metric
        self.is_integer = is_integer
        self.is_rough = False
        self.centre_metric = Chebyshev() if metric.norm == LP else metric
        self.dims = self.words = points.dims
        self.slack = 2.0**-22 if metric.norm == LINF else (self.dims + 8) * 2.0**-23
        self.fine_slack = 4 * rounding_bound(self.dims)  # for what is computed in float64
        self.biases = Buffer(b"f", points.count)
        self.weights = Buffer(b"f", points.count)
        self.quantized = Buffer(b"f")
        self.second: BytePoints = cast(BytePoints, None)
        self._find_centre(points.sample(CENTRE_SAMPLE))

    def prepare(self, queries: Points, query_bounds: pointer[QueryBound]) -> Buffer:
        """Fills in their bearings, and returns the coarse queries, `words` each."""
        raise NotImplementedError

    def set_threshold(self, kth_distance: double, query_bound: pointer[QueryBound], aims: p_float) -> void:
        """Sets a lane's threshold, aims[0], and its factor, aims[PANEL], so that all up to `kth_distance` pass."""

    def filter_tile(
        self, panel: p_float, aims: p_float, rows: p_int, estimates: p_float, passed: pointer[Bits]
    ) -> bint:
        """Screens STRIP rows against PANEL coarse queries, held word by word.

        If any pair passes, `passed` gets each row's lanes. A NaN threshold passes nothing.
        """
        return False

    def _find_centre(self, sample: Points) -> None:
        """Takes the centre and the scale from medians, which outliers do not move."""
        keys: Buffer = Buffer(b"d", sample.count)
        rows: Buffer = Buffer.arange(sample.count)
        middle = sample.count // 2
        self.centre = Buffer(b"d", self.dims)
        for axis in range(self.dims):
            for at in range(sample.count):
                keys.doubles[at] = sample.values.doubles[at * self.dims + axis]
            select_pairs(keys.doubles, rows.ints, sample.count, middle)
            self.centre.doubles[axis] = keys.doubles[middle]
        distances_from(
            Chebyshev(),
            self.centre.doubles,
            sample.values.doubles,
            rows.ints,
            sample.count,
            self.dims,
            keys.doubles,
        )
        select_pairs(keys.doubles, rows.ints, sample.count, middle)
        self.scale = 1 / keys.doubles[middle] if keys.doubles[middle] > 0 else 1
        self.distance_scale = self.scale if self.metric.norm == LP else self.metric.reduced(self.scale)

    def to_float32(self, point: p_double, out: p_float) -> double:
        """Returns N, scaled, or infinity for a point that float32 cannot hold."""
        dims, centre, scale = self.dims, self.centre.doubles, self.scale
        for axis in range(dims):
            x: double = (point[axis] - centre[axis]) * scale
            out[axis] = x if fabs(x) > SMALLEST_COARSE else 0.0
        from_centre: double = loose_distance(self.centre_metric, point, centre, dims) * self.distance_scale
        if from_centre < LARGEST_NORM:
            return from_centre
        for axis in range(dims):
            out[axis] = 0
        return cast(double, INFINITY)
