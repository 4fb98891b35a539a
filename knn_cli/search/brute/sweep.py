"""Compares many queries with many points: by a screen first, and by true distances for its survivors.

Queries are packed into panels, and the points are taken a *slab* at a time, few enough to stay in the cache
while every panel is screened against them. screen.py defines the other terms.
"""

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
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.knn_cli.search.brute.byte_points import BytePoints
from cython.cimports.knn_cli.search.brute.query_lists import NearestLists, QueryLists
from cython.cimports.knn_cli.search.brute.screen import PANEL, STRIP, TILE, QueryBound, Screen
from cython.cimports.knn_cli.search.brute.sweep import MAX_SURVIVORS, MEASURED_TOGETHER
from cython.cimports.knn_cli.search.kernels.distances import loose_distance, pair_distances
from cython.cimports.knn_cli.search.kernels.top_k import TopK, push
from cython.cimports.libc.float import DBL_MAX
from cython.cimports.libc.math import NAN

from knn_cli.search.brute.stages import stages_of

# A slab of points of this many words stays in the second-level cache while every panel passes over it.
SLAB_WORDS = declare(Size, 40_000)
MAX_PREFETCHED = declare(Size, 1024)  # bytes of a row; the processor follows the rest by itself

assert TILE == STRIP * PANEL, "a tile has one pair for each point of a strip and each lane"
assert PANEL <= 64, "each lane has a bit in a mask"
assert PANEL + TILE <= MAX_SURVIVORS, "a whole tile may pass on top of the survivors that are waiting"


@inline
@cfunc
@nogil
@exceptval(check=False)
def _holds(top: pointer[TopK], row: int32) -> bint:
    """Return whether that row is among the list's candidates."""
    held: int32 = 0
    for at in range(top.count):
        held |= top.rows[at] == row
    return held


class Sweep:
    """One thread's comparison of a batch of queries with a screen's points, which fills the queries' `lists`.

    `rows_ascend` promises that each query meets each row at most once, and in ascending order within each
    comparison. Otherwise rows may come in any order and more than once, as they do from hash buckets.
    """

    def __init__(self, screen: Screen, queries: Points, lists: QueryLists, *, rows_ascend: bint) -> None:
        if lists.found.size != queries.count:
            raise ValueError(f"{lists.found.size} lists for {queries.count} queries")
        self.screen = screen
        self.queries = queries
        self.lists = lists
        self.tops = lists.tops
        self.rows_ascend = rows_ascend
        self.min_distance = -DBL_MAX if screen.metric.is_signed else 0
        self.scratch = Buffer(b"d", MEASURED_TOGETHER * queries.dims)
        self.survivors = self.tested_again = self.measured = self.admitted = 0
        self.panels = Buffer(b"f", (queries.count + PANEL) * screen.query_words + 16)
        self.query_bound_bytes = Buffer(b"B", queries.count * sizeof(QueryBound))
        self.query_bounds: pointer[QueryBound] = cast(pointer[QueryBound], self.query_bound_bytes.chars)
        self.quantized = screen.quantize_queries(queries, self.query_bounds)
        self.byte_queries: BytePoints = cast(
            BytePoints, None if screen.byte_points is None else screen.byte_points.on_same_grid(queries)
        )

    def compare_all(self, rows: Buffer, query_indexes: Buffer) -> None:
        """Call `compare` from plain Python, without the GIL."""
        with nogil:
            self.compare(rows.ints, rows.size, query_indexes.ints, query_indexes.size)

    def compare(self, rows: p_int, row_count: Size, query_indexes: p_int, query_count: Size) -> void:
        """Compare each of those rows with each of those queries, and push the near ones to their lists.

        `query_count` must not exceed the number of queries in the batch.
        """
        words = self.screen.query_words
        panels = self.panels.floats + (-cast(Size, self.panels.floats) & 63) // 4  # aligned to a cache line
        panel_count = (query_count + PANEL - 1) // PANEL
        for panel in range(panel_count):
            first = panel * PANEL
            self.pack_panel(query_indexes + first, min(query_count - first, PANEL), panels + first * words)
        slab_rows = (SLAB_WORDS // words // STRIP + 1) * STRIP
        while row_count > 0 and panel_count:
            for panel in range(panel_count):
                first = panel * PANEL
                lanes = min(query_count - first, PANEL)
                self.screen_slab(
                    rows, min(row_count, slab_rows), query_indexes + first, lanes, panels + first * words
                )
            rows += slab_rows
            row_count -= slab_rows

    def pack_panel(self, lane_queries: p_int, lanes: Size, panel: p_float) -> void:
        """Copy `lanes` quantized queries into a panel, word by word. Any spare lanes repeat the last one."""
        words = self.screen.query_words
        for lane in range(PANEL):
            quantized = self.quantized.ints + lane_queries[min(lane, lanes - 1)] * words
            for word in range(words):
                cast(p_int, panel)[word * PANEL + lane] = quantized[word]

    def screen_slab(
        self, rows: p_int, row_count: Size, lane_queries: p_int, lanes: Size, panel: p_float
    ) -> void:
        """Screen those rows against one panel, a strip at a time, and measure the survivors in groups."""
        thresholds = declare("float[TILE]")  # only the first 2 * PANEL are used
        estimates = declare("float[TILE]")
        passed = declare("unsigned long long[STRIP]")
        survivor_rows = declare("int[MAX_SURVIVORS]")
        survivor_lanes = declare("int[MAX_SURVIVORS]")
        last_strip = declare("int[STRIP]")
        for lane in range(PANEL):  # spare lanes pass nothing
            thresholds[lane], thresholds[PANEL + lane] = NAN, 0
        self.next_row = rows[0]
        for lane in range(lanes):
            self.set_threshold(lane_queries[lane], thresholds + lane)
        per_scale = 1 / self.screen.frame.distance_scale
        count: Size = 0
        while row_count > 0:
            if row_count < STRIP:  # a short last strip is filled up with its last row
                for point in range(STRIP):
                    last_strip[point] = rows[min(point, row_count - 1)]
                rows = last_strip
            if self.screen.filter_tile(panel, thresholds, rows, estimates, passed):
                self.next_row = rows[STRIP - 1] + 1
                for point in range(min(row_count, STRIP)):
                    if passed[point]:
                        self.prefetch_row(rows[point])
                    while passed[point]:
                        lane = trailing_zeros(passed[point])
                        passed[point] &= passed[point] - 1
                        query_bound = self.query_bounds + lane_queries[lane]
                        if query_bound.gives_distance:  # it is the integer less than a half above `low`
                            low = (estimates[point * PANEL + lane] + query_bound.offset) * per_scale
                            self.admit(
                                lane_queries[lane], cast(Size, low + 0.75), rows[point], thresholds + lane
                            )
                        else:
                            survivor_rows[count], survivor_lanes[count] = rows[point], lane
                            count += 1
                if count >= PANEL:
                    self.measure(survivor_rows, survivor_lanes, count, lane_queries, thresholds)
                    count = 0
            rows += STRIP
            row_count -= STRIP
        self.measure(survivor_rows, survivor_lanes, count, lane_queries, thresholds)

    def prefetch_row(self, row: Size) -> void:
        """Prefetch the start of what will next be read of a surviving row: its bytes, or its coordinates."""
        row_bytes = self.screen.points.values.item_bytes * self.queries.dims
        start = self.screen.points.values.chars
        if self.byte_queries is not None:
            row_bytes, start = self.byte_queries.stride, self.screen.byte_points.codes.chars
        start += row * row_bytes
        for line in range(0, min(row_bytes, MAX_PREFETCHED), 64):
            prefetch(start + line)
        prefetch(start + min(row_bytes, MAX_PREFETCHED) - 1)  # a row need not start a cache line

    def measure(
        self, rows: p_int, lanes: p_int, count: Size, lane_queries: p_int, thresholds: p_float
    ) -> void:
        """Compute the true distances of the survivors, which pair rows[i] with lanes[i], and admit them.

        Any that fail a second test are not measured. Both arrays are overwritten.
        """
        query_points = declare("double*[MEASURED_TOGETHER]")
        points = declare("double*[MEASURED_TOGETHER]")
        distances = declare("double[MEASURED_TOGETHER]")
        dims, shrink = self.queries.dims, 1 - self.screen.float64_slack
        # The loose test costs half as much as measuring, so it pays only while most survivors fail it.
        tests_loosely: bint = self.screen.needs_second_test and 2 * self.admitted < self.survivors
        self.survivors += count
        if self.byte_queries is not None:
            self.tested_again += count
            count, tests_loosely = self.test_in_bytes(rows, lanes, count, lane_queries, thresholds), False
        elif tests_loosely:
            self.tested_again += count
        held: Size = 0  # pairs that wait at the front of the arrays
        for at in range(count):
            query = lane_queries[lanes[at]]
            query_points[held] = self.queries.values.doubles + query * dims
            points[held] = self.screen.points.point(rows[at], self.scratch.doubles + held * dims)
            rows[held], lanes[held] = rows[at], lanes[at]
            held += not tests_loosely or (
                loose_distance(self.screen.metric, query_points[held], points[held], dims) * shrink
                <= self.tops[query].kth_distance
            )
            if held == MEASURED_TOGETHER or at == count - 1:
                pair_distances(self.screen.metric, query_points, points, held, dims, distances)
                for pair in range(held):
                    self.admit(
                        lane_queries[lanes[pair]], distances[pair], rows[pair], thresholds + lanes[pair]
                    )
                self.measured += held
                held = 0

    def test_in_bytes(
        self, rows: p_int, lanes: p_int, count: Size, lane_queries: p_int, thresholds: p_float
    ) -> Size:
        """Test the survivors by the screen's `byte_points`, and return how many must still be measured.

        Those are moved to the front of `rows` and `lanes`. One whose bound is exact is admitted at once.
        """
        is_exact: bint = False
        kept: Size = 0
        for at in range(count):
            query = lane_queries[lanes[at]]
            bound = self.screen.byte_points.lower_bound(rows[at], self.byte_queries, query, address(is_exact))
            if is_exact:
                self.admit(query, bound, rows[at], thresholds + lanes[at])
            elif bound <= self.tops[query].kth_distance:
                rows[kept], lanes[kept] = rows[at], lanes[at]
                kept += 1
        return kept

    def set_threshold(self, query: Size, lane: p_float) -> void:
        """Set the query's threshold from its list. `lane` is as in `Screen.set_threshold`.

        If the rows to come are all later than the k-th, they lose any tie with it, so they must be strictly
        nearer. Where distances are integers that means nearer by 1, and the screen can rule out the ties too.
        """
        top = self.tops + query
        strict: bint = self.screen.is_integer and self.rows_ascend and top.kth_row < self.next_row
        if top.kth_distance - strict < self.min_distance:
            lane[0] = NAN
        else:
            self.screen.set_threshold(top.kth_distance - strict, self.query_bounds + query, lane)

    def admit(self, query: Size, distance: double, row: int32, lane: p_float) -> void:
        """Push a row to the query's list if it is new and precedes the k-th, and update the threshold."""
        top = self.tops + query
        kth_distance, kth_row = top.kth_distance, top.kth_row
        precedes: bint = (distance < kth_distance) | ((distance == kth_distance) & (row < kth_row))
        if precedes and (self.rows_ascend or not _holds(top, row)):
            push(top, address(distance), address(row), 1)
            self.admitted += 1
            if top.kth_distance != kth_distance or top.kth_row != kth_row:
                self.set_threshold(query, lane)


def sweep_in_stages(
    screen: Screen, queries: Points, lists: NearestLists, rows: Buffer, stages: list[tuple[float, Buffer]]
) -> Sweep:
    """Fill the lists from those ascending rows, given their `stages_of`, and return the sweep."""
    sweep: Sweep = Sweep(screen, queries, lists, rows_ascend=True)
    every_query = Buffer.arange(queries.count)
    for share, stage_rows in stages:
        lists.expect_share(share)
        sweep.compare_all(stage_rows, every_query)
    sweep.compare_all(rows, lists.restart_wrong_guesses())
    return sweep


def trial_sweep(screen: Screen, queries: Points, k: Size, limit: float | Buffer) -> Sweep:
    """Search all the points for those queries, and return the sweep, whose counts show the screen's worth."""
    lists = NearestLists(Buffer.repeat(k, queries.count), screen.metric, limit)
    rows = Buffer.arange(screen.points.count)
    return sweep_in_stages(screen, queries, lists, rows, stages_of(rows, k))
