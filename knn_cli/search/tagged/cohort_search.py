"""Fills one batch's lists a layer at a time, by scanning cohorts and by merging what their indexes find."""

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
    nogil,
    p_double,
    pointer,
    sizeof,
    uint,
    void,
)
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.intrinsics import prefetch, trailing_zeros
from cython.cimports.knn_cli.core.metrics.metric import DOT
from cython.cimports.knn_cli.core.neighbours import Neighbours
from cython.cimports.knn_cli.core.points import Points, TagAxes
from cython.cimports.knn_cli.core.sorting import sorting_space
from cython.cimports.knn_cli.search.kernels.distances import BLOCK, add_difference, block_distances
from cython.cimports.knn_cli.search.kernels.lanes import LANES, lanes_at_most
from cython.cimports.knn_cli.search.kernels.top_k import (
    TopK,
    capacity_for,
    finish,
    push,
    resume,
    start,
    start_radius_search,
)
from cython.cimports.knn_cli.search.tagged.layer import Layer
from cython.cimports.libc.limits import UINT_MAX
from cython.cimports.libc.string import memcpy


@inline
@cfunc
@nogil
@exceptval(check=False)
def _lanes_with(tags: p_double, tag: double) -> uint:
    """Return a mask with a bit for each of BLOCK tags that equals `tag`. Tags are integers."""
    lanes: uint = 0
    for vector in range(BLOCK // LANES):
        at_most: uint = lanes_at_most(tags + vector * LANES, tag)
        lanes |= (at_most ^ cast(uint, lanes_at_most(tags + vector * LANES, tag - 1))) << vector * LANES
    return lanes


@final
@cclass
class CohortSearch:
    """One thread's search for one batch of tagged queries, whose neighbours gather in `found`.

    With `limits` it is a radius search, and otherwise one for the nearest within `limit`. `lowest_hots` has
    for each text column the smallest value that a point holds on the first axis of its pair.
    """

    queries = declare(Points, visibility="readonly")
    found = declare(Neighbours, visibility="readonly")
    tags: TagAxes
    limit: double
    limits: Buffer  # empty unless this is a radius search
    lowest_hots: Buffer
    # Scratch state for the query in hand: its list with that list's memory, and its coordinates and tags.
    top: TopK
    top_distances: Buffer
    top_rows: Buffer
    top_space: Buffer
    query_point: p_double
    facing: Buffer  # its measured axes, with each pair as the rows that are being measured see it
    matches: Buffer  # for each later column, the lanes of the block in hand that have the query's

    def __init__(
        self, queries: Points, found: Neighbours, lowest_hots: Buffer, limit: double, limits: Buffer | None
    ) -> None:
        assert queries.tags is not None
        self.queries = queries
        self.found = found
        self.tags = queries.tags
        self.limit = limit
        self.limits = limits or Buffer(b"d")
        self.lowest_hots = lowest_hots
        self.top_distances = Buffer(b"d", 0 if limits else capacity_for(found.max_k))
        self.top_rows = Buffer(b"i", self.top_distances.size)
        self.top_space = Buffer(b"d", sorting_space(self.top_distances.size))
        self.top.distances, self.top.rows = self.top_distances.doubles, self.top_rows.ints
        self.top.space = self.top_space.doubles
        self.facing = Buffer(b"d", queries.measured_dims)
        self.matches = Buffer(b"i", self.tags.pair_axes.size)

    def scan(self, layer: Layer, order: Buffer, starts: Buffer) -> None:
        """Search each cohort that has no index for its queries, which are as `sort_queries` gives them."""
        with nogil:
            for cohort in range(layer.cohorts.count):
                if layer.block_starts.ints[cohort] < 0:
                    continue
                for at in range(starts.ints[cohort], starts.ints[cohort + 1]):
                    self.prefetch_query(order.ints[min(at + 8, order.size - 1)])
                    self.prefetch_slots(order.ints[min(at + 4, order.size - 1)])
                    if self.may_gain(order.ints[at], layer.differing):
                        self.open_list(order.ints[at])
                        self.scan_cohort(layer, cohort)
                        finish(address(self.top), self.found, order.ints[at])

    def queries_that_may_gain(self, layer: Layer, chosen: Buffer) -> Buffer:
        """Return those of the chosen queries whose lists could take a row from one of the layer's indexes."""
        kept: Buffer = Buffer(b"i", chosen.size)
        kept.size = 0
        with nogil:
            for at in range(chosen.size):
                kept.ints[kept.size] = chosen.ints[at]
                kept.size += not layer.unshared.size or self.may_gain(chosen.ints[at], layer.unshared)
        return kept

    def merge(self, layer: Layer, cohort: Size, chosen: Buffer, candidates: Neighbours) -> None:
        """Add to the chosen queries' lists what that cohort's index found for them, which is overwritten."""
        cohort_rows = layer.cohorts.rows.ints + layer.cohorts.starts.ints[cohort]
        with nogil:
            for at in range(chosen.size):
                self.prefetch_query(chosen.ints[min(at + 8, chosen.size - 1)])
                self.prefetch_slots(chosen.ints[min(at + 4, chosen.size - 1)])
                query, count = chosen.ints[at], candidates.counts.ints[at]
                rows = candidates.rows.ints + candidates.starts.longs[at]
                distances = candidates.distances.doubles + candidates.starts.longs[at]
                self.query_point = self.queries.values.doubles + query * self.queries.dims
                kept: Size = 0
                for rank in range(count):
                    rows[kept], distances[kept] = cohort_rows[rows[rank]], distances[rank]
                    kept += self.is_supplied(layer, rows[kept])
                first, slots = self.found.starts.longs[query], self.slots_of(query)
                if count < 0:  # a radius search overflowed
                    self.found.counts.ints[query] = -1
                elif self.found.counts.ints[query] == 0:
                    kept = self.found.counts.ints[query] = min(kept, slots)
                    for rank in range(kept):
                        self.found.rows.ints[first + rank] = rows[rank]
                        self.found.distances.doubles[first + rank] = distances[rank]
                elif kept:
                    self.open_list(query)
                    for rank in range(kept):
                        if distances[rank] <= self.top.kth_distance:
                            push(address(self.top), distances + rank, rows + rank, 1)
                    finish(address(self.top), self.found, query)

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def prefetch_query(self, query: Size) -> void:
        """Prefetch a query's coordinates, start and count. The order of cohorts scatters them in memory."""
        prefetch(self.queries.values.doubles + query * self.queries.dims)
        prefetch(self.found.starts.longs + query)
        prefetch(self.found.counts.ints + query)

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def prefetch_slots(self, query: Size) -> void:
        """Prefetch a query's first slots. This reads its start, so `prefetch_query` goes earlier."""
        prefetch(self.found.distances.doubles + self.found.starts.longs[query])
        prefetch(self.found.rows.ints + self.found.starts.longs[query])

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def slots_of(self, query: Size) -> Size:
        """Return how many slots that query has."""
        return self.found.starts.longs[query + 1] - self.found.starts.longs[query]

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def may_gain(self, query: Size, differing: Buffer) -> bint:
        """Return whether a row that differs from the query in those text columns could enter its list.

        Their pairs alone bound the distance from below, because rounding is monotone. A product has no
        such bound.
        """
        count, bound = self.found.counts.ints[query], self.limit
        if count < 0 or self.slots_of(query) == 0:
            return False
        if self.found.metric.norm == DOT:
            return True
        if self.limits.size:
            bound = self.limits.doubles[query]
        elif count == self.slots_of(query):
            bound = self.found.distances.doubles[self.found.starts.longs[query] + count - 1]
        point = self.queries.values.doubles + query * self.queries.dims
        floor = 0.0
        for at in range(differing.size):
            column = differing.ints[at]
            floor = add_difference(self.found.metric, floor, self.lowest_hots.doubles[column])
            floor = add_difference(self.found.metric, floor, point[self.tags.pair_axes.ints[column]])
        return floor <= bound

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def open_list(self, query: Size) -> void:
        """Make that query the one in hand, with what the earlier layers found for it in `top`."""
        self.query_point = self.queries.values.doubles + query * self.queries.dims
        if self.limits.size:
            start_radius_search(address(self.top), self.found, query, self.limits.doubles[query])
        else:
            start(address(self.top), self.slots_of(query), self.limit, eager=False)
        resume(address(self.top), self.found, query)

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def is_supplied(self, layer: Layer, row: Size) -> bint:
        """Return whether the row is one that an index of this layer supplies to the query in hand.

        It must be of another subject, and differ in every text column that the cohort does not share.
        """
        point, subject_axis = layer.points.values.doubles + row * layer.points.dims, self.tags.subject_axis
        for at in range(layer.unshared.size):
            axis = self.tags.scope_axis + 1 + layer.unshared.ints[at]
            if point[axis] == self.query_point[axis]:
                return False
        return subject_axis < 0 or point[subject_axis] != self.query_point[subject_axis]

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def face(self, column: Size, is_shared: bint) -> void:
        """Write the query's pair for that text column to `facing`, swapped unless the rows share it."""
        axis = self.tags.pair_axes.ints[column]
        self.facing.doubles[axis] = self.query_point[axis] if is_shared else 0.0
        self.facing.doubles[axis + 1] = 0.0 if is_shared else self.query_point[axis]

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def scan_cohort(self, layer: Layer, cohort: Size) -> void:
        """Push every row that the cohort supplies to the query in hand, and that is near enough.

        The rows of a block that agree with the query on the same later columns are measured together.
        """
        distances = declare("double[BLOCK]")
        dims, measured_dims = self.queries.dims, self.queries.measured_dims
        first_tag, subject_axis = self.tags.scope_axis + 1, self.tags.subject_axis
        matches, facing = cast(pointer[uint], self.matches.ints), self.query_point
        if layer.unshared.size:
            facing = cast(p_double, memcpy(self.facing.doubles, facing, measured_dims * sizeof(double)))
        for at in range(layer.differing.size):
            self.face(layer.differing.ints[at], is_shared=False)
        block = layer.blocks.doubles + layer.block_starts.ints[cohort] * dims
        position: Size = layer.cohorts.starts.ints[cohort]
        while position < layer.cohorts.starts.ints[cohort + 1]:
            width: Size = min(layer.cohorts.starts.ints[cohort + 1] - position, BLOCK)
            pending: uint = UINT_MAX >> (BLOCK - width)  # the lanes past `width` read other coordinates
            if subject_axis >= 0:
                pending &= ~_lanes_with(block + subject_axis * width, self.query_point[subject_axis])
            for at in range(layer.differing.size):
                axis = first_tag + layer.differing.ints[at]
                pending &= ~_lanes_with(block + axis * width, self.query_point[axis])
            for at in range(layer.later.size):
                axis = first_tag + layer.later.ints[at]
                matches[at] = _lanes_with(block + axis * width, self.query_point[axis])
            while pending:
                lane = trailing_zeros(pending)
                alike: uint = pending
                for at in range(layer.later.size):
                    is_shared: bint = matches[at] >> lane & 1
                    alike &= matches[at] if is_shared else ~matches[at]
                    self.face(layer.later.ints[at], is_shared)
                pending ^= alike
                alike &= block_distances(
                    self.found.metric, facing, block, width, measured_dims, self.top.kth_distance, distances
                )
                if alike:
                    push(address(self.top), distances, layer.cohorts.rows.ints + position, alike)
            block += width * dims
            position += width
