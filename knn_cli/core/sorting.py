"""Selection and sorting of (key, row) pairs, held in two parallel arrays.

Pairs are ordered by key, and then by row. No two pairs may be equal, and no key may be NaN.
"""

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
from cython.cimports.knn_cli.core.sorting import ordered
from cython.cimports.libc.string import memcpy, memset

SHORT_RUN = declare(Size, 12)  # up to this many pairs, insertion sort beats another partition
SHORT_BUCKET = declare(Size, 24)  # if no bucket has more pairs, one insertion sort finishes them all
MAX_BUCKETS = declare(Size, 1 << 24)

assert 32 * sizeof(double) <= PADDING, "the rank sort reads 64 keys where there may be 33"


@inline
@cfunc
@nogil
@exceptval(check=False)
def _precedes(key: double, row: int32, other_key: double, other_row: int32) -> bint:
    """Return whether the first pair comes before the second, without a branch."""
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
    """Move the pairs that precede a pivot before it and the others after it, and return the pivot's position.

    This is Lomuto's scheme without branches. The pivot is picked by a hash, so sorted input is no worse than
    any other.
    """
    pick: Size = ((rows[0] + count) * SCATTER >> 32) * count >> 32
    pivot_key, pivot_row = keys[pick], rows[pick]
    last = count - 1
    keys[pick], rows[pick] = keys[last], rows[last]
    position: Size = 0
    for at in range(last):
        key, row = keys[at], rows[at]
        keys[at], rows[at] = keys[position], rows[position]
        keys[position], rows[position] = key, row
        position += _precedes(key, row, pivot_key, pivot_row)
    keys[last], rows[last] = keys[position], rows[position]
    keys[position], rows[position] = pivot_key, pivot_row
    return position


def select_pairs(keys: p_double, rows: p_int, count: Size, rank: Size) -> void:
    """Put at position `rank` the pair that sorting would, with smaller pairs before it and larger ones after.

    This is Hoare's quickselect, which takes linear time on average.
    """
    while count > 1:
        position = _partition(keys, rows, count)
        if position >= rank:
            count = position if position > rank else 0
        else:
            keys += position + 1
            rows += position + 1
            count -= position + 1
            rank -= position + 1


def select_middle_keys(keys: p_double, rows: p_int, count: Size) -> double:
    """Return the lower of the two middle keys, and leave the upper one at keys[count // 2].

    For an odd count they are the same key. Requires at least one pair, and reorders them all.
    """
    select_pairs(keys, rows, count, count // 2)
    lower = keys[count // 2 if count % 2 else 0]
    for at in range(count // 2):
        lower = max(lower, keys[at])
    return lower


def sort_signed_pairs(keys: p_double, rows: p_int, count: Size) -> void:
    """Sort the pairs in place by quicksort. `sort_pairs` is faster, but needs working space and padding."""
    while count > SHORT_RUN:
        position = _partition(keys, rows, count)
        sort_signed_pairs(keys, rows, position)
        keys += position + 1
        rows += position + 1
        count -= position + 1
    _insertion_sort(keys, rows, count)


@inline
@cfunc
@nogil
@exceptval(check=False)
def _rank_sort(lanes: int32, keys: p_double, rows: p_int, count: Size) -> void:
    """Sort up to `lanes` pairs by counting, for each key, the keys that are smaller: that count is its rank.

    `lanes` must be a constant of at most 64, and that many items of each array are read. Only the keys'
    leading 32 bits are compared, so that more fit in a vector. If those tie, quicksort takes over.
    """
    saved_keys = declare("double[64]")
    saved_rows = declare("int[64]")
    leading = declare("int[64]")
    ranks = declare("int[64]")
    for lane in range(lanes):
        saved_keys[lane], saved_rows[lane], ranks[lane] = keys[lane], rows[lane], 0
        leading[lane] = ordered(cast(pointer[longlong], keys)[lane]) >> 32
    for at in range(count):
        other = leading[at]
        for lane in range(lanes):
            ranks[lane] += other < leading[lane]
    total: Size = 0
    for at in range(count):
        keys[ranks[at]], rows[ranks[at]] = saved_keys[at], saved_rows[at]
        total += ranks[at]
    if total != count * (count - 1) // 2:  # keys with equal leading bits shared a rank, so start again
        memcpy(keys, saved_keys, count * sizeof(double))
        memcpy(rows, saved_rows, count * sizeof(int32))
        sort_signed_pairs(keys, rows, count)


@cfunc
@nogil
@exceptval(check=False)
def _bucket_sort(keys: p_double, rows: p_int, count: Size, space: p_double) -> void:
    """Sort by dealing the keys into buckets of equal width, which leaves little for an insertion sort to do.

    If the keys bunch up in some bucket, each bucket is finished by quicksort instead.
    """
    bucket_count = min(2 * count, MAX_BUCKETS)
    saved_rows = cast(p_int, space + count)
    buckets, ends = saved_rows + count, saved_rows + 2 * count
    extremes = declare("long long[2]")
    key_bits = cast(pointer[longlong], keys)  # the extremes are found on integers, which vectorise
    min_bits = max_bits = ordered(key_bits[0])
    for at in range(count):
        min_bits, max_bits = min(min_bits, ordered(key_bits[at])), max(max_bits, ordered(key_bits[at]))
    extremes[0], extremes[1] = ordered(min_bits), ordered(max_bits)
    low, high = cast(p_double, extremes)[0], cast(p_double, extremes)[1]
    scale = (bucket_count - 1) / max(high - low, 1e-290)
    for at in range(count):
        space[at], saved_rows[at] = keys[at], rows[at]
        buckets[at] = cast(int32, (keys[at] - low) * scale)

    # A counting sort. `ends` holds the buckets' sizes, then their starts, and finally their ends.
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
        position = ends[buckets[at]]
        ends[buckets[at]] = position + 1
        keys[position], rows[position] = space[at], saved_rows[at]
    if fullest <= SHORT_BUCKET:
        _insertion_sort(keys, rows, count)
        return
    position = 0
    for at in range(bucket_count):
        sort_signed_pairs(keys + position, rows + position, ends[at] - position)
        position = ends[at]


def sorting_space(count: Size) -> Size:
    """Return how many doubles of working space `sort_pairs` needs for that many pairs."""
    return 3 * count


def sort_pairs(keys: p_double, rows: p_int, count: Size, space: p_double) -> void:
    """Sort the pairs in place, by the method that is fastest for their count.

    No key may be -0, because keys are compared by their bits. `space` must hold `sorting_space(count)`
    doubles. Both arrays are read past their ends, so they must be padded as a Buffer is.
    """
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
