"""Puts near ties in row order, for a metric with a tie tolerance, such as those on the sphere.

Unit vectors are rounded, so equal angles give chords that differ in their last bits. The lengths are
therefore divided into *runs*. Going up from zero, a length that is within the tolerance of the first of a
run joins that run and takes its distance. Any other starts a new run.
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
    """Put each run of each list in row order, and drop the list's spare neighbour.

    Return the queries whose last run goes on past their k-th neighbour, and for each the limit at which
    that run ends. `finish_runs` must complete those.
    """
    space: Buffer = Buffer(b"d", sorting_space(found.max_k))
    pending: Buffer = Buffer(b"i", found.size)
    limits: Buffer = Buffer(b"d", found.size)
    pending.size = 0
    is_squared: bint = found.metric.power == 2
    zero_run_limit = found.metric.reduced(tolerance)
    with nogil:
        for query in range(found.size):
            first, count = found.starts.longs[query], found.counts.ints[query]
            distances, rows = found.distances.doubles + first, found.rows.ints + first
            run_distance, run_limit = 0.0, zero_run_limit  # where the run in hand starts and ends
            is_tied: bint = False
            has_ties: bint = False
            for rank in range(count):
                is_tied = distances[rank] <= run_limit
                has_ties |= is_tied
                if is_tied:
                    distances[rank] = run_distance
                else:
                    run_distance = distances[rank]
                    if is_squared:  # the commonest case needs no call to the metric
                        run_limit = run_distance + tolerance * (2 * sqrt(run_distance) + tolerance)
                    else:
                        run_limit = found.metric.reduced(found.metric.length(run_distance) + tolerance)
            if has_ties:
                sort_pairs(distances, rows, count, space.doubles)
            if count > k_per_query.ints[query]:
                found.counts.ints[query] = k_per_query.ints[query]
                if is_tied:  # the spare neighbour is in the last run
                    pending.ints[pending.size] = query
                    limits.doubles[pending.size] = min(run_limit, limit)
                    pending.size += 1
    limits.size = pending.size
    return pending, limits


def finish_runs(found: Neighbours, queries: Buffer, candidates: Neighbours, groups: DuplicateGroups) -> None:
    """Fill the last run of each of those queries with the earliest of all the rows that belong to it.

    `candidates` is a step of `TieSetSearch.within`, for the limits that `order_runs` returned.
    """
    top = declare(TopK)
    top_distances: Buffer = Buffer(b"d", capacity_for(found.max_k))
    top_rows: Buffer = Buffer(b"i", top_distances.size)
    space: Buffer = Buffer(b"d", sorting_space(top_distances.size))
    top.distances, top.rows, top.space = top_distances.doubles, top_rows.ints, space.doubles
    with nogil:
        for at in range(candidates.size):
            if candidates.counts.ints[at] < 0:
                continue
            first, count = found.starts.longs[queries.ints[at]], found.counts.ints[queries.ints[at]]
            distances, rows = found.distances.doubles + first, found.rows.ints + first
            run_distance = distances[count - 1]
            run_start: Size = count
            while run_start and distances[run_start - 1] == run_distance:
                run_start -= 1
            start(address(top), count - run_start, INFINITY, eager=False)
            first_slot = candidates.starts.longs[at]
            for slot in range(first_slot, first_slot + candidates.counts.ints[at]):
                group = candidates.rows.ints[slot]
                if candidates.distances.doubles[slot] < run_distance:  # it belongs to an earlier run
                    continue
                for member in range(groups.starts.ints[group], groups.starts.ints[group + 1]):
                    if groups.rows.ints[member] > top.kth_row:
                        break
                    push(address(top), address(run_distance), groups.rows.ints + member, 1)
            compact(address(top))
            for rank in range(top.count):
                rows[run_start + rank] = top.rows[rank]
