"""The best-k list that every index fills. It keeps the smallest (distance, row) pairs.

Candidates are appended, and sorted only now and then. A heap or a sorted insertion would mispredict
a branch for nearly every candidate, which in few dimensions costs more than finding them.
"""

from __future__ import annotations

from cython import (
    Py_ssize_t as Size,
    address,
    bint,
    cast,
    cfunc,
    double,
    exceptval,
    inline,
    int as int32,
    longlong,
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


def capacity_for(wanted: Size) -> Size:
    """The slots that `TopK.distances` and `TopK.rows` must have."""
    return 2 * wanted + BLOCK


def start(top: pointer[TopK], wanted: Size, limit: double, eager: bint) -> void:
    """An `eager` list tightens its bound sooner, for searches whose candidates are dear."""
    top.wanted = wanted
    top.count = 0
    top.surplus = wanted // 3 + 1 if eager else wanted
    top.compact_at = wanted if limit == INFINITY else wanted + top.surplus
    top.kth_distance = limit
    top.kth_row = INT_MAX
    top.keeps_all = False


def radius_search_slots(queries: Size, room: Size) -> Buffer:
    """What `Neighbours` must want, for fewer than `room` points to be gathered for each query."""
    return Buffer.repeat(room + BLOCK, queries)


def start_radius_search(top: pointer[TopK], found: Neighbours, query: Size, limit: double) -> void:
    """The candidates go straight into the query's slots."""
    first = found.starts.longs[query]
    start(top, found.starts.longs[query + 1] - first, limit, False)
    top.distances, top.rows = found.distances.doubles + first, found.rows.ints + first
    top.compact_at = top.wanted - BLOCK
    top.keeps_all = True


def compact(top: pointer[TopK]) -> void:
    """Sorts the candidates and drops all but the wanted."""
    if top.keeps_all:
        top.kth_distance = -INFINITY
        return
    sort_pairs(top.distances, top.rows, top.count, top.space)
    if top.count >= top.wanted:
        top.count = top.wanted
        top.compact_at = top.wanted + top.surplus
        top.kth_distance, top.kth_row = top.distances[top.count - 1], top.rows[top.count - 1]


@inline
@cfunc
@nogil
@exceptval(check=False)
def _push_nearest(top: pointer[TopK], distances: p_double, rows: p_int, chosen: uint) -> void:
    """A running minimum without branches. Distances order as their bits do."""
    least: longlong = cast(pointer[longlong], address(top.kth_distance))[0]
    least_row: int32 = top.kth_row
    top.count |= chosen != 0
    while chosen:
        at = trailing_zeros(chosen)
        chosen &= chosen - 1
        excess: longlong = cast(pointer[longlong], distances)[at] - least
        better: longlong = -cast(longlong, excess < (rows[at] < least_row))  # all ones or none
        least += excess & better
        least_row += (rows[at] - least_row) & better
    cast(pointer[longlong], address(top.kth_distance))[0] = least
    top.distances[0] = top.kth_distance
    top.rows[0] = top.kth_row = least_row


def push(top: pointer[TopK], distances: p_double, rows: p_int, chosen: uint) -> void:
    """Takes the candidates whose bits are set in `chosen`; none is farther than `top.kth_distance`."""
    if top.wanted == 1:
        _push_nearest(top, distances, rows, chosen)
        return
    count, held_distances, held_rows = top.count, top.distances, top.rows
    while chosen:
        at = trailing_zeros(chosen)
        chosen &= chosen - 1
        held_distances[count], held_rows[count] = distances[at], rows[at]
        count += 1
    top.count = count
    if count >= top.compact_at:
        compact(top)


def finish(top: pointer[TopK], found: Neighbours, query: Size) -> void:
    if top.keeps_all:
        found.counts.ints[query] = -1 if top.kth_distance < 0 else top.count
        return
    if top.count != top.wanted or top.kth_row == INT_MAX:
        compact(top)
    first = found.starts.longs[query]
    distances, rows = found.distances.doubles + first, found.rows.ints + first
    found.counts.ints[query] = top.count
    for rank in range(top.count):
        distances[rank], rows[rank] = top.distances[rank], top.rows[rank]
