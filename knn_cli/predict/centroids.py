"""Each class's centre, for the nearest-centroid rule. Row c is that of class c, which must have a point."""

from __future__ import annotations

from cython import Py_ssize_t as Size, cast, nogil, pointer, sizeof
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.knn_cli.core.sorting import middle_two
from cython.cimports.knn_cli.predict.tie_sets import Sum, add_each, mean_of


def _class_starts(classes: Buffer, class_count: Size) -> Buffer:
    starts: Buffer = Buffer.zeros(b"i", class_count + 1)
    for row in range(classes.size):
        starts.ints[classes.ints[row] + 1] += 1
    for voted in range(class_count):
        starts.ints[voted + 1] += starts.ints[voted]
    return starts


def class_means(points: Points, classes: Buffer, class_count: Size) -> Points:
    dims = points.dims
    starts: Buffer = _class_starts(classes, class_count)
    means: Buffer = Buffer(b"d", class_count * dims)
    sum_bytes: Buffer = Buffer.zeros(b"B", means.size * sizeof(Sum))
    sums = cast(pointer[Sum], sum_bytes.chars)
    for row in range(points.count):
        add_each(sums + classes.ints[row] * dims, points.values.doubles + row * dims, dims)
    for at in range(means.size):
        means.doubles[at] = mean_of(sums + at, starts.ints[at // dims + 1] - starts.ints[at // dims])
    return Points(means, dims)


def class_medians(points: Points, classes: Buffer, class_count: Size) -> Points:
    """Axis by axis; of an even number of values, halfway between the middle two."""
    dims = points.dims
    starts: Buffer = _class_starts(classes, class_count)
    medians: Buffer = Buffer(b"d", class_count * dims)
    keys: Buffer = Buffer(b"d", points.count)
    rows: Buffer = Buffer(b"i", points.count)
    places: Buffer = starts.part(0, class_count)
    with nogil:
        for row in range(points.count):
            rows.ints[places.ints[classes.ints[row]]] = row
            places.ints[classes.ints[row]] += 1
        for voted in range(class_count):
            members, count = rows.ints + starts.ints[voted], starts.ints[voted + 1] - starts.ints[voted]
            for axis in range(dims):
                for at in range(count):
                    keys.doubles[at] = points.values.doubles[members[at] * dims + axis]
                lower = middle_two(keys.doubles, members, count)
                medians.doubles[voted * dims + axis] = (lower + keys.doubles[count // 2]) / 2
    return Points(medians, dims)
