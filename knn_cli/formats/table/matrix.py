"""Moves a table's feature columns into points. A gap is NaN."""

from __future__ import annotations

from cython import Py_ssize_t as Size, bint, double, nogil
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.libc.math import NAN, isnan
from cython.cimports.libc.string import memmove

UNSEEN, GAP = -1, -2  # in place of a category


def place_numbers(
    values: Buffer, width: Size, axes: dict[int, int], dims: Size, uses_up: bint = True
) -> Points:
    """`axes` has each column's axis; the other axes are zero. With `uses_up`, `values` may be overwritten."""
    runs: list[int] = []  # of neighbouring columns: the first, its axis, and how many
    for column, axis in axes.items():
        if not (0 <= column < width and 0 <= axis < dims):
            raise IndexError(f"column {column} of {width}, or axis {axis} of {dims}")
        if runs and (runs[-3] + runs[-1], runs[-2] + runs[-1]) == (column, axis):
            runs[-1] += 1
        else:
            runs += column, axis, 1
    moves: Buffer = Buffer.of(b"i", runs)
    rows = values.size // width
    in_place: bint = uses_up and len(axes) == dims and list(axes) == sorted(axes)
    out: Buffer = values if in_place else Buffer.zeros(b"d", rows * dims)
    with nogil:
        for row in range(0 if in_place and dims == width else rows):
            for at in range(0, moves.size, 3):
                source = values.doubles + row * width + moves.ints[at]
                memmove(
                    out.doubles + row * dims + moves.ints[at + 1], source, moves.ints[at + 2] * out.item_bytes
                )
    out.size = rows * dims
    return Points(out, dims)


def place_categories(points: Points, first: Size, size: Size, codes: Buffer, categories: Buffer) -> None:
    """Sets one of so many axes from `first` on, in each row: that of the category of the row's code."""
    gap: Size = GAP
    if first + size > points.dims or codes.size != points.count or categories.largest() >= size:
        raise IndexError("the categories do not fit")
    for row in range(codes.size):
        category, out = (
            categories.ints[categories.checked(codes.ints[row])],
            points.values.doubles + row * points.dims + first,
        )
        if category >= 0:
            out[category] = 1
        for at in range(size if category == gap else 0):
            out[at] = NAN


def gaps_by_row(points: Points) -> Buffer:
    """1 for a row that has any, else 0."""
    gaps: Buffer = Buffer.zeros(b"i", points.count)
    for row in range(points.count):
        for axis in range(points.dims):
            x: double = points.values.doubles[row * points.dims + axis]
            gaps.ints[row] |= isnan(x) != 0
    return gaps
