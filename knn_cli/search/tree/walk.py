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
from cython.cimports.knn_cli.core.sorting.pairs import sorting_space
from cython.cimports.knn_cli.search.base.best import (
    Best,
    capacity_for,
    finish,
    offer,
    start,
    start_gathering,
    tidy,
)
from cython.cimports.knn_cli.search.base.distances import BLOCK, FAN, block_distances
from cython.cimports.knn_cli.search.base.lanes import LANES, lanes_at_most
from cython.cimports.knn_cli.search.tree.nodes import LEAF, Tree
from cython.cimports.knn_cli.search.tree.shortlist import Shortlist
from cython.cimports.libc.limits import INT_MAX, UINT_MAX
from cython.cimports.libc.math import INFINITY

from knn_cli.search.base.best import room_to_gather

# A shortlist pays where each point has this many queries. Its cost and its credit are counted in walks.
QUERIES_PER_POINT = declare(Size, 4)
SHORTLIST_COST = declare(double, 8)
MOST_CREDIT = declare(double, 1000)
CREDIT_PER_QUERY = declare(double, 0.05)  # so that shortlists are tried again after they failed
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
    for vector in range(FAN // LANES):
        slots |= cast(uint, lanes_at_most(bounds + vector * LANES, most)) << vector * LANES
    return slots


@inline
@cfunc
@nogil
@exceptval(check=False)
def _nearest(bounds: p_double, slots: uint) -> int32:
    """Compares leading bits, with the slot in the lowest. Negative bounds come first, smallest size first."""
    least: int32 = INT_MAX
    for lane in range(FAN):
        key: int32 = cast(int32, cast(pointer[longlong], bounds)[lane] >> 32) & -FAN | lane
        least = min(least, key if slots >> lane & 1 else INT_MAX)
    return least & (FAN - 1)


@final
@cclass
class Walk:
    """One thread's search of a batch of queries."""

    tree: Tree
    best: Best
    query: p_double
    eager: bint
    shortlist: Shortlist
    credit: double  # walks that shortlists have saved, less their cost
    # By number of neighbours: how far the last search reached, and how much to allow beyond that.
    reaches = declare("double[16]")
    margins = declare("double[16]")
    found: Neighbours
    visits = declare(Size, visibility="readonly")  # of nodes and of blocks
    padding = declare("char[128]")  # keeps the next object, another thread's, off our cache lines

    def __init__(self, tree: Tree) -> None:
        self.tree = tree

    def gather(self, queries: Points, order: Buffer, limits: Buffer, room: Size) -> Neighbours:
        self.found = Neighbours(room_to_gather(queries.count, room), self.tree.metric)
        with nogil:
            for at in range(order.size):
                number = order.ints[at]
                self.query = queries.values.doubles + number * queries.dims
                start_gathering(address(self.best), self.found, number, limits.doubles[number])
                self.visit(0)
                finish(address(self.best), self.found, number)
        return self.found

    def find_nearest(self, queries: Points, order: Buffer, wanted: Buffer, limit: double) -> Neighbours:
        """Takes the queries in that order."""
        tree = self.tree
        self.found = Neighbours(wanted, tree.metric)
        distances: Buffer = Buffer(b"d", capacity_for(max(self.found.most_wanted, BLOCK)))
        rows: Buffer = Buffer(b"i", distances.size)
        space: Buffer = Buffer(b"d", sorting_space(distances.size))
        self.best.distances, self.best.rows, self.best.space = distances.doubles, rows.ints, space.doubles
        self.eager = tree.dims > CHEAP_DIMENSIONS
        for kind in range(16):
            self.reaches[kind], self.margins[kind] = INFINITY, FIRST_MARGIN
        crowded: bint = queries.count > QUERIES_PER_POINT * tree.points.count
        if crowded and tree.points.count >= BLOCK >= 2 * self.found.most_wanted:
            self.shortlist = Shortlist(tree.points, tree.metric)
        last = order.size - 1
        with nogil:
            for at in range(order.size):
                number = order.ints[at]
                self.fetch_ahead(
                    queries, wanted, order.ints[min(at + 3, last)], order.ints[min(at + 6, last)]
                )
                self.query = queries.values.doubles + number * queries.dims
                self.search(wanted.ints[number], limit)
                finish(address(self.best), self.found, number)
                self.reaches[self.best.wanted % 16] = self.best.worst
        return self.found

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def fetch_ahead(self, queries: Points, wanted: Buffer, soon: Size, later: Size) -> void:
        """Queries are taken out of their order, so their coordinates and slots are scattered."""
        prefetch(queries.values.doubles + later * queries.dims)
        prefetch(wanted.ints + later)
        prefetch(self.found.starts.longs + later)
        prefetch(self.found.counts.ints + later)
        first, last = self.found.starts.longs[soon], self.found.starts.longs[soon + 1] - 1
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
        cover = self.shortlist_cover(self.reaches[kind]) if self.shortlist is not None else -1.0
        if cover > self.reaches[kind]:
            guess = min(guess, cover)
        self.search_within(wanted, guess, cover)
        if self.best.count >= wanted or guess == limit:
            self.margins[kind] = max(self.margins[kind] * ON_SUCCESS, LEAST_MARGIN)
            return
        self.margins[kind] = min(self.margins[kind] * ON_FAILURE, MOST_MARGIN)
        if guess < cover < limit:
            self.search_within(wanted, cover, cover)
        if self.best.count < wanted:
            self.search_within(wanted, limit, cover)

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def search_within(self, wanted: Size, limit: double, cover: double) -> void:
        start(address(self.best), wanted, limit, self.eager)
        if limit <= cover:
            self.shortlist.offer_to(address(self.best), self.query)
            self.credit = min(self.credit + 1, MOST_CREDIT)
        else:
            self.visit(0)

    @cfunc
    @nogil
    @exceptval(check=False)
    def shortlist_cover(self, needed: double) -> double:
        """Draws up a new shortlist if this one falls short, for as long as they pay for themselves."""
        cover = self.shortlist.cover(self.query)
        self.credit += CREDIT_PER_QUERY
        if cover > needed or self.credit < 0:
            return cover
        self.credit -= SHORTLIST_COST
        self.search_within(BLOCK, INFINITY, -1)
        tidy(address(self.best))
        self.shortlist.fill(self.query, address(self.best))
        return self.shortlist.cover(self.query)

    @cfunc
    @nogil
    @exceptval(check=False)
    def visit(self, number: int32) -> void:
        node = self.tree.nodes + number
        bounds = declare("double[FAN]")
        self.visits += 1
        self.tree.lower_bounds(number, self.query, bounds)
        pending: uint = _at_most(bounds, self.best.worst) & ((1 << node.size) - 1)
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
            if bounds[slot] >= self.best.worst and (
                bounds[slot] > self.best.worst or node.first_rows[slot] > self.best.worst_row
            ):
                pending &= _at_most(bounds, self.best.worst)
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
                self.tree.fold, self.query, block, width, dims, self.best.worst, distances
            )
            within &= UINT_MAX >> (BLOCK - width)  # the lanes past `width` read other coordinates
            if within:
                offer(address(self.best), distances, self.tree.rows.ints + place, within)
            self.visits += 1
            place += width
