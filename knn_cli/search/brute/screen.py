# A screen's error bounds cover fused multiply-adds, so this module allows them.
# distutils: extra_compile_args = -ffp-contract=fast
"""Screens, which rule out most (query, point) pairs cheaply, but never a pair that could matter.

A screen holds a *quantized* copy of the points, in float32 or in bytes. From that it computes an *estimate*
for each pair, and the pair passes, as a *survivor*, if the estimate is at most the query's *threshold*. Pairs
are screened a *tile* at a time: a *strip* of STRIP points against a *panel* of PANEL queries.

Every screen starts from the points in a Frame: centred, scaled and rounded to float32. The screens' proofs
use these terms, all in the frame's scaled units:

    N(p)    the reduced distance from the centre to p; under LP the Chebyshev one, and under DOT L2's
    u       2^-24, the relative error of rounding to float32
    slack   2(d + 8)u in d dimensions; under LINF, where nothing is summed, 4u

Points and queries that are too far out for float32 always pass.

Under DOT only the points are centred, and a query becomes its *direction*, of length 1. Let x and y be the
point and the query as they were given, c the centre and s the scale, so that p = s(x - c) and q = y / |y|.
The distance D is -x.y, summed in float64 with an error below g|x||y| <= g(|x - c| + |c|)|y|, where g is
`rounding_bound`. Computing c.y errs by less than g|c||y|. So a point with D <= w has

    -2 p.q - 2g|p|  <=  (w + c.y + 2g|c||y|) 2s / |y|,

and the right side is the threshold t. A screen's allowance for the rounding of p covers 2g|p| many times.
"""

from __future__ import annotations

from cython import (
    Py_ssize_t as Size,
    bint,
    cast,
    cfunc,
    declare,
    double,
    p_double,
    p_float,
    p_int,
    pointer,
    ulonglong as Bits,
    void,
)
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.metrics.metric import DOT, LINF, LP, Metric
from cython.cimports.knn_cli.core.points import Points, PointSet
from cython.cimports.knn_cli.core.sorting import select_pairs
from cython.cimports.knn_cli.search.brute.byte_points import BytePoints
from cython.cimports.knn_cli.search.brute.screen import PANEL, QueryBound
from cython.cimports.knn_cli.search.kernels.distances import distances_from, loose_distance, rounding_bound
from cython.cimports.libc.math import INFINITY, fabs, sqrt

from knn_cli.core.metrics.p_norms import Chebyshev, Euclidean

PANEL_WIDTH: int = PANEL  # for plain Python, which cannot see the C constant
CENTRE_SAMPLE = 63  # points from which the centre and the scale are taken
MIN_PARALLEL_COORDINATES = 100_000  # fewer are quantized sooner than a thread wakes
MAX_FROM_CENTRE = declare(double, 2.0**100)  # the limit on N; sums of such terms cannot overflow float32
FLUSH_BELOW = declare(double, 2.0**-60)  # smaller magnitudes become zero, as subnormal products are very slow


@cfunc
def _median_point(sample: Points) -> Buffer:
    """Return the point whose every coordinate is the sample's median on that axis."""
    keys: Buffer = Buffer(b"d", sample.count)
    rows: Buffer = Buffer.arange(sample.count)
    median: Buffer = Buffer(b"d", sample.dims)
    middle = sample.count // 2
    for axis in range(sample.dims):
        for row in range(sample.count):
            keys.doubles[row] = sample.values.doubles[row * sample.dims + axis]
        select_pairs(keys.doubles, rows.ints, sample.count, middle)
        median.doubles[axis] = keys.doubles[middle]
    return median


@cfunc
def _median_spread(sample: Points, centre: Buffer) -> double:
    """Return the median Chebyshev distance from the centre to the sample's points."""
    distances: Buffer = Buffer(b"d", sample.count)
    rows: Buffer = Buffer.arange(sample.count)
    values, count = sample.values.doubles, sample.count
    distances_from(Chebyshev(), centre.doubles, values, rows.ints, count, sample.dims, distances.doubles)
    select_pairs(distances.doubles, rows.ints, count, count // 2)
    return distances.doubles[count // 2]


class Frame:
    """The centre and the scale that bring a set of points near the origin, where float32 is most precise.

    Both are medians over a sample, which outliers do not move.
    """

    def __init__(self, points: PointSet, metric: Metric) -> None:
        sample = points.sample(CENTRE_SAMPLE)
        self.dims = points.dims
        self.centre = _median_point(sample)
        spread = _median_spread(sample, self.centre)
        self.scale = 1 / spread if spread > 0 else 1
        self.centre_metric = (
            Chebyshev() if metric.norm == LP else Euclidean() if metric.norm == DOT else metric
        )
        self.centre_length = sqrt(sum([x * x for x in self.centre.view()])) if metric.norm == DOT else 0
        self.distance_scale = self.centre_metric.reduced(self.scale)

    def to_float32(self, point: p_double, out: p_float) -> double:
        """Write the point to `out`, centred, scaled and rounded, and return its N.

        For a point too far out for float32, write zeros and return infinity.
        """
        dims, centre, scale = self.dims, self.centre.doubles, self.scale
        for axis in range(dims):
            x: double = (point[axis] - centre[axis]) * scale
            out[axis] = x if fabs(x) > FLUSH_BELOW else 0.0
        from_centre: double = loose_distance(self.centre_metric, point, centre, dims) * self.distance_scale
        if from_centre < MAX_FROM_CENTRE:
            return from_centre
        for axis in range(dims):
            out[axis] = 0
        return cast(double, INFINITY)

    def to_direction(self, query: p_double, out: p_float, query_bound: pointer[QueryBound]) -> double:
        """Write a query's direction to `out`, set its bound's offset and scale for DOT, and return 1.

        That bounds the direction's squared length. A query of zeros has no direction, and gets zeros.
        """
        square = along_centre = 0.0
        for axis in range(self.dims):
            square += query[axis] * query[axis]
            along_centre += query[axis] * self.centre.doubles[axis]
        length = sqrt(square)
        per_length = 1 / length if length else 1.0
        for axis in range(self.dims):
            x: double = query[axis] * per_length
            out[axis] = x if fabs(x) > FLUSH_BELOW else 0.0
        # Twice the proof's allowance also covers the rounding of these two lines and of the threshold.
        query_bound.offset = -along_centre - 4 * rounding_bound(self.dims) * self.centre_length * length
        query_bound.scale = 2 * self.scale * per_length
        return 1


def product_threshold(kth_distance: double, query_bound: pointer[QueryBound]) -> double:
    """Return the threshold t under DOT, for a query whose bound `Frame.to_direction` has set.

    Estimates are float32 and rounding is monotone, so rounding t rejects no estimate below it.
    """
    return cast(double, (kth_distance - query_bound.offset) * query_bound.scale)


class Screen:
    """A quantized copy of the points, with a test that every point near enough to a query passes.

    A quantized point takes `point_words` words of 32 bits. This constructor only allocates `quantized`,
    `biases` and `point_errors`; the subclass's constructor fills them.
    """

    def __init__(
        self,
        points: PointSet,
        metric: Metric,
        frame: Frame,
        *,
        point_words: Size,
        query_words: Size,
        is_integer: bint,
        needs_second_test: bint = False,
        byte_points: BytePoints | None = None,
    ) -> None:
        self.points = points
        self.metric = metric
        self.frame = frame
        self.dims = points.dims
        self.query_words = query_words
        self.is_integer = is_integer
        self.needs_second_test = needs_second_test
        self.byte_points: BytePoints = cast(BytePoints, byte_points)
        self.slack = 2.0**-22 if metric.norm == LINF else (self.dims + 8) * 2.0**-23
        self.float64_slack = 4 * rounding_bound(self.dims)
        self.quantized = Buffer(b"f", points.count * point_words)
        self.biases = Buffer(b"f", points.count)
        self.point_errors = Buffer(b"f", points.count)

    def quantize_queries(self, queries: Points, query_bounds: pointer[QueryBound]) -> Buffer:
        """Return the quantized queries, of `query_words` words each, and fill in a QueryBound for each."""
        raise NotImplementedError

    def set_threshold(self, kth_distance: double, query_bound: pointer[QueryBound], lane: p_float) -> void:
        """Set one query's threshold so that no point within `kth_distance` is rejected.

        `lane` points into a float[2][PANEL] array of thresholds and error coefficients: the query's threshold
        is written to lane[0], and its coefficient, which multiplies each point's error, to lane[PANEL].
        """

    def filter_tile(
        self, panel: p_float, thresholds: p_float, rows: p_int, estimates: p_float, passed: pointer[Bits]
    ) -> bint:
        """Screen STRIP rows against a panel of queries, and return whether any pair passes.

        `panel` holds the quantized queries word by word, with one query in each lane. `thresholds` is the
        array that `set_threshold` fills, in which a NaN passes nothing. If any pair passes, passed[i] gets a
        bit for each lane that rows[i] passes in. `estimates` has TILE items. A screen that ever sets
        `gives_distance` leaves each pair's estimate there, row by row; any other may use it as working space.
        """
        return False
