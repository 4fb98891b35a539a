"""TopK, the list that every index fills. It keeps the k smallest (distance, row) pairs that are pushed to it.

A search calls `start` or `start_radius_search`, then `push` for its candidates, and then `finish`.

Candidates are appended, and sorted only now and then. A heap or a sorted insertion would mispredict a branch
for nearly every candidate, which in few dimensions costs more than finding them.
"""

from __future__ import annotations

from cython import (
    Py_ssize_t as Size,
    bint,
    cast,
    cfunc,
    double,
    exceptval,
    inline,
    int as int32,
    nogil,
    p_double,
    p_int,
    pointer,
    uint,
    void,
)
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.intrinsics import trailing_zeros
from cython.cimports.knn_cli.core.neighbours import Neighbours
from cython.cimports.knn_cli.core.sorting import sort_pairs
from cython.cimports.knn_cli.search.kernels.distances import BLOCK
from cython.cimports.knn_cli.search.kernels.top_k import TopK
from cython.cimports.libc.limits import INT_MAX
from cython.cimports.libc.math import INFINITY


def capacity_for(k: Size) -> Size:
    """Return how many items `TopK.distances` and `TopK.rows` must hold for a list of the k nearest."""
    return 2 * k + BLOCK


def start(top: pointer[TopK], k: Size, limit: double, eager: bint) -> void:
    """Empty the list, and set it to keep the k nearest candidates within the reduced distance `limit`.

    Requires k >= 1. The caller provides `distances` and `rows` of `capacity_for(k)` items, and the `space` to
    sort that many. An `eager` list is compacted more often, so that `kth_distance` falls sooner; that pays
    where measuring a candidate costs more than sorting it.
    """
    top.k = k
    top.count = 0
    top.surplus = k // 3 + 1 if eager else k
    top.compact_at = k if limit == INFINITY else k + top.surplus
    top.kth_distance = limit
    top.kth_row = INT_MAX
    top.keeps_all = False


def set_k(top: pointer[TopK], k: Size) -> void:
    """Make an eager list keep k candidates from now on, without raising its `kth_distance`.

    Requires a k that is within its capacity, and above its count once compacted. k may not be changed from 1.
    """
    if k != top.k:
        compact(top)
        top.k = top.compact_at = k
        top.surplus = k // 3 + 1


def radius_search_slots(query_count: Size, capacity: Size) -> Buffer:
    """Return the k_per_query for the Neighbours of a radius search, in which `capacity` points overflow.

    Each query gets BLOCK slots more, because a push is checked for overflow only after it is stored.
    """
    return Buffer.repeat(capacity + BLOCK, query_count)


def start_radius_search(top: pointer[TopK], found: Neighbours, query: Size, limit: double) -> void:
    """Empty the list, and set it to keep every candidate within `limit`, directly in the query's slots.

    `found` must have been made with `radius_search_slots`.
    """
    first = found.starts.longs[query]
    start(top, found.starts.longs[query + 1] - first, limit, eager=False)
    top.distances, top.rows = found.distances.doubles + first, found.rows.ints + first
    top.compact_at = top.k - BLOCK
    top.keeps_all = True


def resume(top: pointer[TopK], found: Neighbours, query: Size) -> void:
    """Put back into a list that has just been started what `finish` wrote to `found` for that query."""
    first, count = found.starts.longs[query], found.counts.ints[query]
    top.count = max(count, 0)
    if top.keeps_all:
        if count < 0:
            top.kth_distance = -INFINITY
        return
    for rank in range(count):
        top.distances[rank], top.rows[rank] = (
            found.distances.doubles[first + rank],
            found.rows.ints[first + rank],
        )
    if count == top.k:
        top.compact_at = top.k + top.surplus
        top.kth_distance, top.kth_row = top.distances[count - 1], top.rows[count - 1]


def compact(top: pointer[TopK]) -> void:
    """Sort the candidates, drop all but the first k, and if k remain, lower `kth_distance` to the last one's.

    A radius search can drop nothing, so there the list is marked as having overflowed instead.
    """
    if top.keeps_all:
        top.kth_distance = -INFINITY
        return
    sort_pairs(top.distances, top.rows, top.count, top.space)
    if top.count >= top.k:
        top.count = top.k
        top.compact_at = top.k + top.surplus
        top.kth_distance, top.kth_row = top.distances[top.count - 1], top.rows[top.count - 1]


@inline
@cfunc
@nogil
@exceptval(check=False)
def _push_nearest(top: pointer[TopK], distances: p_double, rows: p_int, chosen: uint) -> void:
    """Do `push` for k = 1, as a running minimum without branches."""
    min_distance, min_row = top.kth_distance, top.kth_row
    top.count |= chosen != 0
    while chosen:
        at = trailing_zeros(chosen)
        chosen &= chosen - 1
        distance, row = distances[at], rows[at]
        # All ones if the candidate is nearer, or as near with an earlier row; otherwise zero.
        is_nearer: int32 = -cast(
            int32, (distance < min_distance) | ((distance <= min_distance) & (row < min_row))
        )
        min_distance = min(min_distance, distance)
        min_row += (row - min_row) & is_nearer
    top.distances[0] = top.kth_distance = min_distance
    top.rows[0] = top.kth_row = min_row


def push(top: pointer[TopK], distances: p_double, rows: p_int, chosen: uint) -> void:
    """Add the candidate (distances[i], rows[i]) for each bit i that is set in `chosen`.

    None of them may be farther than `top.kth_distance`, which may be lower afterwards.
    """
    if top.k == 1:
        _push_nearest(top, distances, rows, chosen)
        return
    count, own_distances, own_rows = top.count, top.distances, top.rows
    while chosen:
        at = trailing_zeros(chosen)
        chosen &= chosen - 1
        own_distances[count], own_rows[count] = distances[at], rows[at]
        count += 1
    top.count = count
    if count >= top.compact_at:
        compact(top)


def finish(top: pointer[TopK], found: Neighbours, query: Size) -> void:
    """Write the list to `found` as that query's neighbours. A radius search that overflowed gets count -1."""
    if top.keeps_all:
        found.counts.ints[query] = -1 if top.kth_distance == -INFINITY else top.count
        return
    if top.count != top.k or top.kth_row == INT_MAX:  # otherwise it is unchanged since it was last compacted
        compact(top)
    first = found.starts.longs[query]
    distances, rows = found.distances.doubles + first, found.rows.ints + first
    found.counts.ints[query] = top.count
    for rank in range(top.count):
        distances[rank], rows[rank] = top.distances[rank], top.rows[rank]
