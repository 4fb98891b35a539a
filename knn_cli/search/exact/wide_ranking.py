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
FAR_OUTSIDE = declare(double, 2.0**26)  # the square of a larger gap drowns those of small ones


@final
@cclass
class WideRanking:
    stretch = declare(double, visibility="readonly")  # distances this far apart in float64 are in order
    points: Points
    queries: Points
    wanted: Buffer
    metric: Metric
    limit: Wide
    settled: Buffer  # by query: its rows are known, but their distances are from where it was pulled to
    # Working space.
    rows: Buffer
    keys: Buffer
    offsets: Buffer
    space: Buffer

    def __init__(self, points: Points, queries: Points, wanted: Buffer, metric: Metric, limit: Wide) -> None:
        self.points, self.queries, self.wanted, self.metric, self.limit = (
            points,
            queries,
            wanted,
            metric,
            limit,
        )
        self.settled = Buffer.zeros(b"B", queries.count)
        self.stretch = 1 + 2 * rounding_bound(points.dims)
        self.rows, self.keys, self.offsets, self.space = (
            Buffer(b"i"),
            Buffer(b"d"),
            Buffer(b"d"),
            Buffer(b"d"),
        )

    def clamp_to_box(self, lows: Buffer, highs: Buffer) -> Points:
        """The queries, each moved to the points' box along the axes where it lies very far outside."""
        pulled: Points = self.queries.take(range(self.queries.count))
        for query in range(pulled.count):
            point = pulled.values.doubles + query * pulled.dims
            for axis in range(pulled.dims):
                inside: double = min(max(point[axis], lows.doubles[axis]), highs.doubles[axis])
                point[axis] = inside if fabs(point[axis] - inside) > FAR_OUTSIDE else point[axis]
        return pulled

    def queries_to_retry(self, pulled: Points, found: Neighbours) -> Buffer:
        """Those whose neighbours `found` from where they were pulled to may not be their own.

        In a sum, moving out by g along an axis adds at least g's own term to every distance, and just that
        for the points on the box's side. So if the exact nearest all lie there, they stay the nearest.
        """
        misled: Buffer = Buffer.zeros(b"i", found.size)
        dims = pulled.dims
        for query in range(found.size):
            start, count = found.starts.longs[query], min(found.counts.ints[query], self.wanted.ints[query])
            moved: bint = False
            for axis in range(dims):
                side = pulled.values.doubles[query * dims + axis]
                if side != self.queries.values.doubles[query * dims + axis]:
                    moved = True
                    for slot in range(start, start + count):
                        off_side: bint = (
                            self.points.values.doubles[found.rows.ints[slot] * dims + axis] != side
                        )
                        misled.ints[query] |= off_side or found.distances.doubles[slot] >= EXACT_BELOW
            self.settled.chars[query] = moved and not misled.ints[query]
        return misled.indices_of(1)

    def rank_clear_cuts(self, found: Neighbours) -> tuple[Buffer, Buffer]:
        """Returns the other queries, and the float64 distance that holds each one's neighbours."""
        doubtful: Buffer = Buffer(b"i", found.size)
        reaches: Buffer = Buffer(b"d", found.size)
        self._make_room(found.max_k)
        total: Size = 0
        with nogil:
            for query in range(found.size):
                start, count, wanted = (
                    found.starts.longs[query],
                    found.counts.ints[query],
                    self.wanted.ints[query],
                )
                distances = found.distances.doubles + start
                if self.settled.chars[query]:
                    memcpy(self.rows.ints, found.rows.ints + start, min(count, wanted) * self.rows.item_bytes)
                    self.fill(found, query, min(count, wanted))
                    continue
                if (
                    count > wanted
                    and EXACT_BELOW <= distances[wanted] <= distances[wanted - 1] * self.stretch
                ):
                    doubtful.ints[total], reaches.doubles[total] = query, distances[wanted - 1] * self.stretch
                    total += 1
                    continue
                count = found.counts.ints[query] = min(count, wanted)
                close: bint = count > 0 and distances[count - 1] * self.stretch >= self.limit
                for rank in range(1, count):
                    close |= EXACT_BELOW <= distances[rank] <= distances[rank - 1] * self.stretch
                if close:
                    memcpy(self.rows.ints, found.rows.ints + start, count * self.rows.item_bytes)
                    self.fill(found, query, count)
        return doubtful.part(0, total), reaches.part(0, total)

    def rank_bands(
        self, found: Neighbours, queries: Buffer, bands: Neighbours, groups: DuplicateGroups
    ) -> None:
        """Only a group's first rows can be neighbours."""
        for at in range(bands.size):
            query = queries.ints[at]
            if bands.counts.ints[at] < 0:
                continue
            band, wanted = bands.rows.ints + bands.starts.longs[at], self.wanted.ints[query]
            count: Size = 0
            for member in range(bands.counts.ints[at]):
                start = groups.starts.ints[band[member]]
                size: Size = min(groups.starts.ints[band[member] + 1] - start, wanted)
                if count + size > self.rows.size:
                    self._make_room(2 * (count + size))
                for copy in range(size):
                    self.rows.ints[count + copy] = groups.rows.ints[start + copy]
                count += size
            with nogil:
                self.fill(found, query, count)

    @cfunc
    def _make_room(self, count: Size) -> None:
        self.rows.resize(count)
        self.keys.resize(2 * count)
        self.offsets.resize(count)
        self.space.resize(sorting_space(count))

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def key(self, query: Size, row: Size) -> Wide:
        dims = self.points.dims
        return wide_distance(
            self.metric,
            self.queries.values.doubles + query * dims,
            self.points.values.doubles + row * dims,
            dims,
        )

    @cfunc
    @nogil
    @exceptval(check=False)
    def fill(self, found: Neighbours, query: Size, count: Size) -> void:
        """Gives the query the nearest of the first `count` working rows."""
        start, wanted = found.starts.longs[query], min(self.wanted.ints[query], count)
        self.order(query, 0, count, wanted)
        found.counts.ints[query] = 0
        for rank in range(wanted):
            key: Wide = self.key(query, self.rows.ints[rank])
            if key <= self.limit:
                found.rows.ints[start + rank], found.distances.doubles[start + rank] = (
                    self.rows.ints[rank],
                    key,
                )
                found.counts.ints[query] = rank + 1

    @cfunc
    @nogil
    @exceptval(check=False)
    def order(self, query: Size, start: Size, end: Size, wanted: Size) -> void:
        """Sorts by the float64 excess over the least key, then likewise each run left in doubt."""
        rows: p_int = self.rows.ints
        keys, offsets = cast(pointer[Wide], self.keys.doubles), self.offsets.doubles
        least: Wide = ~cast(Wide, 0)
        for at in range(start, end):
            keys[at] = self.key(query, rows[at])
            least = min(least, keys[at])
        exact: bint = True
        for at in range(start, end):
            excess: Wide = keys[at] - least
            if excess >> 53:
                offsets[at], exact = excess, False
            else:
                offsets[at] = cast(Size, excess)  # far quicker than from 128 bits
        if exact and end > wanted:
            select_pairs(offsets + start, rows + start, end - start, wanted - 1 - start)
            end = wanted
        sort_pairs(offsets + start, rows + start, end - start, self.space.doubles)
        while not exact and start < min(end, wanted):
            run_end = start + 1
            while run_end < end and offsets[run_end] == offsets[start]:
                run_end += 1
            if run_end - start > 1 and offsets[start] >= EXACT_BELOW:
                self.order(query, start, run_end, wanted)
            start = run_end
