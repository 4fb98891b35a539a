"""Marks which of a batch's neighbours are sure, and which points make up each band."""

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
    nogil,
    p_double,
    p_int,
    pointer,
    void,
)
from cython.cimports.knn_cli.core.boundary_ties import JOINED, SURE, BoundaryTies, DuplicateGroups
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.intrinsics import Wide
from cython.cimports.knn_cli.core.neighbours import Neighbours
from cython.cimports.knn_cli.search.exact.error_models import ErrorModel, Interval
from cython.cimports.libc.limits import INT_MAX
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.string import memmove


@final
@cclass
class TieMarker:
    """`cuts.found` comes with a spare neighbour for each query, and with those just past the radius.

    `numbers` are the queries' own. With `leaves_out`, each is also a row that is no neighbour of itself.
    """

    cuts: BoundaryTies
    found: Neighbours
    error_model: ErrorModel
    numbers: Buffer
    asked: Buffer
    leaves_out: bint
    # The query in hand.
    query: Size
    error: double
    on_edge: bint  # a neighbour may be beyond the radius

    def __init__(
        self, cuts: BoundaryTies, error_model: ErrorModel, numbers: Buffer, asked: Buffer, leaves_out: bint
    ) -> None:
        self.cuts, self.found, self.error_model = cuts, cuts.found, error_model
        self.numbers, self.asked, self.leaves_out = numbers, asked, leaves_out

    def mark_lists(self, finds_bands: bint) -> tuple[Buffer, Buffer]:
        """Readies the queries that have no band. Returns the others, and how far each one's may reach."""
        doubtful: Buffer = Buffer(b"i", self.found.size)
        reaches: Buffer = Buffer(b"d", self.found.size)
        ready: Buffer = Buffer(b"i", self.found.size)
        total: Size = 0
        with nogil:
            for query in range(self.found.size):
                reaches.doubles[total] = self.mark_list(query)
                if finds_bands and reaches.doubles[total] >= 0:
                    doubtful.ints[total] = query
                    total += 1
                else:
                    ready.ints[query - total] = query
                    self.finish()
        self.cuts.ready = ready.part(0, self.found.size - total)
        return doubtful.part(0, total), reaches.part(0, total)

    def mark_bands(self, queries: Buffer, candidates: Neighbours, groups: DuplicateGroups) -> None:
        """Readies those queries. Each one's candidates are narrowed, in place, to its band."""
        ready: Buffer = Buffer(b"i", queries.size)
        ready.size = 0
        self.cuts.groups, self.cuts.band, self.cuts.ready = groups, candidates.rows, ready
        with nogil:
            for at in range(queries.size):
                start, count = candidates.starts.longs[at], candidates.counts.ints[at]
                if count >= 0:
                    self.take_up(queries.ints[at])
                    self.cuts.cuts[self.query].start = self.cuts.cuts[self.query].end = start
                    self.mark_band(candidates.rows.ints + start, candidates.distances.doubles + start, count)
                    self.finish()
                    ready.ints[ready.size] = self.query
                    ready.size += 1

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def take_up(self, query: Size) -> void:
        self.query, self.error = query, self.error_model.error(self.numbers.ints[query])

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def measure(self, row: Size, reduced: double, out: pointer[Interval]) -> void:
        self.error_model.span(self.numbers.ints[self.query], self.error, row, reduced, out)

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def may_be_inside(self, span: pointer[Interval]) -> bint:
        return (span.key if self.error_model.firm_radius else span.low) <= self.error_model.radius.high

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def must_be_inside(self, span: pointer[Interval]) -> bint:
        return (span.key if self.error_model.firm_radius else span.high) <= self.error_model.radius.low

    @cfunc
    @nogil
    @exceptval(check=False)
    def mark_list(self, query: Size) -> double:
        """Trims the list to the query's own neighbours. Returns the band's reach, or -1 if it has none."""
        self.take_up(query)
        start, fetched, asked = (
            self.found.starts.longs[query],
            self.found.counts.ints[query],
            self.asked.ints[query],
        )
        distances = self.found.distances.doubles + start
        count = self.mark_ranks(start, min(fetched, asked), True)
        if count < 0:
            count = self.mark_ranks(start, min(fetched, asked), False)
        self.found.counts.ints[query] = self.cuts.cuts[query].sure = count
        self.cuts.cuts[query].left_out = -1
        reach = self.error_model.reach(
            self.error, distances[count - 1] if count == asked else self.error_model.radius.far
        )
        return reach if self.on_edge or (count < fetched and distances[count] <= reach) else -1

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def mark_ranks(self, start: Size, most: Size, roughly: bint) -> Size:
        """Returns how many are within the radius; or -1 if done `roughly`, which spares reading the points,
        and that leaves a doubt."""
        span = declare(Interval)
        highest: Wide = 0
        self.on_edge = False
        for slot in range(start, start + most):
            if not roughly:
                self.measure(self.found.rows.ints[slot], self.found.distances.doubles[slot], address(span))
            elif not self.error_model.rough_span(
                self.error, self.found.distances.doubles[slot], address(span)
            ):
                return -1
            if span.key > self.error_model.radius.key:
                return slot - start
            joined: bint = slot > start and span.low <= highest
            self.on_edge |= not self.must_be_inside(address(span))
            if roughly and self.error_model.by_row and (joined or self.on_edge):
                return -1
            self.cuts.marks.chars[slot] = SURE | (JOINED if joined else 0)
            self.cuts.nears.doubles[slot], self.cuts.fars.doubles[slot] = span.near, span.far
            highest = max(highest, span.high)
        return most

    @cfunc
    @nogil
    @exceptval(check=False)
    def mark_band(self, band: p_int, reduced: p_double, size: Size) -> void:
        """A point outside the list is in the band if it may be as near as one inside, and the reverse."""
        cut, starts, members = (
            self.cuts.cuts + self.query,
            self.cuts.groups.starts.ints,
            self.cuts.groups.rows.ints,
        )
        first, count = self.found.starts.longs[self.query], self.found.counts.ints[self.query]
        rows, distances = self.found.rows.ints + first, self.found.distances.doubles + first
        span = declare(Interval)
        highest: Wide = 0
        for rank in range(count):
            self.measure(rows[rank], distances[rank], address(span))
            highest = max(highest, span.high)
        # The list holds the points up to this (key, row).
        last_key: Wide = self.error_model.radius.key
        last_row: int32 = INT_MAX
        if count == self.asked.ints[self.query]:
            last_key, last_row = span.key, rows[count - 1]
        else:
            highest = ~cast(Wide, 0)

        cut.near, cut.far = INFINITY, 0
        lowest: Wide = ~cast(Wide, 0)  # of the band's points outside the list
        listed: Size = 0  # groups that lie wholly in the list; their distances wait at the front of `reduced`
        kept: Size = 0
        measured = -1.0
        reaches_in: bint = False  # whether a point so far off may replace a neighbour
        rows_measured: Size = 0  # in the band, outside the list, and not yet admitted
        for at in range(size):
            group, distance = band[at], reduced[at]
            if distance != measured or self.error_model.by_row:  # a large band is mostly of one distance
                self.admit(rows_measured, address(span))
                self.measure(members[starts[group]], distance, address(span))
                measured, rows_measured = distance, 0
                reaches_in = span.low <= highest and self.may_be_inside(address(span))
            if span.key < last_key or (span.key == last_key and members[starts[group + 1] - 1] <= last_row):
                band[kept], band[listed], reduced[listed] = band[listed], group, distance
                listed += 1
                kept += 1
            elif reaches_in:
                band[kept] = group
                kept += 1
                lowest = min(lowest, span.low)
                rows_measured += starts[group + 1] - starts[group]
        self.admit(rows_measured, address(span))
        cut.end += kept
        for at in range(listed - 1, -1, -1):  # those that are not sure close up behind the others
            group = band[at]
            self.measure(members[starts[group]], reduced[at], address(span))
            if span.high >= lowest or not self.must_be_inside(address(span)):
                listed -= 1
                band[listed] = group
                self.admit(starts[group + 1] - starts[group], address(span))
        cut.start += listed
        for rank in range(count):
            self.measure(rows[rank], distances[rank], address(span))
            if span.high >= lowest or not self.must_be_inside(address(span)):
                self.cuts.marks.chars[first + rank] = self.cuts.marks.chars[first + rank] & JOINED
                cut.sure -= 1
        seats = self.asked.ints[self.query] - cut.sure
        cut.least_seats, cut.most_seats = min(cut.least_seats, seats), min(cut.rows, seats)

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def admit(self, rows: Size, span: pointer[Interval]) -> void:
        if rows:
            cut = self.cuts.cuts + self.query
            cut.rows += rows
            cut.least_seats += rows if self.must_be_inside(span) else 0
            cut.near, cut.far = min(cut.near, span.near), max(cut.far, span.far)

    @cfunc
    @nogil
    @exceptval(check=False)
    def finish(self) -> void:
        if not self.leaves_out:
            return
        cut, own_row = self.cuts.cuts + self.query, self.numbers.ints[self.query]
        first, count = self.found.starts.longs[self.query], self.found.counts.ints[self.query]
        marks = self.cuts.marks.chars + first
        rank = self.found.leave_out(self.query, own_row, self.asked.ints[self.query] - 1)
        if cut.rows and not (rank < count and marks[rank] & SURE):
            cut.left_out = own_row
            cut.rows, cut.least_seats, cut.most_seats = cut.rows - 1, cut.least_seats - 1, cut.most_seats - 1
        else:
            cut.sure -= 1
        if rank < count:
            memmove(marks + rank, marks + rank + 1, count - rank - 1)
