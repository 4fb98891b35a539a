"""Searches the kd-tree in float32 for a *packet*: WIDTH nearby queries, one in each lane of a vector.

One walk of the tree serves all the lanes. Each lane keeps its smallest *keys* in order by minima and maxima,
without a branch. A key is the leading bits of a float32 reduced distance, with the candidate's index below
them. The candidates with a lane's k smallest keys are its *winners*, and only they are measured in float64.
Each lane also has a *bound*, which only falls; boxes and points at or beyond every lane's bound are skipped.

Why no neighbour is lost. Let q be a lane's query, p any point but its winners, and u = 2^-24.
The constant SLACK exceeds (d + 5)u, and FLOOR covers underflow.

1. Coordinates are taken from the packet's centre c, and rounded. Rounding is monotone, so a box never comes
   out farther than a point in it. Hence p's float32 distance is at least the lane's bound, whether p was
   measured or its box was skipped.
2. Rounding moves p and q by at most u|p - c| + u|q - c| together, which is at most u|p - q| + 2u|q - c|.
   Computing the distance adds a relative error of at most (d + 2)u.
3. So the true |p - q| is at least length(bound)(1 - SLACK) - SLACK|q - c| - FLOOR.

A lane is *proven* only if that exceeds the length of its k-th winner, or the limit if it has fewer than k.
Any other query is searched again alone, in float64.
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
    MAX_AXES,
    MAX_CANDIDATES,
    MAX_K,
    PACKET_AXES,
    PACKET_KEYS,
    FourVectors,
    Lanes,
)
from cython.cimports.libc.limits import INT_MAX
from cython.cimports.libc.math import INFINITY

SLACK = declare(double, 2.0**-19)  # covers float32's relative errors
FLOOR = declare(double, 2.0**-60)  # covers underflow
MAX_LENGTH = declare(double, 2.0**50)  # float32 holds its square; a query farther out stays unproven
NO_KEY = declare(int32, 0x7F800000)  # the bits of float32's infinity
# A lane searches a little past its k-th key, so that the proof can succeed despite SLACK: to STRETCH times
# that key, plus a pad of PAD times the query's length from the centre.
STRETCH = declare(float32, 1 + 2.0**-10)
PAD = declare(double, 2.0**-11)

assert (MAX_AXES + 5) * 2.0**-24 < SLACK
assert PACKET_AXES == MAX_AXES * WIDTH and PACKET_KEYS == (MAX_K + 1) * WIDTH


def packets_serve(norm: Norm, dims: Size, max_k: Size) -> bool:
    """Return whether packets can search under that norm, in that dimension, for up to `max_k` neighbours."""
    return norm in (L2, L1, LINF) and dims <= MAX_AXES and max_k <= MAX_K


@inline
@cfunc
@nogil
@exceptval(check=False)
def _add_difference(norm: Norm, total: Floats, difference: Floats) -> Floats:
    """Return each lane's reduced distance with one more axis's difference taken in. LP is not served."""
    if norm == L2:
        return total + difference * difference
    magnitude: Ints = bits_of(difference) & broadcast_int(INT_MAX)
    if norm == L1:
        return total + floats_of(magnitude)
    return floats_of(lane_max(bits_of(total), magnitude))


@inline
@cfunc
@nogil
@exceptval(check=False)
def _outside_by(before: Floats, after: Floats) -> Floats:
    """Return how far each lane lies outside an interval, given how far before its start and after its end.

    At most one of the two is positive. If neither is, the lane is inside, and the result is 0.
    """
    return floats_of(lane_max(lane_max(bits_of(before), bits_of(after)), broadcast_int(0)))


@inline
@cfunc
@nogil
@exceptval(check=False)
def _measure_block(
    norm: Norm, lanes: pointer[Lanes], block: p_float, width: Size, dims: Size, out: pointer[Ints]
) -> uint:
    """Write to out[i] the float32 reduced distances from all the lanes to the block's point i.

    Return a mask with a bit for each of the `width` points that is nearer than some lane's bound. `block` has
    BLOCK coordinates for each axis, taken from the packet's centre.
    """
    queries, bounds = cast(pointer[Floats], lanes.queries), cast(pointer[Ints], lanes.bounds)
    totals = declare(FourVectors)
    near: uint = 0
    for first in range(0, width, 4):
        for point in range(4):  # adding to -0.0 changes no float, so the compiler drops the addition
            totals.at[point] = _add_difference(
                norm, broadcast_float(-0.0), queries[0] - broadcast_float(block[first + point])
            )
        for axis in range(1, dims):
            for point in range(4):
                difference: Floats = queries[axis] - broadcast_float(block[axis * BLOCK + first + point])
                totals.at[point] = _add_difference(norm, totals.at[point], difference)
        for point in range(4):
            out[first + point] = bits_of(totals.at[point])
            near |= cast(uint, ints_below(bits_of(totals.at[point]), bounds[0]) != 0) << (first + point)
    return near & (cast(uint, -1) >> (BLOCK - width))


@inline
@cfunc
@nogil
@exceptval(check=False)
def _insert_keys(lanes: pointer[Lanes], count: Size) -> void:
    """Merge the first `count` vectors of `lanes.incoming` into each lane's ascending keys.

    Four go down the ranks in each pass. A rank keeps the smaller key, and hands the larger on to the next.
    """
    keys, incoming = cast(pointer[Ints], lanes.keys), cast(pointer[Ints], lanes.incoming)
    ranks = lanes.max_k + 1
    moving = declare(FourVectors)
    for filler in range(3):
        incoming[count + filler] = broadcast_int(NO_KEY)
    for first in range(0, count, 4):
        for at in range(4):
            moving.at[at] = floats_of(incoming[first + at])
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
def _tighten_bounds(lanes: pointer[Lanes]) -> void:
    """Lower each lane's bound to its (k + 1)-th key, or to a little past its k-th key if that is less."""
    keys, kth_masks = cast(pointer[Ints], lanes.keys), cast(pointer[Ints], lanes.kth_masks)
    bounds = cast(pointer[Ints], lanes.bounds)
    kth_key: Ints = broadcast_int(0)
    next_key: Ints = broadcast_int(0)
    for rank in range(lanes.min_k - 1, lanes.max_k):
        kth_key |= keys[rank] & kth_masks[rank]
        next_key |= keys[rank + 1] & kth_masks[rank]
    kth_key &= broadcast_int(-MAX_CANDIDATES)
    beyond: Floats = floats_of(kth_key) * broadcast_float(STRETCH) + cast(pointer[Floats], lanes.pads)[0]
    bounds[0] = lane_min(bounds[0], lane_min(next_key & broadcast_int(-MAX_CANDIDATES), bits_of(beyond)))


class PacketSearch:
    """One thread's search of a kd-tree by packets, which writes the queries' neighbours to `found`.

    Each query's k is its number of slots in `found`. Requires a workload that `packets_serve` accepts.
    """

    def __init__(self, tree: Tree, queries: Points, found: Neighbours, limit: double) -> None:
        self.tree = tree
        self.queries = queries
        self.found = found
        self.limit = limit
        self.overflows = self.candidate_count = 0
        self.candidate_rows = Buffer(b"i", MAX_CANDIDATES)
        self.candidate_points = Buffer(b"d", MAX_CANDIDATES * tree.dims)
        self.lane_bytes = Buffer(b"B", sizeof(Lanes) + 64)
        aligned = self.lane_bytes.chars + (-cast(Size, self.lane_bytes.chars) & 63)  # to a cache line
        self.lanes: pointer[Lanes] = cast(pointer[Lanes], aligned)

    def search(self, query_indexes: p_int, count: int32) -> uint:
        """Search for the `count` queries with those indexes, of which there are from 1 to WIDTH.

        Return a mask with a bit for each one that is unproven, and so must be searched again alone.
        """
        self.load(query_indexes, count)
        self.visit(0)
        unproven: uint = 0
        for lane in range(count):
            unproven |= cast(uint, not self.write_lane(lane, query_indexes[lane])) << lane
        return unproven

    def load(self, query_indexes: p_int, count: int32) -> void:
        """Make those queries the packet in hand, with no keys yet. Any spare lanes repeat the last query."""
        lanes: pointer[Lanes] = self.lanes
        dims, values, starts = self.tree.dims, self.queries.values.doubles, self.found.starts.longs
        query_points = declare("double*[WIDTH]")
        centres = declare("double*[WIDTH]")
        k_per_lane = declare("int[WIDTH]")
        lanes.min_k, lanes.max_k = MAX_K, 1
        for lane in range(WIDTH):
            query = query_indexes[min(lane, count - 1)]
            query_points[lane], centres[lane] = values + query * dims, lanes.centre
            k_per_lane[lane] = max(starts[query + 1] - starts[query], 1)
            lanes.min_k, lanes.max_k = min(lanes.min_k, k_per_lane[lane]), max(lanes.max_k, k_per_lane[lane])
            prefetch(self.found.distances.doubles + starts[query])
            prefetch(self.found.distances.doubles + starts[query + 1] - 1)
            prefetch(self.found.rows.ints + starts[query])
        for axis in range(dims):
            lanes.centre[axis] = query_points[WIDTH // 2][axis]
            low: float32 = 0
            high: float32 = 0
            for lane in range(WIDTH):
                x: float32 = min(max(query_points[lane][axis] - lanes.centre[axis], -MAX_LENGTH), MAX_LENGTH)
                lanes.queries[axis * WIDTH + lane] = x
                low, high = min(low, x), max(high, x)
            lanes.lows[axis], lanes.highs[axis] = low, high
        pair_distances(self.tree.metric, query_points, centres, WIDTH, dims, lanes.from_centre)
        self.tree.metric.to_lengths(lanes.from_centre, WIDTH)
        stretched_limit = min(self.tree.metric.length(self.limit) * STRETCH, MAX_LENGTH)
        extents = declare("double[SIDES]")  # WIDTH pads and then WIDTH first bounds, converted in one call
        for lane in range(WIDTH):
            extents[lane] = min(lanes.from_centre[lane], MAX_LENGTH) * PAD + 4 * FLOOR
            extents[WIDTH + lane] = stretched_limit + extents[lane]
        self.tree.metric.to_reduced(extents, 2 * WIDTH)
        for lane in range(WIDTH):
            lanes.pads[lane] = extents[lane]
            cast(p_float, lanes.bounds)[lane] = extents[WIDTH + lane]
        for rank in range(lanes.max_k + 1):
            for lane in range(WIDTH):
                lanes.keys[rank * WIDTH + lane] = NO_KEY
                lanes.kth_masks[rank * WIDTH + lane] = -(k_per_lane[lane] == rank + 1)
        self.candidate_count = 0

    def visit(self, node_index: int32) -> void:
        """Search each of the node's children that is within some lane's bound, the nearest first."""
        lanes: pointer[Lanes] = self.lanes
        node = self.tree.nodes + node_index
        dims, norm = self.tree.dims, self.tree.metric.norm
        boxes = self.tree.shapes.doubles + node_index * self.tree.shape_stride
        sides = declare("float[SIDES]")  # of the children's boxes, from the packet's centre
        for axis in range(dims):
            centre = lanes.centre[axis]
            for side in range(2 * FANOUT):
                sides[axis * 2 * FANOUT + side] = boxes[axis * 2 * FANOUT + side] - centre

        # Each child's key in `order` is its distance from the packet's box, with the child in the low bits.
        order = declare("int[FANOUT]")
        for vector in range(FANOUT // WIDTH):
            first = vector * WIDTH
            total: Floats = broadcast_float(0)
            for axis in range(dims):
                lows = cast(pointer[Floats], sides + axis * 2 * FANOUT + first)
                highs = cast(pointer[Floats], sides + axis * 2 * FANOUT + FANOUT + first)
                difference: Floats = _outside_by(
                    lows[0] - broadcast_float(lanes.highs[axis]), broadcast_float(lanes.lows[axis]) - highs[0]
                )
                total = _add_difference(norm, total, difference)
            cast(pointer[Ints], order + first)[0] = bits_of(total)
        for child in range(FANOUT):  # a child's key is its distance's bits, with its number in the lowest
            order[child] = (order[child] & -FANOUT) | child if child < node.size else INT_MAX

        queries, bounds = cast(pointer[Floats], lanes.queries), cast(pointer[Ints], lanes.bounds)
        taken: int32 = -1  # the key of the last child taken; each round finds the next larger one
        while True:
            step: uint = cast(uint, -1)
            for child in range(FANOUT):  # keys that were taken already wrap around to large numbers
                step = min(step, cast(uint, order[child]) - cast(uint, taken + 1))
            taken = cast(int32, min(step + cast(uint, taken + 1), cast(uint, INT_MAX)))
            if step > cast(uint, INT_MAX) or not ints_below(broadcast_int(taken & -FANOUT), bounds[0]):
                return
            nearest = taken & (FANOUT - 1)
            total = broadcast_float(0)
            for axis in range(dims):
                low, high = sides[axis * 2 * FANOUT + nearest], sides[axis * 2 * FANOUT + FANOUT + nearest]
                difference = _outside_by(
                    broadcast_float(low) - queries[axis], queries[axis] - broadcast_float(high)
                )
                total = _add_difference(norm, total, difference)
            if ints_below(bits_of(total), bounds[0]):
                if node.children[nearest] == LEAF:
                    self.scan(node.edges[nearest], node.edges[nearest + 1])
                else:
                    self.visit(node.children[nearest])

    def scan(self, position: Size, end: Size) -> void:
        """Measure a leaf's points, and give a key in every lane to each that is within some lane's bound."""
        lanes: pointer[Lanes] = self.lanes
        dims, norm = self.tree.dims, self.tree.metric.norm
        centred = declare("float[SIDES]")
        incoming = cast(pointer[Ints], lanes.incoming)
        kept_rows, kept_points = self.candidate_rows.ints, self.candidate_points.doubles
        while position < end:
            width = min(end - position, BLOCK)
            block, rows = self.tree.blocks.doubles + position * dims, self.tree.rows.ints + position
            prefetch(rows)
            prefetch(rows + 16)
            for axis in range(dims):
                centre = lanes.centre[axis]
                for point in range(BLOCK):
                    centred[axis * BLOCK + point] = block[axis * width + point] - centre
            near: uint
            if norm == L2:
                near = _measure_block(L2, lanes, centred, width, dims, incoming)
            else:
                near = _measure_block(norm, lanes, centred, width, dims, incoming)
            position += width
            count = self.candidate_count
            if count > MAX_CANDIDATES - BLOCK:  # bounds of zero end the walk, and prove nothing
                self.overflows += 1
                cast(pointer[Ints], lanes.bounds)[0] = broadcast_int(0)
                return
            if not near:
                continue
            # The near points' keys overwrite the distances, from the front: new_keys[count] is incoming[0].
            new_keys = incoming - count
            while near:
                at = trailing_zeros(near)
                near &= near - 1
                new_keys[count] = incoming[at] & broadcast_int(-MAX_CANDIDATES) | broadcast_int(count)
                kept_rows[count] = rows[at]
                for first in range(0, dims, 4):  # fours need no branch; the excess is overwritten later
                    for axis in range(first, first + 4):
                        kept_points[count * dims + axis] = block[min(axis, dims - 1) * width + at]
                count += 1
            _insert_keys(lanes, count - self.candidate_count)
            self.candidate_count = count
            _tighten_bounds(lanes)

    def write_lane(self, lane: int32, query: int32) -> bint:
        """Write the lane's winners to the query's slots, in true order. Return whether they are proven."""
        lanes: pointer[Lanes] = self.lanes
        dims, first = self.tree.dims, self.found.starts.longs[query]
        k = self.found.starts.longs[query + 1] - first
        distances, rows = self.found.distances.doubles + first, self.found.rows.ints + first
        query_points = declare("double*[MAX_K]")
        points = declare("double*[MAX_K]")
        query_point = self.queries.values.doubles + query * dims
        count: Size = 0
        while count < k and lanes.keys[count * WIDTH + lane] < NO_KEY:
            candidate = lanes.keys[count * WIDTH + lane] & (MAX_CANDIDATES - 1)
            query_points[count] = query_point
            points[count] = self.candidate_points.doubles + candidate * dims
            rows[count] = self.candidate_rows.ints[candidate]
            count += 1
        pair_distances(self.tree.metric, query_points, points, count, dims, distances)
        for rank in range(1, count):  # an insertion sort, as they are nearly always in order already
            distance, row, at = distances[rank], rows[rank], rank
            while (
                at and distances[at - 1] >= distance and (distances[at - 1] > distance or rows[at - 1] > row)
            ):
                distances[at], rows[at] = distances[at - 1], rows[at - 1]
                at -= 1
            distances[at], rows[at] = distance, row
        while count and distances[count - 1] > self.limit:
            count -= 1
        self.found.counts.ints[query] = count
        last: double = distances[count - 1] if 0 < count == k else self.limit
        # By the module's proof, no point but the winners has a length below this.
        others = self.tree.metric.length(cast(p_float, lanes.bounds)[lane]) * (1 - SLACK)
        from_centre = lanes.from_centre[lane]
        others -= (SLACK * from_centre + FLOOR) if from_centre < MAX_LENGTH else INFINITY
        return others > self.tree.metric.length(last)
