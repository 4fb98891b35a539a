"""Compares many queries with many points: the float32 screen first, true distances for its survivors."""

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
    void,
)
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.intrinsics import prefetch, trailing_zeros
from cython.cimports.knn_cli.core.neighbours import Neighbours
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.knn_cli.search.base.best import Best, capacity_for, finish, offer, start
from cython.cimports.knn_cli.search.base.distances import EUCLIDEAN, pair_distances
from cython.cimports.knn_cli.search.base.sorting import sorting_space
from cython.cimports.knn_cli.search.brute.screen import PANEL, STRIP, TILE, Screen
from cython.cimports.knn_cli.search.brute.sweep import SURVIVORS
from cython.cimports.libc.math import NAN

# A tile of points this large stays in the second-level cache while every panel passes over it.
TILE_COORDINATES = declare(Size, 40_000)


@inline
@cfunc
@nogil
@exceptval(check=False)
def _holds(best: pointer[Best], row: int32) -> bint:
    held: int32 = 0
    for at in range(best.count):
        held |= best.rows[at] == row
    return held


class Sweep:
    """One thread's search of a batch of queries. With `revisits`, a pair may be compared twice."""

    def __init__(
        self, screen: Screen, queries: Points, wanted: Buffer, limit: double, revisits: bint
    ) -> None:
        self.screen = screen
        self.queries = queries
        self.revisits = revisits
        self.measured = 0
        self.found = Neighbours(wanted, screen.metric == EUCLIDEAN)
        self.coarse = Buffer(b"f", queries.values.size)
        self.biases = Buffer(b"f", queries.count)
        self.panels = Buffer(b"f", (queries.count + PANEL) * queries.dims + 16)
        self.list_bytes = Buffer(b"B", queries.count * sizeof(Best))
        self.lists: pointer[Best] = cast(pointer[Best], self.list_bytes.chars)
        slots: Size = 0
        for number in range(queries.count):
            slots += capacity_for(wanted.ints[number])
        self.distances = Buffer(b"d", slots)
        self.rows = Buffer(b"i", slots)
        self.space = Buffer(b"d", sorting_space(capacity_for(self.found.most_wanted)))
        with nogil:
            screen.coarsen(queries.values.doubles, queries.count, self.coarse.floats, self.biases.floats)
            for number in range(queries.count):
                slots -= capacity_for(wanted.ints[number])
                self.lists[number].distances = self.distances.doubles + slots
                self.lists[number].rows = self.rows.ints + slots
                self.lists[number].space = self.space.doubles
                start(self.lists + number, wanted.ints[number], limit, True)

    def compare_all(self, rows: Buffer, numbers: Buffer) -> None:
        with nogil:
            self.compare(rows.ints, rows.size, numbers.ints, numbers.size)

    def unfilled(self) -> Buffer:
        """The numbers of the queries that have fewer candidates than they want."""
        return Buffer.of(
            b"i", [at for at in range(self.queries.count) if self.lists[at].count < self.lists[at].wanted]
        )

    def result(self) -> Neighbours:
        with nogil:
            for number in range(self.queries.count):
                finish(self.lists + number, self.found, number)
        return self.found

    def compare(self, rows: p_int, row_count: Size, numbers: p_int, query_count: Size) -> void:
        """Offers each of those rows to each of the queries with those numbers."""
        dims = self.queries.dims
        panels = self.panels.floats + (-cast(Size, self.panels.floats) & 63) // 4  # on a cache line
        panel_count = (query_count + PANEL - 1) // PANEL
        for panel in range(panel_count):
            first = panel * PANEL
            self.pack(numbers + first, min(query_count - first, PANEL), panels + first * dims)
        tile = (TILE_COORDINATES // dims // STRIP + 1) * STRIP
        while row_count > 0 and panel_count:
            for panel in range(panel_count):
                first = panel * PANEL
                lanes = min(query_count - first, PANEL)
                self.screen_tile(rows, min(row_count, tile), numbers + first, lanes, panels + first * dims)
            rows += tile
            row_count -= tile

    def pack(self, numbers: p_int, lanes: Size, panel: p_float) -> void:
        dims = self.queries.dims
        factor: float32 = -2 if self.screen.metric == EUCLIDEAN else 1
        for lane in range(PANEL):
            query = self.coarse.floats + numbers[min(lane, lanes - 1)] * dims
            for axis in range(dims):
                panel[axis * PANEL + lane] = factor * query[axis]

    def screen_tile(self, rows: p_int, row_count: Size, numbers: p_int, lanes: Size, panel: p_float) -> void:
        thresholds = declare("float[PANEL]")
        passed = declare("unsigned long long[STRIP]")
        survivor_rows = declare("int[SURVIVORS]")
        survivor_lanes = declare("int[SURVIVORS]")
        last_strip = declare("int[STRIP]")
        for lane in range(PANEL):
            thresholds[lane] = NAN
        for lane in range(lanes):
            thresholds[lane] = self.screen.threshold(
                self.lists[numbers[lane]].worst, self.biases.floats[numbers[lane]]
            )
        count: Size = 0
        while row_count > 0:
            if row_count < STRIP:
                for point in range(STRIP):
                    last_strip[point] = rows[min(point, row_count - 1)]
                rows = last_strip
            if self.screen.sift(panel, thresholds, rows, passed):
                for point in range(min(row_count, STRIP)):
                    while passed[point]:
                        survivor_rows[count] = rows[point]
                        survivor_lanes[count] = trailing_zeros(passed[point])
                        passed[point] &= passed[point] - 1
                        count += 1
                if count >= min(SURVIVORS - TILE, PANEL):
                    self.measure(survivor_rows, survivor_lanes, count, numbers, thresholds)
                    count = 0
            rows += STRIP
            row_count -= STRIP
        self.measure(survivor_rows, survivor_lanes, count, numbers, thresholds)

    def measure(self, rows: p_int, lanes: p_int, count: Size, numbers: p_int, thresholds: p_float) -> void:
        queries = declare("double*[SURVIVORS]")
        points = declare("double*[SURVIVORS]")
        distances = declare("double[SURVIVORS]")
        dims = self.queries.dims
        for at in range(count):
            queries[at] = self.queries.values.doubles + numbers[lanes[at]] * dims
            points[at] = self.screen.points.values.doubles + rows[at] * dims
            prefetch(points[at])
        pair_distances(self.screen.metric, queries, points, count, dims, distances)
        self.measured += count
        for at in range(count):
            lane = lanes[at]
            best = self.lists + numbers[lane]
            if distances[at] <= best.worst and not (self.revisits and _holds(best, rows[at])):
                offer(best, distances + at, rows + at, 1)
                thresholds[lane] = self.screen.threshold(best.worst, self.biases.floats[numbers[lane]])
