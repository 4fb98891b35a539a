"""Fills in missing values: a number with the reference rows' median, and text with their commonest value."""

from __future__ import annotations

from decimal import Decimal

from cython import Py_ssize_t as Size, double
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.knn_cli.core.sorting import select_middle_keys
from cython.cimports.libc.math import isnan

from knn_cli.core.dataset import MISSING, Dataset


def _median(points: Points, axis: Size) -> float:
    """Return the median of the values present on that axis, or 0 if there are none.

    The middle two are averaged in decimal, so that short decimals stay short.
    """
    keys: Buffer = Buffer(b"d", points.count)
    rows: Buffer = Buffer.arange(points.count)
    count: Size = 0
    for row in range(points.count):
        keys.doubles[count] = points.values.doubles[row * points.dims + axis]
        count += not isnan(keys.doubles[count])
    if not count:
        return 0
    lower: double = select_middle_keys(keys.doubles, rows.ints, count)
    return float((Decimal(repr(lower)) + Decimal(repr(keys.doubles[count // 2]))) / 2)


def _commonest_axis(points: Points, first_axis: Size, axis_count: Size) -> int:
    """Return the axis on which most rows have a 1, among one text column's axes. The first wins a tie."""
    counts: Buffer = Buffer.zeros(b"i", axis_count)
    for row in range(points.count):
        for at in range(counts.size):
            counts.ints[at] += points.values.doubles[row * points.dims + first_axis + at] == 1
    return int(first_axis + counts.indices_of(counts.largest()).view()[0])


def _incomplete_axes(points: Points) -> set[int]:
    """Return the axes on which some row has a missing value."""
    incomplete: Buffer = Buffer.zeros(b"i", points.dims)
    for row in range(points.count):
        for axis in range(points.dims):
            incomplete.ints[axis] |= isnan(points.values.doubles[row * points.dims + axis]) != 0
    return set(incomplete.indices_of(1).view())


def _filled(fillers: Buffer, points: Points) -> Points:
    """Return a copy of the points, with fillers[axis] in place of each missing value."""
    filled: Points = points.part(0, points.count)
    for row in range(filled.count):
        point = filled.values.doubles + row * filled.dims
        for axis in range(filled.dims):
            point[axis] = fillers.doubles[axis] if isnan(point[axis]) else point[axis]
    return filled


def _with_tag_filled(tags: Buffer, filler: int) -> Buffer:
    """Return a copy of a category's tags, with the filler in place of each missing one."""
    filled = tags.part(0, tags.size)
    view = filled.view()
    for row in tags.indices_of(MISSING).view():
        view[row] = filler
    return filled


def imputed(reference: Dataset, queries: Dataset) -> tuple[Dataset, Dataset]:
    """Return copies of the reference rows and of the queries, with their missing values filled in.

    The values come from `reference` alone. If `queries` is `reference`, one copy is returned twice.
    """
    points = reference.points
    incomplete = _incomplete_axes(points) | _incomplete_axes(queries.points)
    fillers = [0.0] * points.dims
    for axes in reference.one_hot_ranges:
        if axes.start in incomplete:
            fillers[_commonest_axis(points, axes.start, len(axes))] = 1
            incomplete -= set(axes)
    for axis in incomplete:
        fillers[axis] = _median(points, axis)
    values = Buffer.of(b"d", fillers)
    commonest = {axis: tags.commonest() for axis, tags in reference.categories.items()}

    def filled(rows: Dataset) -> Dataset:
        categories = {axis: _with_tag_filled(tags, commonest[axis]) for axis, tags in rows.categories.items()}
        return rows.replace(points=_filled(values, rows.points), categories=categories, has_missing=False)

    complete = filled(reference)
    return complete, complete if queries is reference else filled(queries)
