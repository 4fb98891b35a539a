"""Decides which of a batch's neighbours are certain, and which rows make up each tie set.

core/boundary_ties.py defines the terms. The work has two stages. `mark_lists` looks only at the neighbours
and at one spare row after them, which settles most queries. For the others the caller fetches every point
that is close enough to tie, and `mark_tie_sets` picks the tie set out of those.
"""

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
from cython.cimports.knn_cli.core.boundary_ties import (
    CERTAIN,
    TIES_WITH_PREVIOUS,
    BoundaryTies,
    DuplicateGroups,
)
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.intrinsics import Wide
from cython.cimports.knn_cli.core.neighbours import Neighbours
from cython.cimports.knn_cli.search.exact.error_models import ErrorModel, Interval
from cython.cimports.libc.limits import INT_MAX
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.string import memmove

ABOVE_ALL = declare(Wide, ~cast(Wide, 0))  # no interval's bound is higher


@final
@cclass
class TieMarker:
    """Fills in `ties`, and trims the lists in `ties.found` to each query's own neighbours.

    Those lists must come with one spare neighbour each, and with the points just past the radius. Query q of
    the batch is query_indices[q] of the whole problem. In a self-search that is also its own row, which is
    counted in k_per_query[q] and is left out at the end.
    """

    ties: BoundaryTies
    found: Neighbours
    error_model: ErrorModel
    query_indices: Buffer
    k_per_query: Buffer
    is_self_search: bint
    # Scratch state for the query in hand.
    query: Size
    error: double  # see `ErrorModel.query_error`
    touches_radius: bint  # whether a neighbour may be beyond the radius

    def __init__(
        self,
        ties: BoundaryTies,
        error_model: ErrorModel,
        query_indices: Buffer,
        k_per_query: Buffer,
        *,
        is_self_search: bint,
    ) -> None:
        self.ties = ties
        self.found = ties.found
        self.error_model = error_model
        self.query_indices = query_indices
        self.k_per_query = k_per_query
        self.is_self_search = is_self_search

    def mark_lists(self, *, finds_tie_sets: bint) -> tuple[Buffer, Buffer]:
        """Mark the ties within every list, and complete the queries that can have no tie set.

        Return the other queries, and for each a limit within which its whole tie set lies. Without
        `finds_tie_sets`, every query is completed as if it had none.
        """
        pending: Buffer = Buffer(b"i", self.found.size)
        limits: Buffer = Buffer(b"d", self.found.size)
        ready: Buffer = Buffer(b"i", self.found.size)
        pending_count: Size = 0
        with nogil:
            for query in range(self.found.size):
                limits.doubles[pending_count] = self.mark_list(query)
                if finds_tie_sets and limits.doubles[pending_count] > -INFINITY:
                    pending.ints[pending_count] = query
                    pending_count += 1
                else:
                    ready.ints[query - pending_count] = query
                    self.finish_query()
        self.ties.ready = ready.part(0, self.found.size - pending_count)
        return pending.part(0, pending_count), limits.part(0, pending_count)

    def mark_tie_sets(self, queries: Buffer, candidates: Neighbours, groups: DuplicateGroups) -> None:
        """Complete those queries, narrowing their candidates in place to tie sets.

        `candidates` is a step of `TieSetSearch.within`. A query whose count there is -1 is left for later.
        """
        ready: Buffer = Buffer(b"i", queries.size)
        ready.size = 0
        self.ties.ready = ready
        self.ties.tied_groups = candidates.rows
        self.ties.groups = groups
        with nogil:
            for at in range(queries.size):
                start, count = candidates.starts.longs[at], candidates.counts.ints[at]
                if count >= 0:
                    self.start_query(queries.ints[at])
                    self.ties.boundaries[self.query].start = self.ties.boundaries[self.query].end = start
                    self.mark_tie_set(
                        candidates.rows.ints + start, candidates.distances.doubles + start, count
                    )
                    self.finish_query()
                    ready.ints[ready.size] = self.query
                    ready.size += 1

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def start_query(self, query: Size) -> void:
        """Make that query the one in hand."""
        self.query = query
        self.error = self.error_model.query_error(self.query_indices.ints[query])

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def interval_of(self, row: Size, reduced: double, out: pointer[Interval]) -> void:
        """Write the interval of a row that the index found at that distance from the query in hand."""
        self.error_model.interval(self.query_indices.ints[self.query], self.error, row, reduced, out)

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def may_be_inside(self, interval: pointer[Interval]) -> bint:
        """Return whether some valid rounding puts that distance within the radius."""
        nearest: Wide = interval.key if self.error_model.radius_is_firm else interval.low
        return nearest <= self.error_model.radius.high

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def must_be_inside(self, interval: pointer[Interval]) -> bint:
        """Return whether every valid rounding puts that distance within the radius."""
        farthest: Wide = interval.key if self.error_model.radius_is_firm else interval.high
        return farthest <= self.error_model.radius.low

    @cfunc
    @nogil
    @exceptval(check=False)
    def mark_list(self, query: Size) -> double:
        """Trim the query's list to its own neighbours, and mark them all as certain for now.

        Return a limit within which its whole tie set lies, or minus infinity if it can have none.
        """
        self.start_query(query)
        start, fetched = self.found.starts.longs[query], self.found.counts.ints[query]
        k = self.k_per_query.ints[query]
        distances = self.found.distances.doubles + start
        count = self.mark_ranks(start, min(fetched, k), roughly=True)
        if count < 0:
            count = self.mark_ranks(start, min(fetched, k), roughly=False)
        self.found.counts.ints[query] = self.ties.boundaries[query].certain_count = count
        self.ties.boundaries[query].left_out = -1
        at_boundary = distances[count - 1] if count == k else self.error_model.radius.far
        limit = self.error_model.tie_limit(self.error, at_boundary)
        may_have_one: bint = self.touches_radius or (count < fetched and distances[count] <= limit)
        return limit if may_have_one else -INFINITY

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def mark_ranks(self, start: Size, count: Size, roughly: bint) -> Size:
        """Mark up to `count` slots from `start`, stopping at the radius, and return how many were marked.

        Marking `roughly` is quicker, as it reads no coordinates. It returns -1 where that leaves a doubt.
        """
        interval = declare(Interval)
        highest: Wide = 0
        self.touches_radius = False
        for slot in range(start, start + count):
            reduced = self.found.distances.doubles[slot]
            if not roughly:
                self.interval_of(self.found.rows.ints[slot], reduced, address(interval))
            elif not self.error_model.rough_interval(self.error, reduced, address(interval)):
                return -1
            if interval.key > self.error_model.radius.key:
                return slot - start
            is_tied: bint = slot > start and interval.low <= highest
            self.touches_radius |= not self.must_be_inside(address(interval))
            if roughly and self.error_model.depends_on_row and (is_tied or self.touches_radius):
                return -1
            self.ties.marks.chars[slot] = CERTAIN | (TIES_WITH_PREVIOUS if is_tied else 0)
            self.ties.nears.doubles[slot], self.ties.fars.doubles[slot] = interval.near, interval.far
            highest = max(highest, interval.high)
        return count

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def is_uncertain(self, interval: pointer[Interval], lowest: Wide) -> bint:
        """Return whether a neighbour may be beyond the radius, or as far as an outside row at `lowest`."""
        return interval.high >= lowest or not self.must_be_inside(interval)

    @cfunc
    @nogil
    @exceptval(check=False)
    def mark_tie_set(self, groups: p_int, reduced: p_double, group_count: Size) -> void:
        """Narrow the candidate groups, at those distances, to the tie set of the query in hand.

        A row outside the list is in the tie set if it may be as near as some neighbour. A neighbour is in it
        if it may be as far as one of those rows, or beyond the radius. Both arrays are overwritten.
        """
        boundary = self.ties.boundaries + self.query
        starts, members = self.ties.groups.starts.ints, self.ties.groups.rows.ints
        first, count = self.found.starts.longs[self.query], self.found.counts.ints[self.query]
        rows, distances = self.found.rows.ints + first, self.found.distances.doubles + first

        # 1. Find where the list ends. It holds the rows up to (last_key, last_row), and a row outside it can
        # get in if it may be as near as `highest`. A list that the radius left short has space for any row.
        interval = declare(Interval)
        highest: Wide = 0
        for rank in range(count):
            self.interval_of(rows[rank], distances[rank], address(interval))
            highest = max(highest, interval.high)
        last_key: Wide = self.error_model.radius.key
        last_row: int32 = INT_MAX
        if count == self.k_per_query.ints[self.query]:
            last_key, last_row = interval.key, rows[count - 1]
        else:
            highest = ABOVE_ALL

        # 2. Divide the candidates. groups[:listed] lie entirely in the list, at distances reduced[:listed].
        # groups[listed:kept] have a row outside it that can get in, and join the tie set. The rest go.
        boundary.near, boundary.far = INFINITY, 0
        lowest: Wide = ABOVE_ALL  # the lowest bound among groups[listed:kept]
        listed: Size = 0
        kept: Size = 0
        # A large tie set is mostly at one distance, so `interval` is measured again only when it must be.
        measured: double = -INFINITY  # the distance that `interval` belongs to
        can_get_in: bint = False  # whether a row with that interval can
        uncounted_rows: Size = 0  # with that interval, which have joined but are not yet in `boundary`
        for at in range(group_count):
            group, distance = groups[at], reduced[at]
            if distance != measured or self.error_model.depends_on_row:
                self.count_tied_rows(uncounted_rows, address(interval))
                self.interval_of(members[starts[group]], distance, address(interval))
                measured, uncounted_rows = distance, 0
                can_get_in = interval.low <= highest and self.may_be_inside(address(interval))
            if interval.key < last_key or (
                interval.key == last_key and members[starts[group + 1] - 1] <= last_row
            ):
                groups[kept] = groups[listed]
                groups[listed], reduced[listed] = group, distance
                listed += 1
                kept += 1
            elif can_get_in:
                groups[kept] = group
                kept += 1
                lowest = min(lowest, interval.low)
                uncounted_rows += starts[group + 1] - starts[group]
        self.count_tied_rows(uncounted_rows, address(interval))
        boundary.end += kept

        # 3. Add the listed groups that are not certain. They move up to the others, so that the tie set is
        # groups[listed:kept].
        for at in range(listed - 1, -1, -1):
            group = groups[at]
            self.interval_of(members[starts[group]], reduced[at], address(interval))
            if self.is_uncertain(address(interval), lowest):
                listed -= 1
                groups[listed] = group
                self.count_tied_rows(starts[group + 1] - starts[group], address(interval))
        boundary.start += listed

        # 4. By the same test, take the mark CERTAIN off the neighbours that are in the tie set.
        for rank in range(count):
            self.interval_of(rows[rank], distances[rank], address(interval))
            if self.is_uncertain(address(interval), lowest):
                self.ties.marks.chars[first + rank] = self.ties.marks.chars[first + rank] & TIES_WITH_PREVIOUS
                boundary.certain_count -= 1
        remaining_slots = self.k_per_query.ints[self.query] - boundary.certain_count
        boundary.min_remaining_slots = min(boundary.min_remaining_slots, remaining_slots)
        boundary.max_remaining_slots = min(boundary.tied_rows, remaining_slots)

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def count_tied_rows(self, count: Size, interval: pointer[Interval]) -> void:
        """Add so many rows, which all have that interval, to the totals of the tie set in hand."""
        if count:
            boundary = self.ties.boundaries + self.query
            boundary.tied_rows += count
            boundary.min_remaining_slots += count if self.must_be_inside(interval) else 0
            boundary.near, boundary.far = min(boundary.near, interval.near), max(boundary.far, interval.far)

    @cfunc
    @nogil
    @exceptval(check=False)
    def finish_query(self) -> void:
        """In a self-search, leave the own row of the query in hand out of its list, marks and tie set.

        `nears` and `fars` do not move with the list, so they must not be read after a self-search.
        """
        if not self.is_self_search:
            return
        boundary, own_row = self.ties.boundaries + self.query, self.query_indices.ints[self.query]
        first, count = self.found.starts.longs[self.query], self.found.counts.ints[self.query]
        marks = self.ties.marks.chars + first
        rank = self.found.leave_out(self.query, own_row, self.k_per_query.ints[self.query] - 1)
        if boundary.tied_rows and not (rank < count and marks[rank] & CERTAIN):
            boundary.left_out = own_row
            boundary.tied_rows -= 1
            boundary.min_remaining_slots -= 1
            boundary.max_remaining_slots -= 1
        else:
            boundary.certain_count -= 1
        if rank < count:
            memmove(marks + rank, marks + rank + 1, count - rank - 1)
