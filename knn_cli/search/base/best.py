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
from cython.cimports.knn_cli.core.sorting.pairs import sort_pairs
from cython.cimports.knn_cli.search.base.best import Best
from cython.cimports.knn_cli.search.base.distances import BLOCK
from cython.cimports.libc.limits import INT_MAX
from cython.cimports.libc.math import INFINITY


def capacity_for(wanted: Size) -> Size:
    """The slots that `Best.distances` and `Best.rows` must have."""
    return 2 * wanted + BLOCK


def start(best: pointer[Best], wanted: Size, limit: double, eager: bint) -> void:
    """An `eager` list tightens its bound sooner, for searches whose candidates are dear."""
    best.wanted = wanted
    best.count = 0
    best.surplus = wanted // 3 + 1 if eager else wanted
    best.tidy_at = wanted if limit == INFINITY else wanted + best.surplus
    best.worst = limit
    best.worst_row = INT_MAX
    best.gathers = False


def room_to_gather(queries: Size, room: Size) -> Buffer:
    """What `Neighbours` must want, for fewer than `room` points to be gathered for each query."""
    return Buffer.repeat(room + BLOCK, queries)


def start_gathering(best: pointer[Best], found: Neighbours, query: Size, limit: double) -> void:
    """The candidates go straight into the query's slots."""
    first = found.starts.longs[query]
    start(best, found.starts.longs[query + 1] - first, limit, False)
    best.distances, best.rows = found.distances.doubles + first, found.rows.ints + first
    best.tidy_at = best.wanted - BLOCK
    best.gathers = True


def tidy(best: pointer[Best]) -> void:
    """Sorts the candidates and drops all but the wanted."""
    if best.gathers:
        best.worst = -INFINITY
        return
    sort_pairs(best.distances, best.rows, best.count, best.space)
    if best.count >= best.wanted:
        best.count = best.wanted
        best.tidy_at = best.wanted + best.surplus
        best.worst, best.worst_row = best.distances[best.count - 1], best.rows[best.count - 1]


@inline
@cfunc
@nogil
@exceptval(check=False)
def _offer_for_one(best: pointer[Best], distances: p_double, rows: p_int, chosen: uint) -> void:
    """A running minimum without branches. Distances order as their bits do."""
    least: longlong = cast(pointer[longlong], address(best.worst))[0]
    least_row: int32 = best.worst_row
    best.count |= chosen != 0
    while chosen:
        at = trailing_zeros(chosen)
        chosen &= chosen - 1
        excess: longlong = cast(pointer[longlong], distances)[at] - least
        better: longlong = -cast(longlong, excess < (rows[at] < least_row))  # all ones or none
        least += excess & better
        least_row += (rows[at] - least_row) & better
    cast(pointer[longlong], address(best.worst))[0] = least
    best.distances[0] = best.worst
    best.rows[0] = best.worst_row = least_row


def offer(best: pointer[Best], distances: p_double, rows: p_int, chosen: uint) -> void:
    """Takes the candidates whose bits are set in `chosen`; none is farther than `best.worst`."""
    if best.wanted == 1:
        _offer_for_one(best, distances, rows, chosen)
        return
    count, held_distances, held_rows = best.count, best.distances, best.rows
    while chosen:
        at = trailing_zeros(chosen)
        chosen &= chosen - 1
        held_distances[count], held_rows[count] = distances[at], rows[at]
        count += 1
    best.count = count
    if count >= best.tidy_at:
        tidy(best)


def finish(best: pointer[Best], found: Neighbours, query: Size) -> void:
    if best.gathers:
        found.counts.ints[query] = -1 if best.worst < 0 else best.count
        return
    if best.count != best.wanted or best.worst_row == INT_MAX:
        tidy(best)
    first = found.starts.longs[query]
    distances, rows = found.distances.doubles + first, found.rows.ints + first
    found.counts.ints[query] = best.count
    for rank in range(best.count):
        distances[rank], rows[rank] = best.distances[rank], best.rows[rank]
