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
from cython.cimports.knn_cli.search.tree.packet import Packets
from cython.cimports.libc.limits import INT_MAX, UINT_MAX
from cython.cimports.libc.math import INFINITY

from knn_cli.search.kernels.top_k import radius_search_slots

# Each packet earns half its lanes and pays for the unsure ones. In debt, as on a lattice, queries go alone,
# and each then earns a little, so that packets are tried again.
MOST_CREDIT = declare(double, 1000)
CREDIT_ALONE = declare(double, 0.02)
# A guessed limit's margin shrinks a little with each success, and grows with each failure.
FIRST_MARGIN = declare(double, 0.5)
LEAST_MARGIN = declare(double, 0.01)
MOST_MARGIN = declare(double, 100)
ON_SUCCESS = declare(double, 0.99)
ON_FAILURE = declare(double, 1.2)
CHEAP_DIMENSIONS = declare(Size, 4)  # up to here, measuring a candidate costs less than sorting it


@inline
@cfunc
@nogil
@exceptval(check=False)
def _at_most(bounds: p_double, most: double) -> uint:
    slots: uint = 0
    for vector in range(FANOUT // LANES):
        slots |= cast(uint, lanes_at_most(bounds + vector * LANES, most)) << vector * LANES
    return slots


@inline
@cfunc
@nogil
@exceptval(check=False)
def _nearest(bounds: p_double, slots: uint) -> int32:
    """Compares leading bits, with the slot in the lowest. Negative bounds come first, smallest size first."""
    least: int32 = INT_MAX
    for lane in range(FANOUT):
        key: int32 = cast(int32, cast(pointer[longlong], bounds)[lane] >> 32) & -FANOUT | lane
        least = min(least, key if slots >> lane & 1 else INT_MAX)
    return least & (FANOUT - 1)


@final
@cclass
class TreeSearch:
    """One thread's search of a batch of queries."""

    tree: Tree
    top: TopK
    query: p_double
    eager: bint
    # By number of neighbours: how far the last search reached, and how much to allow beyond that.
    reaches = declare("double[16]")
    margins = declare("double[16]")
    found: Neighbours
    visits = declare(Size, visibility="readonly")  # of nodes and of blocks
    padding = declare("char[128]")  # keeps the next object, another thread's, off our cache lines

    def __init__(self, tree: Tree) -> None:
        self.tree = tree

    def radius_search(self, queries: Points, order: Buffer, limits: Buffer, room: Size) -> Neighbours:
        self.found = Neighbours(radius_search_slots(queries.count, room), self.tree.metric)
        with nogil:
            for at in range(order.size):
                number = order.ints[at]
                self.query = queries.values.doubles + number * queries.dims
                start_radius_search(address(self.top), self.found, number, limits.doubles[number])
                self.visit(0)
                finish(address(self.top), self.found, number)
        return self.found

    def find_nearest(
        self, queries: Points, order: Buffer, wanted: Buffer, limit: double, in_packets: bint
    ) -> Neighbours:
        """Takes the queries in that order. Those that a packet leaves unsure are searched alone."""
        tree = self.tree
        self.found = Neighbours(wanted, tree.metric)
        distances: Buffer = Buffer(b"d", capacity_for(self.found.max_k))
        rows: Buffer = Buffer(b"i", distances.size)
        space: Buffer = Buffer(b"d", sorting_space(distances.size))
        self.top.distances, self.top.rows, self.top.space = distances.doubles, rows.ints, space.doubles
        self.eager = tree.dims > CHEAP_DIMENSIONS
        for kind in range(16):
            self.reaches[kind], self.margins[kind] = INFINITY, FIRST_MARGIN
        packets: Packets = cast(Packets, Packets(tree, queries, self.found, limit) if in_packets else None)
        last, credit = order.size - 1, 4.0 * WIDTH
        with nogil:
            for packet in range((order.size + WIDTH - 1) // WIDTH):
                first = packet * WIDTH
                count: int32 = min(order.size - first, WIDTH)
                alone: uint = (1 << count) - 1
                together: bint = in_packets and credit > 0
                if together:
                    for at in range(first + WIDTH, min(first + 2 * WIDTH, order.size)):
                        self.fetch_query(queries, order.ints[at])
                    alone = packets.search(order.ints + first, count)
                    credit = min(credit + count / 2.0, MOST_CREDIT)
                while alone:
                    at = first + trailing_zeros(alone)
                    alone &= alone - 1
                    credit += -1 if together else CREDIT_ALONE
                    self.fetch_query(queries, order.ints[min(at + 6, last)])
                    self.fetch_slots(order.ints[min(at + 3, last)])
                    number = order.ints[at]
                    self.query = queries.values.doubles + number * queries.dims
                    self.search(self.found.starts.longs[number + 1] - self.found.starts.longs[number], limit)
                    finish(address(self.top), self.found, number)
                    self.reaches[self.top.k % 16] = self.top.kth_distance
        return self.found

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def fetch_query(self, queries: Points, number: Size) -> void:
        """Queries are taken out of their order, so their coordinates and slots are scattered."""
        prefetch(queries.values.doubles + number * queries.dims)
        prefetch(self.found.starts.longs + number)
        prefetch(self.found.counts.ints + number)

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def fetch_slots(self, number: Size) -> void:
        first, last = self.found.starts.longs[number], self.found.starts.longs[number + 1] - 1
        prefetch(self.found.distances.doubles + first)
        prefetch(self.found.distances.doubles + last)
        prefetch(self.found.rows.ints + first)
        prefetch(self.found.rows.ints + last)

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def search(self, wanted: Size, limit: double) -> void:
        """Tries first within a guessed limit, a little beyond the previous query's last neighbour.

        That spares the list most of its candidates. If the wanted are all there they are the true ones;
        otherwise the search is repeated. The margin settles where one guess in twenty fails.
        """
        kind = wanted % 16
        guess = min(self.reaches[kind] * (1 + self.margins[kind]), limit)
        start(address(self.top), wanted, guess, self.eager)
        self.visit(0)
        if self.top.count >= wanted or guess == limit:
            self.margins[kind] = max(self.margins[kind] * ON_SUCCESS, LEAST_MARGIN)
            return
        self.margins[kind] = min(self.margins[kind] * ON_FAILURE, MOST_MARGIN)
        start(address(self.top), wanted, limit, self.eager)
        self.visit(0)

    @cfunc
    @nogil
    @exceptval(check=False)
    def visit(self, number: int32) -> void:
        node = self.tree.nodes + number
        bounds = declare("double[FANOUT]")
        self.visits += 1
        self.tree.lower_bounds(number, self.query, bounds)
        pending: uint = _at_most(bounds, self.top.kth_distance) & ((1 << node.size) - 1)
        around: uint = _at_most(bounds, 0)
        while pending:
            # Finding the nearest child is slow. It is skipped if the query is in just one, or few are left.
            choices: uint = pending & around
            spare: uint = choices & (choices - 1)
            if not choices:
                choices = pending
                spare = choices & (choices - 1)
                spare &= spare - 1
                spare &= spare - 1
            slot: int32 = _nearest(bounds, choices) if spare else trailing_zeros(choices)
            pending ^= 1 << slot
            if bounds[slot] >= self.top.kth_distance and (
                bounds[slot] > self.top.kth_distance or node.first_rows[slot] > self.top.kth_row
            ):
                pending &= _at_most(bounds, self.top.kth_distance)
                continue
            if node.children[slot] == LEAF:
                self.scan(node.edges[slot], node.edges[slot + 1])
            else:
                self.visit(node.children[slot])

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def scan(self, place: Size, end: Size) -> void:
        distances = declare("double[BLOCK]")
        dims = self.tree.dims
        while place < end:
            width = min(end - place, BLOCK)
            block = self.tree.blocks.doubles + place * dims
            prefetch(self.tree.rows.ints + place)
            prefetch(self.tree.rows.ints + place + 16)
            within = block_distances(
                self.tree.metric, self.query, block, width, dims, self.top.kth_distance, distances
            )
            within &= UINT_MAX >> (BLOCK - width)  # the lanes past `width` read other coordinates
            if within:
                push(address(self.top), distances, self.tree.rows.ints + place, within)
            self.visits += 1
            place += width
