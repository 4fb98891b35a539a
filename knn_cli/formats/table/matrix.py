"""The loops over all of a table's values: summing its columns up, and moving its features into points."""

from __future__ import annotations

from cython import Py_ssize_t as Size, address, bint, cast, declare, double, nogil, pointer, ulonglong as Bits
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.intrinsics import SCATTER
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.libc.math import INFINITY, NAN, fabs, isnan
from cython.cimports.libc.string import memmove

from knn_cli.core.dataset import MISSING
from knn_cli.core.pool import Pool

MIN_VALUES_PER_JOB = 200_000  # fewer are not worth a thread
ROUNDER = declare(double, 2.0**52)  # adding it to a smaller magnitude rounds that to an integer


def summarise_columns(values: Buffer, width: Size, pool: Pool) -> list[tuple[float, float, int, bool]]:
    """Return each column's lowest number, its highest, how many it has, and whether any has a fraction."""
    parts = pool.over_range(
        lambda start, end: _summarise_rows(values, width, start, end).view(),
        values.size // width,
        MIN_VALUES_PER_JOB // width,
    )
    lows, highs, counts, fractions = (
        zip(*[part[at * width : (at + 1) * width] for part in parts], strict=True) for at in range(4)
    )
    return list(
        zip(map(min, lows), map(max, highs), map(int, map(sum, counts)), map(any, fractions), strict=True)
    )


def _summarise_rows(values: Buffer, width: Size, start: Size, end: Size) -> Buffer:
    """Return four runs of `width`: the lows, highs, counts and largest distances from an integer."""
    summary: Buffer = Buffer.zeros(b"d", 4 * width)
    lows, highs = summary.doubles, summary.doubles + width
    counts, fractions = summary.doubles + 2 * width, summary.doubles + 3 * width
    with nogil:
        for column in range(width):
            lows[column], highs[column] = INFINITY, -INFINITY
        for row in range(start, end):
            cells = values.doubles + row * width
            for column in range(width):  # every comparison with NaN is false, so words are passed over
                value: double = cells[column]
                lows[column] = value if value < lows[column] else lows[column]
                highs[column] = value if value > highs[column] else highs[column]
                counts[column] += 1.0 if value == value else 0.0
                magnitude: double = fabs(value) if fabs(value) < ROUNDER else 0.0
                fraction: double = fabs(magnitude + ROUNDER - ROUNDER - magnitude)
                fractions[column] = fraction if fraction > fractions[column] else fractions[column]
    return summary


def count_distinct(values: Buffer, width: Size, column: Size, max_count: Size) -> int:
    """Count the different numbers in a column, with a hash table. Counting stops above `max_count`."""
    row_count: Size = values.size // width
    bits: Size = (2 * min(max_count, row_count) + 2).bit_length()
    slots: Buffer = Buffer.zeros(b"l", 1 << bits)  # a number's bits plus one, so that 0 marks a free slot
    count: Size = 0
    for row in range(row_count):
        value: double = values.doubles[row * width + column % width] + 0.0  # which turns -0 into 0
        key: Size = cast(pointer[Size], address(value))[0] + 1
        slot: Size = cast(Bits, key ^ key >> 32) * SCATTER >> (64 - bits)
        while slots.longs[slot] and slots.longs[slot] != key:
            slot = (slot + 1) & (slots.size - 1)
        if not (slots.longs[slot] or isnan(value)):
            slots.longs[slot], count = key, count + 1
            if count > max_count:
                break
    return count


def replace_value(values: Buffer, old: double, new: double) -> None:
    """Write `new` in place of every value that equals `old`."""
    for at in range(values.size):
        if values.doubles[at] == old:
            values.doubles[at] = new


def rows_holding(values: Buffer, width: Size, columns: list[int], value: double) -> list[int]:
    """Return the rows in which each of one or two columns holds that value."""
    first: Size = columns[0] % width
    last: Size = columns[-1] % width
    return [
        row
        for row in range(values.size // width)
        if values.doubles[row * width + first] == value and values.doubles[row * width + last] == value
    ]


def copy_numbers(
    values: Buffer, width: Size, axes: dict[int, int], dims: Size, *, may_overwrite: bint
) -> Points:
    """Return points of `dims` axes, from a grid's values. `axes` maps each column to copy to its axis.

    Any other axes are zero. With `may_overwrite`, the points take over the memory of `values` if they can.
    """
    runs: list[int] = []  # for each run of neighbouring columns: its first, that one's axis, and its length
    for column, axis in axes.items():
        if not (0 <= column < width and 0 <= axis < dims):
            raise IndexError(f"column {column} of {width}, or axis {axis} of {dims}")
        if runs and (runs[-3] + runs[-1], runs[-2] + runs[-1]) == (column, axis):
            runs[-1] += 1
        else:
            runs += column, axis, 1
    moves: Buffer = Buffer.of(b"i", runs)
    row_count = values.size // width
    in_place: bint = may_overwrite and len(axes) == dims and list(axes) == sorted(axes)
    out: Buffer = values if in_place else Buffer.zeros(b"d", row_count * dims)
    if in_place and dims == width:  # every column is where it belongs
        return Points(values, dims)
    with nogil:
        for row in range(row_count):
            for at in range(0, moves.size, 3):
                source = values.doubles + row * width + moves.ints[at]
                memmove(
                    out.doubles + row * dims + moves.ints[at + 1], source, moves.ints[at + 2] * out.item_bytes
                )
    out.size = row_count * dims
    return Points(out, dims)


def set_one_hot(
    points: Points, first_axis: Size, axis_count: Size, codes: Buffer, categories: Buffer
) -> None:
    """Write a column of text to the `axis_count` axes from `first_axis` on, which must be zero.

    `codes` has each row's word, and `categories` each word's category. That category's axis is set to 1. An
    unseen category leaves all the axes 0, and a missing value makes them all NaN.
    """
    missing: Size = MISSING
    if (
        first_axis + axis_count > points.dims
        or codes.size != points.count
        or categories.largest() >= axis_count
    ):
        raise IndexError("the categories do not fit")
    for row in range(codes.size):
        category = categories.ints[categories.checked(codes.ints[row])]
        out = points.values.doubles + row * points.dims + first_axis
        if category >= 0:
            out[category] = 1
        elif category == missing:
            for at in range(axis_count):
                out[at] = NAN


def incomplete_rows(points: Points) -> Buffer:
    """Return the rows in which some coordinate is missing, which is NaN."""
    is_incomplete: Buffer = Buffer.zeros(b"i", points.count)
    for row in range(points.count):
        for axis in range(points.dims):
            value: double = points.values.doubles[row * points.dims + axis]
            is_incomplete.ints[row] |= isnan(value) != 0
    return is_incomplete.indices_of(1)


def count_by_group_size(tags: Buffer, reference_tags: Buffer, size: Size) -> int:
    """Count the tags, other than missing ones, that exactly `size` of the reference tags equal."""
    missing: Size = MISSING
    sizes: Buffer = Buffer.zeros(b"i", reference_tags.largest() + 1)
    for row in range(reference_tags.size):
        sizes.ints[sizes.checked(reference_tags.ints[row])] += 1
    count: Size = 0
    for row in range(tags.size):
        tag = tags.ints[row]
        count += tag != missing and (sizes.ints[tag] if 0 <= tag < sizes.size else 0) == size
    return count
