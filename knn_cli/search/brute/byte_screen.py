# A screen's error bounds cover fused multiply-adds, so this module allows them.
# distutils: extra_compile_args = -ffp-contract=fast
"""The screen for sums of squares on 8-bit codes, of all the axes or of a few principal ones.

Each point p has a step of its own, and codes that make P = step * codes. Its radius r is at least |p - P|,
so |p - q| >= |P - Q| - r(p) - r(q). A point within w of the query therefore has, with T = w + r(q),

    (|P|^2 - r(p)^2) - 2T r(p) - 2 P.Q  <=  T^2 - |Q|^2.

On principal axes p stands for its projection, and w is stretched by what the axes can stretch a length.
The few float32 operations of this test err by less than ROUNDING times the sum of its terms' sizes.

Products are summed in 16 bits, which is twice as fast as in 32. A word holds four codes, and each of its two
halves has its own sum over a chunk of words. The step keeps the length of a half's codes within 181, so by
Cauchy and Schwarz the sum is within 181^2 < 2^15, and wrapping on the way does no harm.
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
    p_float,
    p_int,
    p_short,
    p_uchar,
    pointer,
    ulonglong as Bits,
    void,
)
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.metrics.metric import Metric
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.knn_cli.search.brute.byte_screen import CHUNK, ROWS, VECTORS, Coded, Sums
from cython.cimports.knn_cli.search.brute.principal_axes import PrincipalAxes
from cython.cimports.knn_cli.search.brute.screen import PANEL, STRIP, QueryBound, Screen
from cython.cimports.knn_cli.search.kernels.vectors import (
    WIDTH,
    Floats,
    Ints,
    broadcast_float,
    broadcast_int,
    byte_products,
    floats_at_most,
    shorts_of,
    sum_of_halves,
    to_floats,
)
from cython.cimports.libc.math import INFINITY, fabsf, sqrt
from cython.cimports.libc.string import memcpy

from knn_cli.core.pool import Pool
from knn_cli.search.brute.screen import SHARED_COORDINATES

# A point's codes are stored plus 128, unsigned. Two products with a query's then stay within 2 * 255 * 63.
POINT_RANGE = declare(float32, 127)
QUERY_RANGE = declare(float32, 63)
HALF_LENGTH = declare(float32, 176)  # before rounding, which adds at most sqrt(CHUNK / 2) / 2 = 4
ROUNDING = declare(double, 2.0**-19)
SMALLEST_STEP = declare(float32, 2.0**-30)
FLOOR_PER_AXIS = declare(double, 2.0**-24)  # covers underflow
TO_WHOLE = declare(float32, 1.5 * 2.0**23)  # added and taken away, rounds to a whole number
assert PANEL % WIDTH == 0, "a panel of queries is made of full vectors"


@cfunc
@nogil
@exceptval(check=False)
def _encode(values: p_float, count: Size, widest: float32, zero: int32, codes: p_uchar) -> Coded:
    """`count` is a multiple of 16."""
    sizes = declare("float[16]")
    squares = declare("float[16]")
    lengths = declare("int[16]")
    step: float32 = SMALLEST_STEP
    for number in range((count + CHUNK - 1) // CHUNK):
        chunk = number * CHUNK
        for lane in range(16):
            sizes[lane] = squares[lane] = 0
        for first in range(chunk, min(chunk + CHUNK, count), 16):
            for lane in range(16):
                x = values[first + lane]
                sizes[lane], squares[lane] = max(sizes[lane], fabsf(x)), squares[lane] + x * x
        even = odd = largest = cast(float32, 0)
        for lane in range(0, 16, 4):
            even += squares[lane] + squares[lane + 1]
            odd += squares[lane + 2] + squares[lane + 3]
            largest = max(largest, sizes[lane], sizes[lane + 1], sizes[lane + 2], sizes[lane + 3])
        step = max(step, largest / widest, cast(float32, sqrt(max(even, odd))) / HALF_LENGTH)
    per_step: float32 = 1 / step
    for lane in range(16):
        squares[lane] = lengths[lane] = 0
    for first in range(0, count, 16):
        for lane in range(16):
            code: float32 = values[first + lane] * per_step + TO_WHOLE - TO_WHOLE
            error: float32 = values[first + lane] - step * code
            squares[lane] += error * error
            lengths[lane] += cast(int32, code * code)
            values[first + lane] = code
    for at in range(count):
        codes[at] = cast(int32, values[at]) + zero
    coded = declare(Coded)
    coded.step, coded.square, coded.radius = step, 0, 0
    for lane in range(16):
        coded.square += lengths[lane]
        coded.radius += squares[lane]
    coded.square, coded.radius = coded.square * step * step, sqrt(coded.radius)
    return coded


@inline
@cfunc
@nogil
@exceptval(check=False)
def _add_chunk(
    panel: pointer[Ints], strip: pointer[p_int], first: Size, end: Size, totals: pointer[Ints]
) -> void:
    """The panel's first word undoes the points' 128. The sums stay in registers throughout."""
    sums = declare(Sums)
    for point in range(STRIP):
        for vector in range(VECTORS):
            sums.at[point * VECTORS + vector] = shorts_of(panel[vector])
    for word in range(first, end):
        panel += VECTORS
        for point in range(STRIP):
            codes: Ints = broadcast_int(strip[point][word])
            for vector in range(VECTORS):
                sums.at[point * VECTORS + vector] += byte_products(codes, panel[vector])
    for point in range(STRIP):
        for vector in range(VECTORS):
            total: Ints = sum_of_halves(sums.at[point * VECTORS + vector])
            if first:
                total += totals[point * VECTORS + vector]
            totals[point * VECTORS + vector] = total


class ByteScreen(Screen):
    """A coarse query holds, for each chunk, a first word and the codes; and last, twice its step."""

    def __init__(self, points: Points, metric: Metric, is_integer: bint) -> None:
        Screen.__init__(self, points, metric, is_integer)

    def fit(self, pool: Pool, axes: PrincipalAxes | None) -> None:
        self.axes: PrincipalAxes = cast(PrincipalAxes, axes)
        self.norm_bound, self.looseness, count = 1.0, 2 * self.slack, self.dims
        if self.axes is not None:
            count, self.norm_bound = self.axes.count, self.axes.norm_bound
            self.looseness = self.slack * self.norm_bound * (2 + sqrt(count))  # each axis errs by slack * |p|
        self.is_rough = self.dims >= 64  # with fewer, measuring costs little more than a second test
        self.code_words = (count + 3) // 4
        self.chunks = (count + CHUNK - 1) // CHUNK
        self.words = self.code_words + self.chunks + 1
        self.quantized = Buffer(b"i", self.points.count * self.code_words)
        self.steps = Buffer(b"f", self.points.count)
        pool.over_range(self._code_points, self.points.count, SHARED_COORDINATES // self.dims)

    def _code_points(self, start: Size, end: Size) -> None:
        self.code_rows(self.points, start, end, self.quantized, cast(pointer[QueryBound], 0))

    def prepare(self, queries: Points, query_bounds: pointer[QueryBound]) -> Buffer:
        quantized: Buffer = Buffer(b"i", queries.count * self.words)
        self.code_rows(queries, 0, queries.count, quantized, query_bounds)
        return quantized

    def code_rows(
        self, points: Points, start: Size, end: Size, out: Buffer, query_bounds: pointer[QueryBound]
    ) -> None:
        """With `query_bounds` they are queries."""
        dims, width = self.dims, (self.dims + 15) // 16 * 16
        count: Size = width if self.axes is None else self.axes.count
        centred: Buffer = Buffer.zeros(b"f", ROWS * width)
        projected: Buffer = centred if self.axes is None else Buffer(b"f", ROWS * count)
        codes: Buffer = Buffer(b"B", count)
        norms = declare("double[ROWS]")
        with nogil:
            for group in range((end - start + ROWS - 1) // ROWS):
                first = start + group * ROWS
                rows = min(end - first, ROWS)
                for at in range(rows):
                    norms[at] = self.to_float32(
                        points.values.doubles + (first + at) * dims, centred.floats + at * width
                    )
                if self.axes is not None:
                    self.axes.project(centred.floats, rows, width, projected.floats)
                for at in range(rows):
                    row, values = first + at, projected.floats + at * count
                    if query_bounds:
                        coded = _encode(values, count, QUERY_RANGE, 0, codes.chars)
                    else:
                        coded = _encode(values, count, POINT_RANGE, 128, codes.chars)
                    coded.radius += dims * FLOOR_PER_AXIS
                    if norms[at] < INFINITY:
                        coded.radius += self.looseness * sqrt(norms[at])
                    else:
                        coded.square = -INFINITY
                    if query_bounds:
                        self.keep_query(coded, codes.chars, out.ints + row * self.words, query_bounds + row)
                    else:
                        memcpy(out.ints + row * self.code_words, codes.chars, 4 * self.code_words)
                        self.steps.floats[row], self.weights.floats[row] = coded.step, coded.radius
                        self.biases.floats[row] = coded.square * (
                            1 - ROUNDING
                        ) - coded.radius * coded.radius * (1 + ROUNDING)

    def keep_query(self, coded: Coded, codes: p_uchar, out: p_int, query_bound: pointer[QueryBound]) -> void:
        query_bound.offset, query_bound.error, query_bound.decides = (
            coded.square * (1 - ROUNDING),
            coded.radius,
            False,
        )
        for chunk in range(self.chunks):
            first = chunk * CHUNK
            count = min(4 * self.code_words - first, CHUNK)
            even = odd = cast(int32, 0)
            for at in range(first, first + count, 4):
                even += (codes[at] ^ 128) + (codes[at + 1] ^ 128) - 256
                odd += (codes[at + 2] ^ 128) + (codes[at + 3] ^ 128) - 256
            cast(p_short, out)[0], cast(p_short, out)[1] = -128 * even, -128 * odd
            memcpy(out + 1, codes + first, count)
            out += 1 + count // 4
        cast(p_float, out)[0] = 2 * coded.step

    def set_threshold(self, kth_distance: double, query_bound: pointer[QueryBound], aims: p_float) -> void:
        reach = (
            sqrt(kth_distance * self.distance_scale * (1 + self.fine_slack)) * self.norm_bound
            + query_bound.error
        )
        aims[0] = reach * reach * (1 + ROUNDING) - query_bound.offset
        aims[PANEL] = 2 * reach * (1 + ROUNDING)

    def filter_tile(
        self, panel: p_float, aims: p_float, rows: p_int, estimates: p_float, passed: pointer[Bits]
    ) -> bint:
        strip = declare("int*[STRIP]")
        for point in range(STRIP):
            strip[point] = self.quantized.ints + rows[point] * self.code_words
        words, totals = cast(pointer[Ints], panel), cast(pointer[Ints], estimates)
        _add_chunk(words, strip, 0, min(self.code_words, CHUNK // 4), totals)
        for chunk in range(1, self.chunks):
            first = chunk * (CHUNK // 4)
            words += (CHUNK // 4 + 1) * VECTORS
            _add_chunk(words, strip, first, min(self.code_words, first + CHUNK // 4), totals)
        steps = cast(pointer[Floats], panel) + (self.words - 1) * VECTORS
        thresholds, factors = cast(pointer[Floats], aims), cast(pointer[Floats], aims + PANEL)
        any_passed: Bits = 0
        for point in range(STRIP):
            row = rows[point]
            bias: Floats = broadcast_float(self.biases.floats[row])
            radius: Floats = broadcast_float(self.weights.floats[row])
            step: Floats = broadcast_float(self.steps.floats[row])
            lanes: Bits = 0
            for vector in range(VECTORS):
                product: Floats = to_floats(totals[point * VECTORS + vector]) * steps[vector]
                estimate: Floats = bias - radius * factors[vector] - step * product
                lanes |= cast(Bits, floats_at_most(estimate, thresholds[vector])) << vector * WIDTH
            passed[point] = lanes
            any_passed |= lanes
        return any_passed != 0
