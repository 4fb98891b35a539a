"""Depth-first search of either tree, nearest child first (Friedman, Bentley and Finkel, 1977)."""

from __future__ import annotations

from cython import (
    Py_ssize_t as Size,
    address,
    bint,
    cast,
    cclass,
    cfunc,
    declare,
    double,
    exceptval,
    final,
    inline,
    int as int32,
    longlong,
    nogil,
    p_double,
    pointer,
    uint,
    void,
)
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.intrinsics import prefetch, trailing_zeros
from cython.cimports.knn_cli.core.neighbours import Neighbours
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.knn_cli.core.sorting import sorting_space
from cython.cimports.knn_cli.search.kernels.distances import BLOCK, FANOUT, block_distances
from cython.cimports.knn_cli.search.kernels.lanes import LANES, lanes_at_most
from cython.cimports.knn_cli.search.kernels.top_k import (
    TopK,
    capacity_for,
    finish,
    push,
    start,
    start_radius_search,
)
from cython.cimports.knn_cli.search.kernels.vectors import WIDTH
from cython.cimports.knn_cli.search.tree.nodes import LEAF, Tree
from cython.cimports.knn_cli.search.tree.packet import PacketSearch
from cython.cimports.libc.limits import INT_MAX, UINT_MAX
from cython.cimports.libc.math import INFINITY

# Packets are used while they are in credit. A packet earns a half for each of its queries, and pays 1 for
# each that must be searched again. In debt, as on a lattice, queries go alone, and each earns a little, so
# that packets are tried again later.
MAX_CREDIT = declare(double, 1000)
CREDIT_ALONE = declare(double, 0.02)
# The margin of a guessed limit is multiplied by ON_SUCCESS or ON_FAILURE after each guess.
FIRST_MARGIN = declare(double, 0.5)
MIN_MARGIN = declare(double, 0.01)
MAX_MARGIN = declare(double, 100)
ON_SUCCESS = declare(double, 0.99)
ON_FAILURE = declare(double, 1.2)
CHEAP_DIMENSIONS = declare(Size, 4)  # up to here, measuring a candidate costs less than sorting it


@inline
@cfunc
@nogil
@exceptval(check=False)
def _children_within(bounds: p_double, limit: double) -> uint:
    """Return a mask with a bit for each of the FANOUT bounds that is at most `limit`."""
    children: uint = 0
    for vector in range(FANOUT // LANES):
        children |= cast(uint, lanes_at_most(bounds + vector * LANES, limit)) << vector * LANES
    return children


@inline
@cfunc
@nogil
@exceptval(check=False)
def _nearest_child(bounds: p_double, children: uint) -> int32:
    """Return the child with the smallest bound, of those in the mask. Close bounds may count as equal.

    A key is a bound's leading bits with the child in the lowest ones, so one minimum finds both. Negative
    bounds come before all others, and among them the smallest magnitude comes first.
    """
    min_key: int32 = INT_MAX
    for lane in range(FANOUT):
        key: int32 = cast(int32, cast(pointer[longlong], bounds)[lane] >> 32) & -FANOUT | lane
        min_key = min(min_key, key if children >> lane & 1 else INT_MAX)
    return min_key & (FANOUT - 1)


@final
@cclass
class TreeSearch:
    """One thread's search of a tree for one batch of queries, whose neighbours it writes to `found`."""

    tree: Tree
    # Scratch state for the query in hand: its list and its coordinates.
    top: TopK
    query_point: p_double
    is_eager: bint  # whether lists are compacted early
    # For guessing limits, by k % 16: the last query's `kth_distance`, and the share to allow beyond that.
    last_kth_distances = declare("double[16]")
    margins = declare("double[16]")
    found: Neighbours
    visits = declare(Size, visibility="readonly")  # to nodes and blocks, not counting those of packets
    packet_overflows = declare(Size, visibility="readonly")  # packets that met too many candidates
    padding = declare("char[128]")  # keeps the next object, another thread's, off our cache lines

    def __init__(self, tree: Tree, found: Neighbours) -> None:
        self.tree = tree
        self.found = found
        self.is_eager = tree.dims > CHEAP_DIMENSIONS
        for group in range(16):
            self.last_kth_distances[group] = INFINITY
            self.margins[group] = FIRST_MARGIN
        self.visits = self.packet_overflows = 0

    def radius_search(self, queries: Points, order: Buffer, limits: Buffer) -> None:
        """Find all points within each query's own limit, taking the queries in that order.

        `found` must have been made with `radius_search_slots`.
        """
        with nogil:
            for at in range(order.size):
                query = order.ints[at]
                self.query_point = queries.values.doubles + query * queries.dims
                start_radius_search(address(self.top), self.found, query, limits.doubles[query])
                self.visit(0)
                finish(address(self.top), self.found, query)

    def find_nearest(self, queries: Points, order: Buffer, limit: double, *, in_packets: bint) -> None:
        """Find as many neighbours within `limit` as each query has slots, taking the queries in that order.

        With `in_packets`, queries are first tried WIDTH at a time, and only those that a packet leaves
        unproven are searched alone. That requires a kd-tree and a workload that `packets_serve` accepts.
        """
        distances: Buffer = Buffer(b"d", capacity_for(self.found.max_k))
        rows: Buffer = Buffer(b"i", distances.size)
        space: Buffer = Buffer(b"d", sorting_space(distances.size))
        self.top.distances, self.top.rows, self.top.space = distances.doubles, rows.ints, space.doubles
        packets: PacketSearch = cast(PacketSearch, None)
        if in_packets:
            packets = PacketSearch(self.tree, queries, self.found, limit)
        last = order.size - 1
        credit = 4.0 * WIDTH
        with nogil:
            for packet in range((order.size + WIDTH - 1) // WIDTH):
                first = packet * WIDTH
                count: int32 = min(order.size - first, WIDTH)
                alone: uint = (1 << count) - 1  # a bit for each of these queries that is still to be searched
                together: bint = in_packets and credit > 0
                if together:
                    for at in range(first + WIDTH, min(first + 2 * WIDTH, order.size)):
                        self.prefetch_query(queries, order.ints[at])
                    alone = packets.search(order.ints + first, count)
                    credit = min(credit + count / 2.0, MAX_CREDIT)
                while alone:
                    at = first + trailing_zeros(alone)
                    alone &= alone - 1
                    credit += -1 if together else CREDIT_ALONE
                    self.prefetch_query(queries, order.ints[min(at + 6, last)])
                    self.prefetch_slots(order.ints[min(at + 3, last)])
                    query = order.ints[at]
                    self.query_point = queries.values.doubles + query * queries.dims
                    self.search(self.found.starts.longs[query + 1] - self.found.starts.longs[query], limit)
                    finish(address(self.top), self.found, query)
                    self.last_kth_distances[self.top.k % 16] = self.top.kth_distance
        if in_packets:
            self.packet_overflows += packets.overflows

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def prefetch_query(self, queries: Points, query: Size) -> void:
        """Prefetch a query's coordinates, start and count. The search order scatters them in memory."""
        prefetch(queries.values.doubles + query * queries.dims)
        prefetch(self.found.starts.longs + query)
        prefetch(self.found.counts.ints + query)

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def prefetch_slots(self, query: Size) -> void:
        """Prefetch both ends of a query's slots. This reads its start, so `prefetch_query` goes earlier."""
        first, last = self.found.starts.longs[query], self.found.starts.longs[query + 1] - 1
        prefetch(self.found.distances.doubles + first)
        prefetch(self.found.distances.doubles + last)
        prefetch(self.found.rows.ints + first)
        prefetch(self.found.rows.ints + last)

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def search(self, k: Size, limit: double) -> void:
        """Fill `top` with the k nearest points within `limit` of the query in hand.

        The first try is within a guessed limit, a little beyond the previous query's k-th neighbour, which
        spares the list most of its candidates. If k points lie within the guess, they include the true
        neighbours; otherwise the search is repeated. The margin settles where one guess in twenty fails.
        """
        group = k % 16
        guess = min(self.last_kth_distances[group] * (1 + self.margins[group]), limit)
        start(address(self.top), k, guess, self.is_eager)
        self.visit(0)
        if self.top.count >= k or guess == limit:
            self.margins[group] = max(self.margins[group] * ON_SUCCESS, MIN_MARGIN)
            return
        self.margins[group] = min(self.margins[group] * ON_FAILURE, MAX_MARGIN)
        start(address(self.top), k, limit, self.is_eager)
        self.visit(0)

    @cfunc
    @nogil
    @exceptval(check=False)
    def visit(self, node_index: int32) -> void:
        """Search each of the node's children that could still improve the list, the nearest first."""
        node = self.tree.nodes + node_index
        bounds = declare("double[FANOUT]")
        self.visits += 1
        self.tree.lower_bounds(node_index, self.query_point, bounds)
        pending: uint = _children_within(bounds, self.top.kth_distance) & ((1 << node.size) - 1)
        containing: uint = _children_within(bounds, 0)  # the children whose shapes contain the query
        while pending:
            # Children that contain the query go first. Finding the nearest is slow, so any will do if there
            # is just one of those, or at most three others. `excess` is the choices beyond that many.
            choices: uint = pending & containing
            excess: uint = choices & (choices - 1)
            if not choices:
                choices = pending
                excess = choices & (choices - 1)
                excess &= excess - 1
                excess &= excess - 1
            child: int32 = _nearest_child(bounds, choices) if excess else trailing_zeros(choices)
            pending ^= 1 << child
            # Skip a child that is too far by now, or that can at best tie and has only later rows.
            if bounds[child] >= self.top.kth_distance and (
                bounds[child] > self.top.kth_distance or node.first_rows[child] > self.top.kth_row
            ):
                pending &= _children_within(bounds, self.top.kth_distance)
                continue
            if node.children[child] == LEAF:
                self.scan(node.edges[child], node.edges[child + 1])
            else:
                self.visit(node.children[child])

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def scan(self, position: Size, end: Size) -> void:
        """Measure the leaf's points from `position` up to `end`, and push those that are near enough."""
        distances = declare("double[BLOCK]")
        dims = self.tree.dims
        while position < end:
            width = min(end - position, BLOCK)
            block = self.tree.blocks.doubles + position * dims
            prefetch(self.tree.rows.ints + position)
            prefetch(self.tree.rows.ints + position + 16)
            within = block_distances(
                self.tree.metric, self.query_point, block, width, dims, self.top.kth_distance, distances
            )
            within &= UINT_MAX >> (BLOCK - width)  # the lanes past `width` read other coordinates
            if within:
                push(address(self.top), distances, self.tree.rows.ints + position, within)
            self.visits += 1
            position += width
