"""Fills in missing values: a number with the training rows' median, and text with their commonest."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal

from cython import Py_ssize_t as Size, double
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.knn_cli.core.sorting import middle_two
from cython.cimports.libc.math import isnan


def _median(points: Points, axis: Size) -> float:
    """Halfway is taken in decimal, so that short decimals stay short."""
    keys: Buffer = Buffer(b"d", points.count)
    rows: Buffer = Buffer.arange(points.count)
    count: Size = 0
    for row in range(points.count):
        keys.doubles[count] = points.values.doubles[row * points.dims + axis]
        count += not isnan(keys.doubles[count])
    if not count:
        return 0
    lower: double = middle_two(keys.doubles, rows.ints, count)
    return float((Decimal(repr(lower)) + Decimal(repr(keys.doubles[count // 2]))) / 2)


def _commonest(points: Points, first: Size, size: Size) -> int:
    """Of so many axes from that one on; the first of equals."""
    counts: Buffer = Buffer.zeros(b"i", size)
    for row in range(points.count):
        for at in range(counts.size):
            counts.ints[at] += points.values.doubles[row * points.dims + first + at] == 1
    return int(first + counts.indices_of(counts.largest()).view()[0])


def _gappy_axes(points: Points) -> set[int]:
    gappy: Buffer = Buffer.zeros(b"i", points.dims)
    for row in range(points.count):
        for axis in range(points.dims):
            gappy.ints[axis] |= isnan(points.values.doubles[row * points.dims + axis]) != 0
    return set(gappy.indices_of(1).view())


def _with(fillers: Buffer, points: Points) -> Points:
    filled: Points = points.part(0, points.count)
    for row in range(filled.count):
        point = filled.values.doubles + row * filled.dims
        for axis in range(filled.dims):
            point[axis] = fillers.doubles[axis] if isnan(point[axis]) else point[axis]
    return filled


def imputed(points: Points, queries: Points, one_hot_ranges: Sequence[range]) -> tuple[Points, Points]:
    """Copies of both, without gaps. Each of `one_hot_ranges` is the axes of one text column."""
    gappy = _gappy_axes(points) | _gappy_axes(queries)
    fillers = [0.0] * points.dims
    for axes in one_hot_ranges:
        if axes.start in gappy:
            fillers[_commonest(points, axes.start, len(axes))] = 1
            gappy -= set(axes)
    for axis in gappy:
        fillers[axis] = _median(points, axis)
    values = Buffer.of(b"d", fillers)
    filled = _with(values, points)
    return filled, filled if queries is points else _with(values, queries)
