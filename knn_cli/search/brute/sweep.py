"""Compares many queries with many points: the screen first, true distances for its survivors."""

from __future__ import annotations

from cython import (
    Py_ssize_t as Size,
    address,
    bint,
    cast,
    cfunc,
    declare,
    double,
    exceptval,
    inline,
    int as int32,
    nogil,
    p_float,
    p_int,
    pointer,
    sizeof,
    void,
)
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.intrinsics import prefetch, trailing_zeros
from cython.cimports.knn_cli.core.neighbours import Neighbours
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.knn_cli.core.sorting import sorting_space
from cython.cimports.knn_cli.search.brute.byte_points import BytePoints
from cython.cimports.knn_cli.search.brute.screen import PANEL, STRIP, TILE, QueryBound, Screen
from cython.cimports.knn_cli.search.brute.sweep import SURVIVORS
from cython.cimports.knn_cli.search.kernels.distances import loose_distance, pair_distances
from cython.cimports.knn_cli.search.kernels.top_k import (
    TopK,
    capacity_for,
    finish,
    push,
    start,
    start_radius_search,
)
from cython.cimports.libc.limits import INT_MAX
from cython.cimports.libc.math import NAN

# A tile of points this large stays in the second-level cache while every panel passes over it.
TILE_WORDS = declare(Size, 40_000)

assert TILE == STRIP * PANEL, "one sum for each point and lane"
assert PANEL <= 64, "each lane has a bit in a mask"
assert PANEL + TILE <= SURVIVORS, "a whole tile may pass on top of those waiting"


@inline
@cfunc
@nogil
@exceptval(check=False)
def _holds(top: pointer[TopK], row: int32) -> bint:
    held: int32 = 0
    for at in range(top.count):
        held |= top.rows[at] == row
    return held


class Sweep:
    """One thread's search of a batch of queries, into `found`."""

    def __init__(self, screen: Screen, queries: Points, found: Neighbours) -> None:
        self.screen = screen
        self.queries = queries
        self.found = found
        self.tested = self.measured = 0
        self.ascending = True
        self.panels = Buffer(b"f", (queries.count + PANEL) * screen.words + 16)
        self.list_bytes = Buffer(b"B", queries.count * sizeof(TopK))
        self.lists: pointer[TopK] = cast(pointer[TopK], self.list_bytes.chars)
        self.query_bound_bytes = Buffer(b"B", queries.count * sizeof(QueryBound))
        self.query_bounds: pointer[QueryBound] = cast(pointer[QueryBound], self.query_bound_bytes.chars)
        self.quantized = screen.prepare(queries, self.query_bounds)
        if screen.second is not None:
            self.byte_queries: BytePoints = screen.second.alike(queries)

    def start_lists(self, limit: double, ascending: bint) -> None:
        """If `ascending`, each query meets each row once, in order. Otherwise a pair may come twice."""
        self.ascending = ascending
        starts = self.found.starts.longs
        slots: Size = 0
        for number in range(self.queries.count):
            slots += capacity_for(starts[number + 1] - starts[number])
        self.distances = Buffer(b"d", slots)
        self.rows = Buffer(b"i", slots)
        self.space = Buffer(b"d", sorting_space(capacity_for(self.found.max_k)))
        for number in range(self.queries.count):
            slots -= capacity_for(starts[number + 1] - starts[number])
            self.lists[number].distances = self.distances.doubles + slots
            self.lists[number].rows = self.rows.ints + slots
            self.lists[number].space = self.space.doubles
            start(self.lists + number, starts[number + 1] - starts[number], limit, True)

    def start_radius_search(self, limits: Buffer) -> None:
        for number in range(self.queries.count):
            start_radius_search(
                self.lists + number, self.found, number, limits.doubles[limits.checked(number)]
            )

    def compare_all(self, rows: Buffer, numbers: Buffer) -> None:
        with nogil:
            self.compare(rows.ints, rows.size, numbers.ints, numbers.size)

    def unfilled(self) -> Buffer:
        """The numbers of the queries that have fewer candidates than they want."""
        return Buffer.of(
            b"i", [at for at in range(self.queries.count) if self.lists[at].count < self.lists[at].k]
        )

    def result(self) -> Neighbours:
        with nogil:
            for number in range(self.queries.count):
                finish(self.lists + number, self.found, number)
        return self.found

    def compare(self, rows: p_int, row_count: Size, numbers: p_int, query_count: Size) -> void:
        """Offers each of those rows to each of the queries with those numbers."""
        words = self.screen.words
        panels = self.panels.floats + (-cast(Size, self.panels.floats) & 63) // 4  # on a cache line
        panel_count = (query_count + PANEL - 1) // PANEL
        for panel in range(panel_count):
            first = panel * PANEL
            self.pack(numbers + first, min(query_count - first, PANEL), panels + first * words)
        tile = (TILE_WORDS // words // STRIP + 1) * STRIP
        while row_count > 0 and panel_count:
            for panel in range(panel_count):
                first = panel * PANEL
                lanes = min(query_count - first, PANEL)
                self.screen_tile(rows, min(row_count, tile), numbers + first, lanes, panels + first * words)
            rows += tile
            row_count -= tile

    def pack(self, numbers: p_int, lanes: Size, panel: p_float) -> void:
        words = self.screen.words
        for lane in range(PANEL):
            query = self.quantized.ints + numbers[min(lane, lanes - 1)] * words
            for word in range(words):
                cast(p_int, panel)[word * PANEL + lane] = query[word]

    def screen_tile(self, rows: p_int, row_count: Size, numbers: p_int, lanes: Size, panel: p_float) -> void:
        aims = declare("float[TILE]")
        estimates = declare("float[TILE]")
        passed = declare("unsigned long long[STRIP]")
        survivor_rows = declare("int[SURVIVORS]")
        survivor_lanes = declare("int[SURVIVORS]")
        last_strip = declare("int[STRIP]")
        for lane in range(PANEL):
            aims[lane], aims[PANEL + lane] = NAN, 0
        for lane in range(lanes):
            self.set_threshold(numbers[lane], aims + lane)
        per_scale = 1 / self.screen.distance_scale
        count: Size = 0
        while row_count > 0:
            if row_count < STRIP:
                for point in range(STRIP):
                    last_strip[point] = rows[min(point, row_count - 1)]
                rows = last_strip
            if self.screen.filter_tile(panel, aims, rows, estimates, passed):
                for point in range(min(row_count, STRIP)):
                    if passed[point]:
                        self.fetch(rows[point])
                    while passed[point]:
                        lane = trailing_zeros(passed[point])
                        passed[point] &= passed[point] - 1
                        query_bound = self.query_bounds + numbers[lane]
                        if query_bound.decides:  # the distance is less than a half above its lower bound
                            low = (estimates[point * PANEL + lane] + query_bound.offset) * per_scale
                            self.admit(numbers[lane], cast(Size, low + 0.75), rows[point], aims + lane)
                        else:
                            survivor_rows[count], survivor_lanes[count] = rows[point], lane
                            count += 1
                if count >= PANEL:
                    self.measure(survivor_rows, survivor_lanes, count, numbers, aims)
                    count = 0
            rows += STRIP
            row_count -= STRIP
        self.measure(survivor_rows, survivor_lanes, count, numbers, aims)

    def fetch(self, row: Size) -> void:
        """The start of what the next test of that row will read."""
        size = 8 * self.queries.dims
        start = self.screen.points.values.chars
        if self.byte_queries is not None:
            size, start = self.byte_queries.stride, self.screen.second.codes.chars
        start += row * size
        for line in range(0, min(size, 1024), 64):
            prefetch(start + line)

    def measure(self, rows: p_int, lanes: p_int, count: Size, numbers: p_int, aims: p_float) -> void:
        queries = declare("double*[SURVIVORS]")
        points = declare("double*[SURVIVORS]")
        distances = declare("double[SURVIVORS]")
        dims = self.queries.dims
        if self.screen.is_rough:
            count = self.test_again(rows, lanes, count, numbers, aims)
        for at in range(count):
            queries[at] = self.queries.values.doubles + numbers[lanes[at]] * dims
            points[at] = self.screen.points.values.doubles + rows[at] * dims
        pair_distances(self.screen.metric, queries, points, count, dims, distances)
        self.measured += count
        for at in range(count):
            self.admit(numbers[lanes[at]], distances[at], rows[at], aims + lanes[at])

    def test_again(self, rows: p_int, lanes: p_int, count: Size, numbers: p_int, aims: p_float) -> Size:
        """Keeps the pairs that still need measuring, and returns how many they are."""
        exact: bint = False
        dims, shrink = self.queries.dims, 1 - self.screen.fine_slack
        kept: Size = 0
        for at in range(count):
            number = numbers[lanes[at]]
            if self.byte_queries is not None:
                bound = self.screen.second.lower_bound(rows[at], self.byte_queries, number, address(exact))
            else:
                query, point = (
                    self.queries.values.doubles + number * dims,
                    self.screen.points.values.doubles + rows[at] * dims,
                )
                bound = loose_distance(self.screen.metric, query, point, dims) * shrink
            if exact:
                self.admit(number, bound, rows[at], aims + lanes[at])
            elif bound <= self.lists[number].kth_distance:
                rows[kept], lanes[kept] = rows[at], lanes[at]
                kept += 1
        self.tested += count
        return kept

    def set_threshold(self, number: Size, aims: p_float) -> void:
        """A later row must be strictly nearer than a list's last, which for whole numbers is by 1."""
        top = self.lists + number
        strict: bint = self.screen.is_integer and self.ascending and top.kth_row != INT_MAX
        if top.kth_distance - strict < 0:
            aims[0] = NAN
        else:
            self.screen.set_threshold(top.kth_distance - strict, self.query_bounds + number, aims)

    def admit(self, number: Size, distance: double, row: int32, aims: p_float) -> void:
        top = self.lists + number
        if distance <= top.kth_distance and (self.ascending or not _holds(top, row)):
            kth_distance, kth_row = top.kth_distance, top.kth_row
            push(top, address(distance), address(row), 1)
            if top.kth_distance != kth_distance or top.kth_row != kth_row:
                self.set_threshold(number, aims)


def trial_sweep(screen: Screen, queries: Points, k: Size, limit: double) -> Sweep:
    """A search made only for its counts of pairs."""
    sweep: Sweep = Sweep(screen, queries, Neighbours(Buffer.repeat(k, queries.count), screen.metric))
    sweep.start_lists(limit, True)
    sweep.compare_all(Buffer.arange(screen.points.count), Buffer.arange(queries.count))
    return sweep
