"""Orders a batch's neighbours by their exact 128-bit distances."""

from __future__ import annotations

from cython import (
    Py_ssize_t as Size,
    bint,
    cast,
    cclass,
    cfunc,
    declare,
    double,
    exceptval,
    final,
    inline,
    nogil,
    p_int,
    pointer,
    void,
)
from cython.cimports.knn_cli.core.boundary_ties import DuplicateGroups
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.intrinsics import Wide
from cython.cimports.knn_cli.core.metrics.metric import Metric
from cython.cimports.knn_cli.core.neighbours import Neighbours
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.knn_cli.core.sorting import select_pairs, sort_pairs, sorting_space
from cython.cimports.knn_cli.search.kernels.distances import rounding_bound, wide_distance
from cython.cimports.libc.math import fabs
from cython.cimports.libc.string import memcpy

from knn_cli.core import limits

EXACT_BELOW = declare(double, limits.EXACT_INTEGERS)
FAR_OUTSIDE = declare(double, 2.0**26)  # the square of a larger difference drowns those of small ones


@final
@cclass
class WideRanking:
    """Corrects the float64 neighbours of one batch of integer queries. LargeIntegerIndex shows the steps.

    A *key* is an exact reduced distance, and `limit` is the largest key that a neighbour may have.
    """

    # Two float64 distances whose ratio is above this are in their true order.
    rounding_factor = declare(double, visibility="readonly")
    points: Points
    queries: Points
    k_per_query: Buffer
    metric: Metric
    limit: Wide
    # For each query, 1 once `queries_to_retry` has found that its rows are right but were measured from the
    # clamped query.
    was_clamped: Buffer
    # Scratch space for the query in hand: the rows to rank, their keys, and what they are sorted by and in.
    rows: Buffer
    keys: Buffer
    excesses: Buffer
    space: Buffer

    def __init__(
        self, points: Points, queries: Points, k_per_query: Buffer, metric: Metric, limit: Wide
    ) -> None:
        self.points = points
        self.queries = queries
        self.k_per_query = k_per_query
        self.metric = metric
        self.limit = limit
        self.was_clamped = Buffer.zeros(b"B", queries.count)
        self.rounding_factor = 1 + 2 * rounding_bound(points.dims)
        self.rows = Buffer(b"i")
        self.keys = Buffer(b"d")
        self.excesses = Buffer(b"d")
        self.space = Buffer(b"d")

    def clamp_to_box(self, lows: Buffer, highs: Buffer) -> Points:
        """Return a copy of the queries, moved onto the points' box along any axis where they lie far out.

        From so far away, all points would tie in float64 and every one would have to be ranked again.
        """
        clamped: Points = self.queries.take(range(self.queries.count))
        for query in range(clamped.count):
            point = clamped.values.doubles + query * clamped.dims
            for axis in range(clamped.measured_dims):
                inside: double = min(max(point[axis], lows.doubles[axis]), highs.doubles[axis])
                point[axis] = inside if fabs(point[axis] - inside) > FAR_OUTSIDE else point[axis]
        return clamped

    def queries_to_retry(self, clamped: Points, found: Neighbours) -> Buffer:
        """Return the queries whose neighbours, `found` from their clamped positions, may not be their own.

        The distance is a sum over the axes. Moving a query from a face of the box outwards by g adds at
        least g's own term to every distance, and exactly that for the points on the face. So if the
        neighbours all lie on the face, and their distances were exact, they stay the nearest. Such queries
        are marked in `was_clamped`.
        """
        must_retry: Buffer = Buffer.zeros(b"i", found.size)
        dims = clamped.dims
        for query in range(found.size):
            start = found.starts.longs[query]
            count = min(found.counts.ints[query], self.k_per_query.ints[query])
            moved: bint = False
            for axis in range(dims):
                face = clamped.values.doubles[query * dims + axis]
                if face != self.queries.values.doubles[query * dims + axis]:
                    moved = True
                    for slot in range(start, start + count):
                        row = found.rows.ints[slot]
                        off_face: bint = self.points.values.doubles[row * dims + axis] != face
                        must_retry.ints[query] |= off_face or found.distances.doubles[slot] >= EXACT_BELOW
            self.was_clamped.chars[query] = moved and not must_retry.ints[query]
        return must_retry.indices_of(1)

    def rank_lists(self, found: Neighbours) -> tuple[Buffer, Buffer]:
        """Drop each list's spare neighbour and put the rest in exact order, if the boundary is not in doubt.

        Return the queries whose boundary is in doubt, and for each a float64 limit that holds all its true
        neighbours.
        """
        pending: Buffer = Buffer(b"i", found.size)
        limits: Buffer = Buffer(b"d", found.size)
        self.resize_scratch(found.max_k)
        pending_count: Size = 0
        with nogil:
            for query in range(found.size):
                start, count = found.starts.longs[query], found.counts.ints[query]
                k = self.k_per_query.ints[query]
                distances = found.distances.doubles + start
                if self.was_clamped.chars[query]:
                    memcpy(self.rows.ints, found.rows.ints + start, min(count, k) * self.rows.item_bytes)
                    self.write_nearest(found, query, min(count, k))
                    continue
                if count > k and EXACT_BELOW <= distances[k] <= distances[k - 1] * self.rounding_factor:
                    pending.ints[pending_count] = query
                    limits.doubles[pending_count] = distances[k - 1] * self.rounding_factor
                    pending_count += 1
                    continue
                count = found.counts.ints[query] = min(count, k)
                in_doubt: bint = count > 0 and distances[count - 1] * self.rounding_factor >= self.limit
                for rank in range(1, count):
                    in_doubt |= EXACT_BELOW <= distances[rank] <= distances[rank - 1] * self.rounding_factor
                if in_doubt:
                    memcpy(self.rows.ints, found.rows.ints + start, count * self.rows.item_bytes)
                    self.write_nearest(found, query, count)
        return pending.part(0, pending_count), limits.part(0, pending_count)

    def rank_candidates(
        self, found: Neighbours, queries: Buffer, candidates: Neighbours, groups: DuplicateGroups
    ) -> None:
        """Give each of those queries the exact nearest rows among its candidate groups.

        `candidates` is a step of `TieSetSearch.within`. Only the first k rows of a group can be neighbours.
        """
        for at in range(candidates.size):
            query = queries.ints[at]
            if candidates.counts.ints[at] < 0:
                continue
            own_groups, k = candidates.rows.ints + candidates.starts.longs[at], self.k_per_query.ints[query]
            count: Size = 0
            for position in range(candidates.counts.ints[at]):
                start = groups.starts.ints[own_groups[position]]
                taken: Size = min(groups.starts.ints[own_groups[position] + 1] - start, k)
                if count + taken > self.rows.size:
                    self.resize_scratch(2 * (count + taken))
                for member in range(taken):
                    self.rows.ints[count + member] = groups.rows.ints[start + member]
                count += taken
            with nogil:
                self.write_nearest(found, query, count)

    @cfunc
    def resize_scratch(self, count: Size) -> None:
        """Make the scratch buffers hold `count` rows, keeping those that they have."""
        self.rows.resize(count)
        self.keys.resize(2 * count)  # a key is as wide as two float64
        self.excesses.resize(count)
        self.space.resize(sorting_space(count))

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def key(self, query: Size, row: Size) -> Wide:
        """Return the exact reduced distance from that query to that row."""
        query_point = self.queries.values.doubles + query * self.queries.dims
        return wide_distance(self.metric, query_point, self.points, row)

    @cfunc
    @nogil
    @exceptval(check=False)
    def write_nearest(self, found: Neighbours, query: Size, count: Size) -> void:
        """Fill the query's list with the k nearest of the first `count` scratch rows, within the limit."""
        start, k = found.starts.longs[query], min(self.k_per_query.ints[query], count)
        self.sort_rows(query, 0, count, k)
        found.counts.ints[query] = 0
        for rank in range(k):
            key: Wide = self.key(query, self.rows.ints[rank])
            if key <= self.limit:
                found.rows.ints[start + rank] = self.rows.ints[rank]
                found.distances.doubles[start + rank] = key
                found.counts.ints[query] = rank + 1

    @cfunc
    @nogil
    @exceptval(check=False)
    def sort_rows(self, query: Size, start: Size, end: Size, k: Size) -> void:
        """Order the scratch rows from `start` to `end` by (key, row), at least up to position k.

        They are sorted by their excess over the smallest key, as a float64. Where that rounds different
        keys to the same number, the run of equal numbers is sorted again in the same way.
        """
        rows: p_int = self.rows.ints
        keys, excesses = cast(pointer[Wide], self.keys.doubles), self.excesses.doubles
        min_key: Wide = ~cast(Wide, 0)
        for at in range(start, end):
            keys[at] = self.key(query, rows[at])
            min_key = min(min_key, keys[at])
        is_exact: bint = True
        for at in range(start, end):
            excess: Wide = keys[at] - min_key
            if excess >> 53:
                excesses[at] = excess
                is_exact = False
            else:
                excesses[at] = cast(Size, excess)  # far quicker than from 128 bits
        if is_exact and end > k:
            select_pairs(excesses + start, rows + start, end - start, k - 1 - start)
            end = k
        sort_pairs(excesses + start, rows + start, end - start, self.space.doubles)
        while not is_exact and start < min(end, k):
            run_end = start + 1
            while run_end < end and excesses[run_end] == excesses[start]:
                run_end += 1
            if run_end - start > 1 and excesses[start] >= EXACT_BELOW:
                self.sort_rows(query, start, run_end, k)
            start = run_end
