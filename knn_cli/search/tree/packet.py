"""Searches the kd-tree for a vector of nearby queries at once, one a lane, in float32.

One walk serves all lanes, and a lane's best are kept by minima and maxima, without a branch. A key is a
distance's leading bits with the candidate's number below them. The winners are then measured in float64.

Why no neighbour is lost. Coordinates are taken from the packet's centre c and rounded. Rounding is monotone,
so a box never comes out farther than a point in it: every point but a lane's winners has a float32 distance
of at least the lane's bound. With u = 2^-24, rounding moves p and q by u|p - c| + u|q - c|, which is at most
u|p - q| + 2u|q - c|, and the fold errs by (d + 2)u of itself. So such a point's true length is at least
length(bound)(1 - SLACK) - SLACK|q - c| - FLOOR. A lane is sure only if that is beyond its last winner.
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
    pointer,
    sizeof,
    uint,
    void,
)
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.intrinsics import prefetch, trailing_zeros
from cython.cimports.knn_cli.core.metrics.metric import L1, L2, LINF, Norm
from cython.cimports.knn_cli.core.neighbours import Neighbours
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.knn_cli.search.kernels.distances import BLOCK, FANOUT, pair_distances
from cython.cimports.knn_cli.search.kernels.vectors import (
    WIDTH,
    Floats,
    Ints,
    bits_of,
    broadcast_float,
    broadcast_int,
    floats_of,
    ints_below,
    lane_max,
    lane_min,
)
from cython.cimports.knn_cli.search.tree.nodes import LEAF, Tree
from cython.cimports.knn_cli.search.tree.packet import (
    CANDIDATES,
    MOST_AXES,
    MOST_WANTED,
    PACKET_AXES,
    PACKET_KEYS,
    Four,
    Lanes,
)
from cython.cimports.libc.limits import INT_MAX
from cython.cimports.libc.math import INFINITY

SLACK = declare(double, 2.0**-19)
FLOOR = declare(double, 2.0**-60)  # covers underflow
FARTHEST = declare(double, 2.0**50)  # a length whose square float32 holds
NO_KEY = declare(int32, 0x7F800000)  # infinity
# A lane looks this far past its last key, and this share of its way to the centre, so as to end up sure.
STRETCH = declare(float32, 1 + 2.0**-10)
PAD = declare(double, 2.0**-11)

assert (MOST_AXES + 5) * 2.0**-24 < SLACK
assert PACKET_AXES == MOST_AXES * WIDTH and PACKET_KEYS == (MOST_WANTED + 1) * WIDTH


def packets_serve(norm: Norm, dims: Size, max_k: Size) -> bool:
    return norm in (L2, L1, LINF) and dims <= MOST_AXES and max_k <= MOST_WANTED


@inline
@cfunc
@nogil
@exceptval(check=False)
def _add_difference(norm: Norm, total: Floats, gap: Floats) -> Floats:
    if norm == L2:
        return total + gap * gap
    size: Ints = bits_of(gap) & broadcast_int(INT_MAX)
    if norm == L1:
        return total + floats_of(size)
    return floats_of(lane_max(bits_of(total), size))


@inline
@cfunc
@nogil
@exceptval(check=False)
def _gap(under: Floats, over: Floats) -> Floats:
    """The one that is positive, if either is."""
    return floats_of(lane_max(lane_max(bits_of(under), bits_of(over)), broadcast_int(0)))


@inline
@cfunc
@nogil
@exceptval(check=False)
def _measure_block(
    norm: Norm, lanes: pointer[Lanes], block: p_float, width: Size, dims: Size, out: pointer[Ints]
) -> uint:
    """Returns a bit for each point that is within some lane's bound."""
    queries, bounds = cast(pointer[Floats], lanes.queries), cast(pointer[Ints], lanes.bounds)
    totals = declare(Four)
    near: uint = 0
    for first in range(0, width, 4):
        for point in range(4):
            totals.at[point] = _add_difference(
                norm, broadcast_float(-0.0), queries[0] - broadcast_float(block[first + point])
            )
        for axis in range(1, dims):
            for point in range(4):
                gap: Floats = queries[axis] - broadcast_float(block[axis * BLOCK + first + point])
                totals.at[point] = _add_difference(norm, totals.at[point], gap)
        for point in range(4):
            out[first + point] = bits_of(totals.at[point])
            near |= cast(uint, ints_below(bits_of(totals.at[point]), bounds[0]) != 0) << (first + point)
    return near & (cast(uint, -1) >> (BLOCK - width))


@inline
@cfunc
@nogil
@exceptval(check=False)
def _insert(lanes: pointer[Lanes], count: Size) -> void:
    """The first `count` offers, four to a pass. Each rank keeps the smaller key and hands on the larger."""
    keys, offers, ranks = cast(pointer[Ints], lanes.keys), cast(pointer[Ints], lanes.offers), lanes.most + 1
    moving = declare(Four)
    for spare in range(3):
        offers[count + spare] = broadcast_int(NO_KEY)
    for first in range(0, count, 4):
        for at in range(4):
            moving.at[at] = floats_of(offers[first + at])
        for rank in range(ranks):
            held: Ints = keys[rank]
            for at in range(4):
                key: Ints = bits_of(moving.at[at])
                moving.at[at] = floats_of(lane_max(held, key))
                held = lane_min(held, key)
            keys[rank] = held


@inline
@cfunc
@nogil
@exceptval(check=False)
def _tighten(lanes: pointer[Lanes]) -> void:
    keys, ends_at = cast(pointer[Ints], lanes.keys), cast(pointer[Ints], lanes.ends_at)
    bounds = cast(pointer[Ints], lanes.bounds)
    last: Ints = broadcast_int(0)
    following: Ints = broadcast_int(0)
    for rank in range(lanes.fewest - 1, lanes.most):
        last |= keys[rank] & ends_at[rank]
        following |= keys[rank + 1] & ends_at[rank]
    last &= broadcast_int(-CANDIDATES)
    beyond: Floats = floats_of(last) * broadcast_float(STRETCH) + cast(pointer[Floats], lanes.pads)[0]
    bounds[0] = lane_min(bounds[0], lane_min(following & broadcast_int(-CANDIDATES), bits_of(beyond)))


class Packets:
    """One thread's search, into `found`."""

    def __init__(self, tree: Tree, queries: Points, found: Neighbours, limit: double) -> None:
        self.tree = tree
        self.queries = queries
        self.found = found
        self.limit = limit
        self.candidate_rows = Buffer(b"i", CANDIDATES)
        self.candidate_points = Buffer(b"d", CANDIDATES * tree.dims)
        self.lane_bytes = Buffer(b"B", sizeof(Lanes) + 64)
        on_a_line = self.lane_bytes.chars + (-cast(Size, self.lane_bytes.chars) & 63)
        self.lanes: pointer[Lanes] = cast(pointer[Lanes], on_a_line)

    def search(self, numbers: p_int, count: int32) -> uint:
        """For up to WIDTH queries. Returns a bit for each that is unsure, and needs the exact search."""
        self.load(numbers, count)
        self.visit(0)
        unsure: uint = 0
        for lane in range(count):
            unsure |= cast(uint, not self.settle(lane, numbers[lane])) << lane
        return unsure

    def load(self, numbers: p_int, count: int32) -> void:
        """Spare lanes repeat the last query."""
        lanes: pointer[Lanes] = self.lanes
        dims, values, starts = self.tree.dims, self.queries.values.doubles, self.found.starts.longs
        queries = declare("double*[WIDTH]")
        centres = declare("double*[WIDTH]")
        wanted = declare("int[WIDTH]")
        lanes.fewest, lanes.most = MOST_WANTED, 1
        for lane in range(WIDTH):
            number = numbers[min(lane, count - 1)]
            queries[lane], centres[lane] = values + number * dims, lanes.centre
            wanted[lane] = max(starts[number + 1] - starts[number], 1)
            lanes.fewest, lanes.most = min(lanes.fewest, wanted[lane]), max(lanes.most, wanted[lane])
            prefetch(self.found.distances.doubles + starts[number])
            prefetch(self.found.distances.doubles + starts[number + 1] - 1)
            prefetch(self.found.rows.ints + starts[number])
        for axis in range(dims):
            lanes.centre[axis] = queries[WIDTH // 2][axis]
            low: float32 = 0
            high: float32 = 0
            for lane in range(WIDTH):
                x: float32 = min(max(queries[lane][axis] - lanes.centre[axis], -FARTHEST), FARTHEST)
                lanes.queries[axis * WIDTH + lane], low, high = x, min(low, x), max(high, x)
            lanes.lows[axis], lanes.highs[axis] = low, high
        pair_distances(self.tree.metric, queries, centres, WIDTH, dims, lanes.away)
        self.tree.metric.to_lengths(lanes.away, WIDTH)
        reach = min(self.tree.metric.length(self.limit) * STRETCH, FARTHEST)
        spans = declare("double[SIDES]")
        for lane in range(WIDTH):
            spans[lane] = min(lanes.away[lane], FARTHEST) * PAD + 4 * FLOOR
            spans[WIDTH + lane] = reach + spans[lane]
        self.tree.metric.to_reduced(spans, 2 * WIDTH)
        for lane in range(WIDTH):
            lanes.pads[lane], cast(p_float, lanes.bounds)[lane] = spans[lane], spans[WIDTH + lane]
        for rank in range(lanes.most + 1):
            for lane in range(WIDTH):
                lanes.keys[rank * WIDTH + lane] = NO_KEY
                lanes.ends_at[rank * WIDTH + lane] = -(wanted[lane] == rank + 1)
        self.candidates = 0

    def visit(self, number: int32) -> void:
        lanes: pointer[Lanes] = self.lanes
        node, dims, norm = self.tree.nodes + number, self.tree.dims, self.tree.metric.norm
        boxes = self.tree.shapes.doubles + number * self.tree.shape_size
        sides = declare("float[SIDES]")
        for axis in range(dims):
            centre = lanes.centre[axis]
            for side in range(2 * FANOUT):
                sides[axis * 2 * FANOUT + side] = boxes[axis * 2 * FANOUT + side] - centre

        # Children are taken by their distance from the box around the packet. The slot is in the low bits.
        order = declare("int[FANOUT]")
        for vector in range(FANOUT // WIDTH):
            first = vector * WIDTH
            total: Floats = broadcast_float(0)
            for axis in range(dims):
                lows = cast(pointer[Floats], sides + axis * 2 * FANOUT + first)
                highs = cast(pointer[Floats], sides + axis * 2 * FANOUT + FANOUT + first)
                gap: Floats = _gap(
                    lows[0] - broadcast_float(lanes.highs[axis]), broadcast_float(lanes.lows[axis]) - highs[0]
                )
                total = _add_difference(norm, total, gap)
            cast(pointer[Ints], order + first)[0] = bits_of(total)
        for slot in range(FANOUT):
            order[slot] = order[slot] & -FANOUT | slot if slot < node.size else INT_MAX

        queries, bounds = cast(pointer[Floats], lanes.queries), cast(pointer[Ints], lanes.bounds)
        taken: int32 = -1
        while True:
            step: uint = cast(uint, -1)
            for slot in range(FANOUT):  # those taken already wrap around to large numbers
                step = min(step, cast(uint, order[slot]) - cast(uint, taken + 1))
            taken = cast(int32, min(step + cast(uint, taken + 1), cast(uint, INT_MAX)))
            if step > cast(uint, INT_MAX) or not ints_below(broadcast_int(taken & -FANOUT), bounds[0]):
                return
            child = taken & (FANOUT - 1)
            total = broadcast_float(0)
            for axis in range(dims):
                low, high = sides[axis * 2 * FANOUT + child], sides[axis * 2 * FANOUT + FANOUT + child]
                total = _add_difference(
                    norm,
                    total,
                    _gap(broadcast_float(low) - queries[axis], queries[axis] - broadcast_float(high)),
                )
            if ints_below(bits_of(total), bounds[0]):
                if node.children[child] == LEAF:
                    self.scan(node.edges[child], node.edges[child + 1])
                else:
                    self.visit(node.children[child])

    def scan(self, place: Size, end: Size) -> void:
        lanes: pointer[Lanes] = self.lanes
        dims, norm = self.tree.dims, self.tree.metric.norm
        quantized = declare("float[SIDES]")
        offers = cast(pointer[Ints], lanes.offers)
        kept_rows, kept_points = self.candidate_rows.ints, self.candidate_points.doubles
        while place < end:
            width = min(end - place, BLOCK)
            block, rows = self.tree.blocks.doubles + place * dims, self.tree.rows.ints + place
            prefetch(rows)
            prefetch(rows + 16)
            for axis in range(dims):
                centre = lanes.centre[axis]
                for point in range(BLOCK):
                    quantized[axis * BLOCK + point] = block[axis * width + point] - centre
            near: uint
            if norm == L2:
                near = _measure_block(L2, lanes, quantized, width, dims, offers)
            else:
                near = _measure_block(norm, lanes, quantized, width, dims, offers)
            place += width
            count = self.candidates
            if count > CANDIDATES - BLOCK:  # ends the walk, with every lane unsure
                cast(pointer[Ints], lanes.bounds)[0] = broadcast_int(0)
                return
            if not near:
                continue
            offered = offers - count
            while near:
                at = trailing_zeros(near)
                near &= near - 1
                offered[count] = offers[at] & broadcast_int(-CANDIDATES) | broadcast_int(count)
                kept_rows[count] = rows[at]
                for first in range(0, dims, 4):  # a fixed length needs no branch; the excess is written over
                    for axis in range(first, first + 4):
                        kept_points[count * dims + axis] = block[min(axis, dims - 1) * width + at]
                count += 1
            _insert(lanes, count - self.candidates)
            self.candidates = count
            _tighten(lanes)

    def settle(self, lane: int32, number: int32) -> bint:
        """Writes out the lane's winners, in their true order. Returns whether they are sure."""
        lanes: pointer[Lanes] = self.lanes
        dims, first = self.tree.dims, self.found.starts.longs[number]
        wanted = self.found.starts.longs[number + 1] - first
        distances, rows = self.found.distances.doubles + first, self.found.rows.ints + first
        queries = declare("double*[MOST_WANTED]")
        points = declare("double*[MOST_WANTED]")
        query = self.queries.values.doubles + number * dims
        count: Size = 0
        while count < wanted and lanes.keys[count * WIDTH + lane] < NO_KEY:
            candidate = lanes.keys[count * WIDTH + lane] & (CANDIDATES - 1)
            queries[count], points[count] = query, self.candidate_points.doubles + candidate * dims
            rows[count] = self.candidate_rows.ints[candidate]
            count += 1
        pair_distances(self.tree.metric, queries, points, count, dims, distances)
        for rank in range(1, count):  # nearly always in order already
            distance, row, at = distances[rank], rows[rank], rank
            while (
                at and distances[at - 1] >= distance and (distances[at - 1] > distance or rows[at - 1] > row)
            ):
                distances[at], rows[at] = distances[at - 1], rows[at - 1]
                at -= 1
            distances[at], rows[at] = distance, row
        while count and distances[count - 1] > self.limit:
            count -= 1
        self.found.counts.ints[number] = count
        last: double = distances[count - 1] if 0 < count == wanted else self.limit
        others = self.tree.metric.length(cast(p_float, lanes.bounds)[lane]) * (1 - SLACK)
        others -= (SLACK * lanes.away[lane] + FLOOR) if lanes.away[lane] < FARTHEST else INFINITY
        return others > self.tree.metric.length(last)
