"""Selection and sorting of (key, row) pairs, held as two arrays. No two pairs are equal."""

from __future__ import annotations

from cython import (
    Py_ssize_t as Size,
    bint,
    cast,
    cfunc,
    declare,
    double,
    exceptval,
    inline,
    int as int32,
    longlong,
    nogil,
    p_double,
    p_int,
    pointer,
    sizeof,
    void,
)
from cython.cimports.knn_cli.core.buffer import PADDING
from cython.cimports.knn_cli.core.intrinsics import SCATTER
from cython.cimports.libc.string import memcpy, memset

SHORT_RUN = declare(Size, 12)  # up to here, insertion beats another partition
SHORT_BUCKET = declare(Size, 24)  # up to here, one insertion sort can finish every bucket
MOST_BUCKETS = declare(Size, 1 << 24)

assert 32 * sizeof(double) <= PADDING, "the rank sort reads 64 keys where there may be 33"


@inline
@cfunc
@nogil
@exceptval(check=False)
def _precedes(key: double, row: int32, other_key: double, other_row: int32) -> bint:
    return (key < other_key) | ((key == other_key) & (row < other_row))


@cfunc
@nogil
@exceptval(check=False)
def _insertion_sort(keys: p_double, rows: p_int, count: Size) -> void:
    for end in range(1, count):
        key, row = keys[end], rows[end]
        at = end
        while at > 0 and _precedes(key, row, keys[at - 1], rows[at - 1]):
            keys[at], rows[at] = keys[at - 1], rows[at - 1]
            at -= 1
        keys[at], rows[at] = key, row


@cfunc
@nogil
@exceptval(check=False)
def _partition(keys: p_double, rows: p_int, count: Size) -> Size:
    """Lomuto's scheme without branches, around a scattered pick. Returns the pivot's final place."""
    pick: Size = ((rows[0] + count) * SCATTER >> 32) * count >> 32
    pivot_key, pivot_row = keys[pick], rows[pick]
    last = count - 1
    keys[pick], rows[pick] = keys[last], rows[last]
    place: Size = 0
    for at in range(last):
        key, row = keys[at], rows[at]
        keys[at], rows[at] = keys[place], rows[place]
        keys[place], rows[place] = key, row
        place += _precedes(key, row, pivot_key, pivot_row)
    keys[last], rows[last] = keys[place], rows[place]
    keys[place], rows[place] = pivot_key, pivot_row
    return place


def select_pairs(keys: p_double, rows: p_int, count: Size, rank: Size) -> void:
    """Puts the pair of that rank in its place, with the smaller ones before it (Hoare's quickselect)."""
    while count > 1:
        place = _partition(keys, rows, count)
        if place >= rank:
            count = place if place > rank else 0
        else:
            keys += place + 1
            rows += place + 1
            count -= place + 1
            rank -= place + 1


def middle_two(keys: p_double, rows: p_int, count: Size) -> double:
    """Puts the upper middle key at count // 2, and returns the lower, which for an odd count is the same."""
    select_pairs(keys, rows, count, count // 2)
    lower = keys[count // 2 if count % 2 else 0]
    for at in range(count // 2):
        lower = max(lower, keys[at])
    return lower


def sort_signed_pairs(keys: p_double, rows: p_int, count: Size) -> void:
    """Quicksort, for any keys."""
    while count > SHORT_RUN:
        place = _partition(keys, rows, count)
        sort_signed_pairs(keys, rows, place)
        keys += place + 1
        rows += place + 1
        count -= place + 1
    _insertion_sort(keys, rows, count)


@inline
@cfunc
@nogil
@exceptval(check=False)
def _rank_sort(lanes: int32, keys: p_double, rows: p_int, count: Size) -> void:
    """Counts each key's smaller ones, `lanes` keys at a time, by their leading 32 bits."""
    held_keys = declare("double[64]")
    held_rows = declare("int[64]")
    leading = declare("int[64]")
    ranks = declare("int[64]")
    for lane in range(lanes):
        held_keys[lane], held_rows[lane], ranks[lane] = keys[lane], rows[lane], 0
        leading[lane] = cast(pointer[longlong], keys)[lane] >> 32
    for at in range(count):
        other = leading[at]
        for lane in range(lanes):
            ranks[lane] += other < leading[lane]
    total: Size = 0
    for at in range(count):
        keys[ranks[at]], rows[ranks[at]] = held_keys[at], held_rows[at]
        total += ranks[at]
    if total != count * (count - 1) // 2:  # equal leading bits shared a rank
        memcpy(keys, held_keys, count * sizeof(double))
        memcpy(rows, held_rows, count * sizeof(int32))
        sort_signed_pairs(keys, rows, count)


@cfunc
@nogil
@exceptval(check=False)
def _bucket_sort(keys: p_double, rows: p_int, count: Size, space: p_double) -> void:
    """Deals the keys into equal ranges, which leaves little for an insertion sort to do."""
    bucket_count = min(2 * count, MOST_BUCKETS)
    held_rows = cast(p_int, space + count)
    buckets, ends = held_rows + count, held_rows + 2 * count
    extremes = declare("long long[2]")
    least = most = cast(pointer[longlong], keys)[0]
    for at in range(count):
        least, most = (
            min(least, cast(pointer[longlong], keys)[at]),
            max(most, cast(pointer[longlong], keys)[at]),
        )
    extremes[0], extremes[1] = least, most
    low, high = cast(p_double, extremes)[0], cast(p_double, extremes)[1]
    scale = (bucket_count - 1) / max(high - low, 1e-290)
    for at in range(count):
        space[at], held_rows[at] = keys[at], rows[at]
        buckets[at] = cast(int32, (keys[at] - low) * scale)

    memset(ends, 0, bucket_count * sizeof(int32))
    for at in range(count):
        ends[buckets[at]] += 1
    total: int32 = 0
    fullest: int32 = 0
    for at in range(bucket_count):
        size = ends[at]
        ends[at] = total
        total += size
        fullest = max(fullest, size)
    for at in range(count):
        place = ends[buckets[at]]
        ends[buckets[at]] = place + 1
        keys[place], rows[place] = space[at], held_rows[at]
    if fullest <= SHORT_BUCKET:
        _insertion_sort(keys, rows, count)
        return
    place = 0
    for at in range(bucket_count):
        sort_signed_pairs(keys + place, rows + place, ends[at] - place)
        place = ends[at]


def sorting_space(count: Size) -> Size:
    """The doubles of working space that sorting that many pairs takes."""
    return 3 * count


def sort_pairs(keys: p_double, rows: p_int, count: Size, space: p_double) -> void:
    """Keys are not negative, so they order as their bits do. Both arrays are padded, as a Buffer is."""
    if count <= 3:
        _insertion_sort(keys, rows, count)
    elif count <= 16:
        _rank_sort(16, keys, rows, count)
    elif count <= 32:
        _rank_sort(32, keys, rows, count)
    elif count <= 64:
        _rank_sort(64, keys, rows, count)
    else:
        _bucket_sort(keys, rows, count, space)
