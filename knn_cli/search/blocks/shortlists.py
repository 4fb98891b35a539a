"""Each query's shortlist, which grows from block to block.

A shortlist has the k nearest rows so far by (distance, row). With an error model it also has the rows within
*reach* of the k-th: near enough to tie with it, or with a row that does. The k-th distance only falls, so a
row that is once out of reach stays so.

Unless every tie is wanted, a row is also dropped if k others are both as near and earlier. No rule for near
ties can then make it a neighbour, and a million duplicates take no room.
"""

from __future__ import annotations

from cython import (
    NULL,
    Py_ssize_t as Size,
    address,
    bint,
    cast,
    cclass,
    cfunc,
    declare,
    double,
    gil,
    int as int32,
    no_gc_clear,
    nogil,
    p_double,
    p_int,
    pointer,
    sizeof,
)
from cython.cimports.knn_cli.core.boundary_ties import DuplicateGroups
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.metrics.metric import Metric
from cython.cimports.knn_cli.core.neighbours import Neighbours
from cython.cimports.knn_cli.core.sorting import sort_pairs, sorting_space
from cython.cimports.knn_cli.search.blocks.shortlists import Shortlist
from cython.cimports.knn_cli.search.exact.error_models import ErrorModel
from cython.cimports.libc.math import INFINITY, nextafter
from cython.cimports.libc.stdlib import free, realloc
from cython.cimports.libc.string import memcpy


@cfunc
def _empty_list_in(space: Buffer, capacity: Size) -> Shortlist:
    """Return a list for that many rows, in a float64 buffer that is resized to hold them."""
    space.resize(2 * capacity)
    empty = declare(Shortlist)
    empty.distances, empty.rows, empty.count = space.doubles, cast(p_int, space.doubles + capacity), 0
    return empty


@no_gc_clear  # __dealloc__ reads list_bytes, which the collector of cycles would free first
@cclass
class Shortlists:
    """A shortlist for each of `size` queries, of rows within `limit`. It `keeps_ties` if all are wanted.

    Blocks must come in the order of their rows. Threads may work on different queries at once. In each
    method, `queries` is an int32 buffer that gives the query of each position in the other arguments.
    """

    def __init__(
        self, size: Size, k: Size, limit: double, error_model: ErrorModel | None, *, keeps_ties: bint
    ) -> None:
        self.list_bytes = Buffer.zeros(b"B", size * sizeof(Shortlist))
        self.lists: pointer[Shortlist] = cast(pointer[Shortlist], self.list_bytes.chars)
        self.size = size
        self.k = k
        self.limit = limit
        self.error_model: ErrorModel = cast(ErrorModel, error_model)
        self.keeps_ties = keeps_ties

    def __dealloc__(self) -> None:
        for query in range(self.size):
            free(self.lists[query].distances)

    def list_of(self, query: Size) -> pointer[Shortlist]:
        """Return that query's list, or raise IndexError."""
        if not 0 <= query < self.size:
            raise IndexError(f"query {query} of {self.size}")
        return self.lists + query

    def reach(self, query: Size, kth_distance: double) -> double:
        """Return the largest distance that is within reach of a k-th at that distance."""
        if self.error_model is None:
            return kth_distance
        error = self.error_model.query_error(query)
        return min(
            self.error_model.tie_limit(error, self.error_model.tie_limit(error, kth_distance)), self.limit
        )

    def limits(self, queries: Buffer, metric: Metric, *, is_integer: bint) -> Buffer:
        """Return for each query the largest distance at which a later row can join its list."""
        limits: Buffer = Buffer(b"d", queries.size)
        lowest: double = -INFINITY if metric.is_signed else 0
        for at in range(queries.size):
            held = self.list_of(queries.ints[at])
            if held.count < self.k:
                limits.doubles[at] = self.limit
                continue
            kth_distance = held.distances[self.k - 1]
            if self.keeps_ties:
                limits.doubles[at] = self.reach(queries.ints[at], kth_distance)
            else:  # a later row loses a tie with the k-th, so it must be nearer
                nearer: double = kth_distance - 1 if is_integer else nextafter(kth_distance, -INFINITY)
                limits.doubles[at] = max(nearer, lowest)
        return limits

    def add(
        self, queries: Buffer, found: Neighbours, first_row: int32, row_count: Size
    ) -> tuple[Buffer, Buffer]:
        """Take in what a search found in a block of `row_count` rows, unless the block may have more to give.

        Return the positions of the queries for which it may, and for each a limit that holds all of that.
        `add_groups` must complete those.
        """
        pending: Buffer = Buffer(b"i", queries.size)
        limits: Buffer = Buffer(b"d", queries.size)
        longest: Size = 0
        for at in range(queries.size):
            longest = max(longest, self.list_of(queries.ints[at]).count)
        space: Buffer = Buffer(b"d")
        merged, new = _empty_list_in(space, longest + found.max_k), declare(Shortlist)
        pending.size = 0
        with nogil:
            for at in range(found.size):
                first, slots = found.starts.longs[at], found.starts.longs[at + 1] - found.starts.longs[at]
                new.distances, new.rows = found.distances.doubles + first, found.rows.ints + first
                new.count = found.counts.ints[at]
                if not new.count:
                    continue
                limit = self.merge(queries.ints[at], new, first_row, address(merged))
                wants_more: bint = slots < self.k or self.error_model is not None
                if wants_more and new.count == slots < row_count and new.distances[slots - 1] <= limit:
                    pending.ints[pending.size], limits.doubles[pending.size] = at, limit
                    pending.size += 1
                else:
                    self.store(queries.ints[at], merged)
        limits.size = pending.size
        return pending, limits

    def add_groups(
        self, queries: Buffer, candidates: Neighbours, groups: DuplicateGroups, first_row: int32
    ) -> None:
        """Take in the rows of a block's candidate groups, which are a step of `TieSetSearch.within`."""
        spaces = Buffer(b"d"), Buffer(b"d")
        sorting: Buffer = Buffer(b"d")
        starts, most = groups.starts.ints, groups.rows.size if self.keeps_ties else self.k
        for at in range(candidates.size):
            first, count = candidates.starts.longs[at], candidates.counts.ints[at]
            if count < 0:
                continue
            total: Size = 0
            for slot in range(first, first + count):
                group = candidates.rows.ints[slot]
                total += min(starts[group + 1] - starts[group], most)
            new = _empty_list_in(spaces[0], total)
            merged = _empty_list_in(spaces[1], total + self.list_of(queries.ints[at]).count)
            sorting.resize(sorting_space(total))
            with nogil:
                for slot in range(first, first + count):
                    group = candidates.rows.ints[slot]
                    for member in range(starts[group], min(starts[group + 1], starts[group] + most)):
                        new.distances[new.count] = candidates.distances.doubles[slot]
                        new.rows[new.count] = groups.rows.ints[member]
                        new.count += 1
                sort_pairs(new.distances, new.rows, new.count, sorting.doubles)
                self.merge(queries.ints[at], new, first_row, address(merged))
                self.store(queries.ints[at], merged)

    def merge(self, query: Size, new: Shortlist, first_row: int32, out: pointer[Shortlist]) -> double:
        """Write to `out` what the query's list becomes with a block's rows, and return the limit on them."""
        held, limit = self.lists[query], self.limit
        held_at = new_at = out.count = 0
        latest_row: int32 = 0  # among the first k
        while held_at < held.count or new_at < new.count:
            if new_at == new.count or (
                held_at < held.count and held.distances[held_at] <= new.distances[new_at]
            ):
                distance, row = held.distances[held_at], held.rows[held_at]
                held_at += 1
            else:
                distance, row = new.distances[new_at], new.rows[new_at] + first_row
                new_at += 1
            if out.count < self.k:
                latest_row = max(latest_row, row)
            elif distance > limit or self.error_model is None:
                break
            elif row > latest_row and not self.keeps_ties:
                continue
            out.distances[out.count], out.rows[out.count] = distance, row
            out.count += 1
            if out.count == self.k:
                limit = self.reach(query, distance)
        return limit

    def store(self, query: Size, source: Shortlist) -> int32:
        """Make a copy of `source` the query's list."""
        own = self.lists + query
        if source.count != own.count:
            memory = cast(
                p_double, realloc(own.distances, (source.count + 1) * (sizeof(double) + sizeof(int32)))
            )
            if memory == NULL:
                with gil:
                    raise MemoryError
            own.distances, own.rows, own.count = memory, cast(p_int, memory + source.count), source.count
        memcpy(own.distances, source.distances, source.count * sizeof(double))
        memcpy(own.rows, source.rows, source.count * sizeof(int32))
        return 0

    def overwrite(self, queries: Buffer, others: Shortlists) -> None:
        """Give each of those queries the list that it has in `others`."""
        for at in range(queries.size):
            self.list_of(queries.ints[at])
            self.store(queries.ints[at], others.list_of(queries.ints[at])[0])

    def counts(self) -> Buffer:
        """Return each list's length."""
        return Buffer.of(b"i", [self.lists[query].count for query in range(self.size)])

    def within(self, queries: Buffer, limits: Buffer, max_counts: Buffer, metric: Metric) -> Neighbours:
        """Return the start of each query's list: the rows within its limit, up to its `max_counts`."""
        counts: Buffer = max_counts.part(0, queries.size)
        for at in range(queries.size):
            held = self.list_of(queries.ints[at])
            count: Size = min(held.count, counts.ints[at])
            while count and held.distances[count - 1] > limits.doubles[limits.checked(at)]:
                count -= 1
            counts.ints[at] = count
        found: Neighbours = Neighbours(counts, metric)
        for at in range(queries.size):
            held, first, count = self.lists + queries.ints[at], found.starts.longs[at], counts.ints[at]
            memcpy(found.distances.doubles + first, held.distances, count * sizeof(double))
            memcpy(found.rows.ints + first, held.rows, count * sizeof(int32))
            found.counts.ints[at] = count
        return found

    def in_doubt(self, error_model: ErrorModel) -> Buffer:
        """Return the queries for which only the rows' coordinates can tell whether that model sees a tie.

        Their lists have distances that are close to each other or to the radius, but no two of the first
        k that are equal and surely within the radius, which would be a tie whatever the coordinates are.
        """
        is_doubtful: Buffer = Buffer.zeros(b"i", self.size)
        with nogil:
            for query in range(self.size):
                held, error = self.lists[query], error_model.query_error(query)
                for rank in range(held.count):
                    limit = error_model.tie_limit(error, held.distances[rank])
                    following: double = held.distances[rank + 1] if rank + 1 < held.count else INFINITY
                    if (
                        following == held.distances[rank]
                        and rank + 1 < self.k
                        and limit < error_model.radius.near
                    ):
                        is_doubtful.ints[query] = False
                        break
                    is_doubtful.ints[query] |= min(following, error_model.radius.near) <= limit
        return is_doubtful.indices_of(1)
