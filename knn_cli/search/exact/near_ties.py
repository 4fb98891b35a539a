"""Puts ties on the sphere in row order.

Unit vectors are rounded, so equal angles give chords that differ in their last bits. Going up from zero, a
chord that is within rounding of the first of a run joins that run, and takes its distance.
"""

from __future__ import annotations

from cython import Py_ssize_t as Size, address, bint, declare, double, nogil
from cython.cimports.knn_cli.core.boundary_ties import DuplicateGroups
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.neighbours import Neighbours
from cython.cimports.knn_cli.core.sorting import sort_pairs, sorting_space
from cython.cimports.knn_cli.search.kernels.top_k import TopK, capacity_for, compact, push, start
from cython.cimports.libc.math import INFINITY, sqrt


def order_runs(
    found: Neighbours, k_per_query: Buffer, tolerance: double, limit: double
) -> tuple[Buffer, Buffer]:
    """Drops each list's spare neighbour. Returns the queries whose last run may go on, and how far."""
    space: Buffer = Buffer(b"d", sorting_space(found.max_k))
    unfinished: Buffer = Buffer(b"i", found.size)
    reaches: Buffer = Buffer(b"d", found.size)
    unfinished.size = 0
    is_squared: bint = found.metric.power == 2
    reach_of_zero = found.metric.reduced(tolerance)
    with nogil:
        for query in range(found.size):
            first, count = found.starts.longs[query], found.counts.ints[query]
            distances, rows = found.distances.doubles + first, found.rows.ints + first
            anchor, reach = 0.0, reach_of_zero
            joined: bint = False
            any_joined: bint = False
            for rank in range(count):
                joined = distances[rank] <= reach
                any_joined |= joined
                if joined:
                    distances[rank] = anchor
                else:
                    anchor = distances[rank]
                    if is_squared:  # the commonest case, spared two calls
                        reach = anchor + tolerance * (2 * sqrt(anchor) + tolerance)
                    else:
                        reach = found.metric.reduced(found.metric.length(anchor) + tolerance)
            if any_joined:
                sort_pairs(distances, rows, count, space.doubles)
            if count > k_per_query.ints[query]:
                found.counts.ints[query] = k_per_query.ints[query]
                if joined:
                    unfinished.ints[unfinished.size], reaches.doubles[unfinished.size] = (
                        query,
                        min(reach, limit),
                    )
                    unfinished.size += 1
    reaches.size = unfinished.size
    return unfinished, reaches


def finish_runs(found: Neighbours, queries: Buffer, bands: Neighbours, groups: DuplicateGroups) -> None:
    """`bands` has every group of copies up to each query's reach. Its last run gets their earliest rows."""
    top = declare(TopK)
    held: Buffer = Buffer(b"d", capacity_for(found.max_k))
    held_rows: Buffer = Buffer(b"i", held.size)
    space: Buffer = Buffer(b"d", sorting_space(held.size))
    top.distances, top.rows, top.space = held.doubles, held_rows.ints, space.doubles
    with nogil:
        for at in range(bands.size):
            if bands.counts.ints[at] < 0:
                continue
            first, count = found.starts.longs[queries.ints[at]], found.counts.ints[queries.ints[at]]
            distances, rows = found.distances.doubles + first, found.rows.ints + first
            anchor = distances[count - 1]
            begins: Size = count
            while begins and distances[begins - 1] == anchor:
                begins -= 1
            start(address(top), count - begins, INFINITY, False)
            for slot in range(bands.starts.longs[at], bands.starts.longs[at] + bands.counts.ints[at]):
                group = bands.rows.ints[slot]
                end = groups.starts.ints[group + 1] if bands.distances.doubles[slot] >= anchor else 0
                for member in range(groups.starts.ints[group], end):
                    if groups.rows.ints[member] > top.kth_row:
                        break
                    push(address(top), address(anchor), groups.rows.ints + member, 1)
            compact(address(top))
            for rank in range(top.count):
                rows[begins + rank] = top.rows[rank]
