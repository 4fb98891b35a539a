# A screen's error bounds cover fused multiply-adds, so this module allows them. Its sums stay in registers
# only if the loops over a tile are unrolled whole.
# distutils: extra_compile_args = -ffp-contract=fast --param=max-completely-peeled-insns=2000
"""The screen on 8-bit codes: of all the coordinates for L2 and DOT, or for L2 of a few principal axes.

The test. Each point p has a step of its own, and integer codes that make P = step * codes. Its *radius* r(p)
is at least |p - P|, and a query q is encoded likewise, so |p - q| >= |P - Q| - r(p) - r(q). For a point
within a length w of the query, and with T = w + r(q), it follows that |P - Q| <= T + r(p). Squared, that is

    (|P|^2 - r(p)^2) - 2T r(p) - 2 P.Q  <=  T^2 - |Q|^2,

with the estimate on the left and the threshold on the right. Under a projection, p and q stand for their
images, and w is multiplied by the projection's `norm_bound`. The few float32 operations of the test err by
less than TEST_SLACK times the sum of its terms' magnitudes.

Under DOT, q is the query's direction, and screen.py turns a limit on the distance into a limit t on -2 p.q.
Since p.q = P.Q + (p - P).Q + p.(q - Q), it is at most P.Q + r(p)|Q| + |p| r(q). By Cauchy and Schwarz, for
any b > 0 the last two terms add up to at most e(p) f(q), where

    e(p)^2 = r(p)^2 + (b|p|)^2,    f(q)^2 = |Q|^2 + (r(q) / b)^2.

Little is lost if b is near the usual ratio of a radius to a length. So the test has the same form as for L2:

    -2 f(q) e(p) - 2 P.Q  <=  t.

There |p| is taken as |P| + r(p), so that e(p) f(q) is above 2^-7 |P||Q|, and SHARE_SLACK of it covers the
float32 operations.

The products. With VNNI, P.Q is summed in 32 bits, which hold 127^2 times any allowed dimension. Elsewhere it
is summed in 16 bits, which is twice as fast as in 32. A word holds four codes, and each of its two halves has
its own sum over a *chunk* of CHUNK codes. The step is chosen so that the codes of one half in one chunk make
a vector of length at most 181. By Cauchy and Schwarz the sum's magnitude is then at most 181^2 < 2^15. In
either case, wrapping around on the way does no harm.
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
    int as int32,
    nogil,
    p_float,
    p_int,
    p_short,
    p_uchar,
    pointer,
    ulonglong as Bits,
    void,
)
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.metrics.metric import DOT, Metric
from cython.cimports.knn_cli.core.points import Points, PointSet
from cython.cimports.knn_cli.search.brute.byte_points import BytePoints
from cython.cimports.knn_cli.search.brute.byte_screen import CHUNK, GROUP_ROWS, VECTORS, Encoding, Sums
from cython.cimports.knn_cli.search.brute.principal_axes import Projection
from cython.cimports.knn_cli.search.brute.screen import (
    PANEL,
    STRIP,
    Frame,
    QueryBound,
    Screen,
    product_threshold,
)
from cython.cimports.knn_cli.search.kernels.vectors import (
    SUM_BITS,
    WIDTH,
    Floats,
    Ints,
    add_byte_products,
    broadcast_float,
    broadcast_int,
    byte_sums_of,
    floats_at_most,
    lane_totals,
    to_floats,
)
from cython.cimports.libc.math import INFINITY, fabsf, sqrt
from cython.cimports.libc.string import memcpy

from knn_cli.core.pool import Pool
from knn_cli.search.brute.screen import MIN_PARALLEL_COORDINATES

# A point's codes are stored plus 128, unsigned. In 16 bits, two products must stay within 2 * 255 * 63.
MAX_POINT_CODE = declare(float32, 127)
MAX_QUERY_CODE = declare(float32, 63 if SUM_BITS == 16 else 127)
MAX_HALF_LENGTH = declare(float32, 176)  # before rounding, which adds at most sqrt(128 / 2) / 2 = 4
RADIUS_SHARE = declare(double, 2.0**-7)  # b of the test under DOT
SHARE_SLACK = declare(double, 2.0**-12)
TEST_SLACK = declare(double, 2.0**-19)  # covers the rounding in the test itself
MIN_STEP = declare(float32, 2.0**-30)
FLOOR_PER_AXIS = declare(double, 2.0**-24)  # covers underflow
ROUNDER = declare(float32, 1.5 * 2.0**23)  # adding and then subtracting it rounds to an integer
MIN_SECOND_TEST_AXES = 64  # with fewer, measuring a pair costs little more than testing it again
assert PANEL % WIDTH == 0, "a panel of queries is made of full vectors"


@cfunc
@nogil
@exceptval(check=False)
def _encode(values: p_float, count: Size, max_code: float32, zero_code: int32, codes: p_uchar) -> Encoding:
    """Write one point's `count` values as codes plus `zero_code`, and return its step, length and radius.

    The step is the smallest that keeps each code's magnitude within `max_code`, and for sums in 16 bits each
    half of each chunk within MAX_HALF_LENGTH. `count` must be a multiple of 16. The values are overwritten.
    """
    magnitudes = declare("float[16]")
    squares = declare("float[16]")
    code_squares = declare("int[16]")
    step: float32 = MIN_STEP
    for chunk_index in range((count + CHUNK - 1) // CHUNK):
        chunk = chunk_index * CHUNK
        for lane in range(16):
            magnitudes[lane] = squares[lane] = 0
        for first in range(chunk, min(chunk + CHUNK, count), 16):
            for lane in range(16):
                x = values[first + lane]
                magnitudes[lane] = max(magnitudes[lane], fabsf(x))
                squares[lane] += x * x
        low_half = high_half = largest = cast(float32, 0)
        for lane in range(0, 16, 4):
            low_half += squares[lane] + squares[lane + 1]
            high_half += squares[lane + 2] + squares[lane + 3]
            largest = max(
                largest, magnitudes[lane], magnitudes[lane + 1], magnitudes[lane + 2], magnitudes[lane + 3]
            )
        step = max(step, largest / max_code)
        if SUM_BITS == 16:
            step = max(step, cast(float32, sqrt(max(low_half, high_half))) / MAX_HALF_LENGTH)
    per_step: float32 = 1 / step
    for lane in range(16):
        squares[lane] = code_squares[lane] = 0
    for first in range(0, count, 16):
        for lane in range(16):
            code: float32 = values[first + lane] * per_step + ROUNDER - ROUNDER
            error: float32 = values[first + lane] - step * code
            squares[lane] += error * error
            code_squares[lane] += cast(int32, code * code)
            values[first + lane] = code
    for at in range(count):
        codes[at] = cast(int32, values[at]) + zero_code
    encoding = declare(Encoding)
    encoding.step = step
    encoding.squared_length = encoding.radius = 0
    for lane in range(16):
        encoding.squared_length += code_squares[lane]
        encoding.radius += squares[lane]
    encoding.squared_length = encoding.squared_length * step * step
    encoding.radius = sqrt(encoding.radius)
    return encoding


class ByteScreen(Screen):
    """A screen that holds a byte for each coordinate, or for each axis of a `projection`.

    A quantized query holds a correction word and then the codes for each chunk, and last twice its step as a
    float. The correction starts each sum at -128 times the sum of the query's codes, which cancels the 128
    that is added to the points' codes. `byte_points`, if given, serves the second test.
    """

    def __init__(
        self,
        points: PointSet,
        metric: Metric,
        frame: Frame,
        pool: Pool,
        *,
        is_integer: bint,
        projection: Projection | None = None,
        byte_points: BytePoints | None = None,
    ) -> None:
        self.projection: Projection = cast(Projection, projection)
        axes: Size = points.dims if self.projection is None else self.projection.count
        self.code_words = (axes + 3) // 4
        self.chunks = (axes + CHUNK - 1) // CHUNK
        Screen.__init__(
            self,
            points,
            metric,
            frame,
            point_words=self.code_words,
            query_words=self.code_words + self.chunks + 1,
            is_integer=is_integer,
            needs_second_test=metric.norm != DOT and points.dims >= MIN_SECOND_TEST_AXES,
            byte_points=byte_points,
        )
        if self.projection is None:
            self.norm_bound: double = 1.0
            self.radius_per_length: double = 2 * self.slack
        else:  # each projected coordinate errs by up to slack * |p|
            self.norm_bound = self.projection.norm_bound
            self.radius_per_length = self.slack * self.norm_bound * (2 + sqrt(axes))
        self.steps = Buffer(b"f", points.count)
        pool.over_range(self._encode_points, points.count, MIN_PARALLEL_COORDINATES // self.dims)

    def _encode_points(self, start: Size, end: Size) -> None:
        self.encode_rows(self.points, start, end, self.quantized, cast(pointer[QueryBound], 0))

    def quantize_queries(self, queries: Points, query_bounds: pointer[QueryBound]) -> Buffer:
        """Return the queries in the layout that the class describes, and fill in a QueryBound for each."""
        quantized: Buffer = Buffer(b"i", queries.count * self.query_words)
        self.encode_rows(queries, 0, queries.count, quantized, query_bounds)
        return quantized

    def encode_rows(
        self, points: PointSet, start: Size, end: Size, out: Buffer, query_bounds: pointer[QueryBound]
    ) -> None:
        """Encode the rows from `start` up to `end` into `out`: as queries, unless `query_bounds` is null.

        Queries get their bounds filled in. Points, which must be the screen's own, get their steps, errors
        and biases.
        """
        dims = self.dims
        width = (dims + 15) // 16 * 16  # `_encode` takes 16 values at a time
        count: Size = width if self.projection is None else self.projection.count
        centred: Buffer = Buffer.zeros(b"f", GROUP_ROWS * width)
        projected: Buffer = centred if self.projection is None else Buffer(b"f", GROUP_ROWS * count)
        codes: Buffer = Buffer(b"B", count)
        scratch: Buffer = Buffer(b"d", dims)
        from_centre = declare("double[GROUP_ROWS]")
        with nogil:
            for group in range((end - start + GROUP_ROWS - 1) // GROUP_ROWS):
                first = start + group * GROUP_ROWS
                rows = min(end - first, GROUP_ROWS)
                for at in range(rows):
                    point, rounded = points.point(first + at, scratch.doubles), centred.floats + at * width
                    if query_bounds and self.metric.norm == DOT:
                        from_centre[at] = self.frame.to_direction(point, rounded, query_bounds + first + at)
                    else:
                        from_centre[at] = self.frame.to_float32(point, rounded)
                if self.projection is not None:
                    self.projection.project(centred.floats, rows, width, projected.floats)
                for at in range(rows):
                    row, values = first + at, projected.floats + at * count
                    if query_bounds:
                        encoding = _encode(values, count, MAX_QUERY_CODE, 0, codes.chars)
                    else:
                        encoding = _encode(values, count, MAX_POINT_CODE, 128, codes.chars)
                    encoding.radius += dims * FLOOR_PER_AXIS
                    if from_centre[at] < INFINITY:
                        encoding.radius += self.radius_per_length * sqrt(from_centre[at])
                    else:  # too far out for float32, so it must always pass
                        encoding.squared_length = -INFINITY
                    if query_bounds:
                        self.store_query(
                            encoding, codes.chars, out.ints + row * self.query_words, query_bounds + row
                        )
                    else:
                        memcpy(out.ints + row * self.code_words, codes.chars, 4 * self.code_words)
                        self.store_point_terms(encoding, row)

    def store_point_terms(self, encoding: Encoding, row: Size) -> void:
        """Keep that row's step, error and bias."""
        radius = encoding.radius
        self.steps.floats[row] = encoding.step
        if self.metric.norm == DOT and encoding.squared_length >= 0:
            share = RADIUS_SHARE * (sqrt(encoding.squared_length) + radius)
            self.point_errors.floats[row] = sqrt(radius * radius + share * share)
            self.biases.floats[row] = 0
        else:
            square = encoding.squared_length * (1 - TEST_SLACK)
            self.point_errors.floats[row] = radius
            self.biases.floats[row] = square - radius * radius * (1 + TEST_SLACK)

    def store_query(
        self, encoding: Encoding, codes: p_uchar, out: p_int, query_bound: pointer[QueryBound]
    ) -> void:
        """Lay out one query's codes in `out`, with their correction words and step, and fill in its bound."""
        if self.metric.norm == DOT:
            share = encoding.radius / RADIUS_SHARE
            query_bound.error = 2 * sqrt(encoding.squared_length + share * share) * (1 + SHARE_SLACK)
        else:
            query_bound.offset = encoding.squared_length * (1 - TEST_SLACK)
            query_bound.error = encoding.radius
        query_bound.gives_distance = False
        for chunk in range(self.chunks):
            first = chunk * CHUNK
            count = min(4 * self.code_words - first, CHUNK)
            low_half = high_half = cast(int32, 0)
            for at in range(first, first + count, 4):  # a signed byte's value is (byte ^ 128) - 128
                low_half += (codes[at] ^ 128) + (codes[at + 1] ^ 128) - 256
                high_half += (codes[at + 2] ^ 128) + (codes[at + 3] ^ 128) - 256
            if SUM_BITS == 16:
                cast(p_short, out)[0], cast(p_short, out)[1] = -128 * low_half, -128 * high_half
            else:
                out[0] = -128 * (low_half + high_half)
            memcpy(out + 1, codes + first, count)
            out += 1 + count // 4
        cast(p_float, out)[0] = 2 * encoding.step

    def set_threshold(self, kth_distance: double, query_bound: pointer[QueryBound], lane: p_float) -> void:
        """Set the threshold and the coefficient to T^2 - |Q|^2 and 2T, or under DOT to t and 2 f(q)."""
        if self.metric.norm == DOT:
            lane[0], lane[PANEL] = product_threshold(kth_distance, query_bound), query_bound.error
            return
        # This is T of the module's test.
        length = (
            sqrt(kth_distance * self.frame.distance_scale * (1 + self.float64_slack)) * self.norm_bound
            + query_bound.error
        )
        lane[0] = length * length * (1 + TEST_SLACK) - query_bound.offset
        lane[PANEL] = 2 * length * (1 + TEST_SLACK)

    def filter_tile(
        self, panel: p_float, thresholds: p_float, rows: p_int, estimates: p_float, passed: pointer[Bits]
    ) -> bint:
        """Screen a tile as `Screen.filter_tile` describes. `estimates` holds the earlier chunks' totals."""
        strip = declare("int*[STRIP]")
        for point in range(STRIP):
            strip[point] = self.quantized.ints + rows[point] * self.code_words
        words, totals = cast(pointer[Ints], panel), cast(pointer[Ints], estimates)
        sums = declare(Sums)  # of the chunk in hand; they stay in registers throughout
        first: Size = 0
        while True:
            end = min(first + CHUNK // 4, self.code_words)
            for point in range(STRIP):
                for vector in range(VECTORS):
                    sums.at[point * VECTORS + vector] = byte_sums_of(words[vector])
            words += VECTORS
            for word in range(first, end):
                for point in range(STRIP):
                    codes: Ints = broadcast_int(strip[point][word])
                    for vector in range(VECTORS):
                        at = point * VECTORS + vector
                        sums.at[at] = add_byte_products(sums.at[at], codes, words[vector])
                words += VECTORS
            if SUM_BITS == 32 or end == self.code_words:
                break
            for point in range(STRIP):
                for vector in range(VECTORS):
                    at = point * VECTORS + vector
                    totals[at] = lane_totals(sums.at[at]) + totals[at] if first else lane_totals(sums.at[at])
            first = end
        steps = cast(pointer[Floats], panel) + (self.query_words - 1) * VECTORS
        lane_thresholds = cast(pointer[Floats], thresholds)
        coefficients = cast(pointer[Floats], thresholds + PANEL)
        biases, radii, point_steps = self.biases.floats, self.point_errors.floats, self.steps.floats
        any_passed: Bits = 0
        for point in range(STRIP):
            row = rows[point]
            bias: Floats = broadcast_float(biases[row])
            radius: Floats = broadcast_float(radii[row])
            step: Floats = broadcast_float(point_steps[row])
            lanes: Bits = 0
            for vector in range(VECTORS):
                total: Ints = lane_totals(sums.at[point * VECTORS + vector])
                if first:
                    total += totals[point * VECTORS + vector]
                product: Floats = to_floats(total) * steps[vector]
                estimate: Floats = bias - radius * coefficients[vector] - step * product
                lanes |= cast(Bits, floats_at_most(estimate, lane_thresholds[vector])) << vector * WIDTH
            passed[point] = lanes
            any_passed |= lanes
        return any_passed != 0
