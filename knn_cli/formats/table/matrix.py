"""Moves a table's feature columns into points, in which a missing value is NaN."""

from __future__ import annotations

from cython import Py_ssize_t as Size, bint, double, nogil
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.libc.math import NAN, isnan
from cython.cimports.libc.string import memmove

# Instead of a category's index: a category that the reference table lacks, and a missing value.
UNSEEN_CATEGORY, MISSING_CATEGORY = -1, -2


def copy_numbers(
    values: Buffer, width: Size, axes: dict[int, int], dims: Size, *, may_overwrite: bint
) -> Points:
    """Return points of `dims` axes, from a grid's values. `axes` maps each column to copy to its axis.

    Any other axes are zero. With `may_overwrite`, the points take over the memory of `values` if they can.
    """
    runs: list[
        int
    ] = []  # for each run of neighbouring columns: the first one, its axis, and the run's length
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
    missing: Size = MISSING_CATEGORY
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
    """Return an int32 for each row: 1 if some coordinate is missing, and otherwise 0."""
    is_incomplete: Buffer = Buffer.zeros(b"i", points.count)
    for row in range(points.count):
        for axis in range(points.dims):
            value: double = points.values.doubles[row * points.dims + axis]
            is_incomplete.ints[row] |= isnan(value) != 0
    return is_incomplete
