"""The outcomes in a band of tied rows. Each group of copies is summed up once, whatever its size."""

from __future__ import annotations

from cython import (
    Py_ssize_t as Size,
    address,
    cast,
    declare,
    double,
    int as int32,
    nogil,
    p_double,
    pointer,
    sizeof,
    void,
)
from cython.cimports.knn_cli.core.boundary_ties import BoundaryTies, DuplicateGroups
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.sorting import sort_signed_pairs
from cython.cimports.knn_cli.predict.tie_sets import Sum
from cython.cimports.libc.math import fma


def add(total: pointer[Sum], term: double) -> void:
    """Knuth's two-sum."""
    rounded = total.rounded + term
    kept = rounded - total.rounded
    total.lost += (total.rounded - (rounded - kept)) + (term - kept)
    total.rounded = rounded


def add_each(totals: pointer[Sum], terms: p_double, count: Size) -> void:
    for at in range(count):
        add(totals + at, terms[at])


def mean_of(total: pointer[Sum], count: Size) -> double:
    """Divides at twice the precision too, so that equal terms give that very term."""
    rounded: double = total.rounded + total.lost
    mean = rounded / count
    rest: double = fma(-mean, count, rounded) + ((total.rounded - rounded) + total.lost)
    return mean + rest / count


class ClassCounts:
    """The first `size` of `present` are the classes that have been added to."""

    def __init__(self, class_count: Size) -> None:
        self.counts = Buffer.zeros(b"i", class_count)
        self.present = Buffer(b"i", class_count + 1)
        self.size = 0

    def add(self, voted: int32, count: int32) -> void:
        held = self.counts.ints + voted
        if held[0] == 0:
            self.present.ints[self.size] = voted
            self.size += 1
        held[0] += count

    def clear(self) -> void:
        for at in range(self.size):
            self.counts.ints[self.present.ints[at]] = 0
        self.size = 0


class GroupClasses:
    """Group g has counts[i] rows of classes[i], for i from starts[g] to starts[g + 1]."""

    def __init__(self, groups: DuplicateGroups, row_classes: Buffer, class_count: Size) -> None:
        self.row_classes = row_classes
        self.starts = Buffer.zeros(b"i", groups.count + 1)
        self.classes = Buffer(b"i", row_classes.size)
        self.counts = Buffer(b"i", row_classes.size)
        tally = ClassCounts(class_count)
        for group in range(groups.count):
            for at in range(groups.starts.ints[group], groups.starts.ints[group + 1]):
                tally.add(row_classes.ints[groups.rows.ints[at]], 1)
            start = self.starts.ints[group]
            for at in range(tally.size):
                self.classes.ints[start + at] = tally.present.ints[at]
                self.counts.ints[start + at] = tally.counts.ints[tally.present.ints[at]]
            self.starts.ints[group + 1] = start + tally.size
            tally.clear()

    def count_band(self, cuts: BoundaryTies, query: Size, out: ClassCounts) -> void:
        """A class that has only the row left out stays present, with a count of 0."""
        cut = cuts.cuts + query
        band, starts, classes, counts = cuts.band.ints, self.starts.ints, self.classes.ints, self.counts.ints
        totals = out.counts.ints
        for member in range(cut.start, cut.end):
            for at in range(starts[band[member]], starts[band[member] + 1]):
                if totals[classes[at]]:
                    totals[classes[at]] += counts[at]
                else:
                    out.add(classes[at], counts[at])
        if cut.left_out >= 0:
            out.add(self.row_classes.ints[cut.left_out], -1)


class GroupTargets:
    """`ascending` has each group's targets in order, where `DuplicateGroups.rows` has its rows."""

    def __init__(self, groups: DuplicateGroups, row_targets: Buffer) -> None:
        self.row_targets = row_targets
        self.ascending = row_targets.take(groups.rows)
        self.sum_bytes = Buffer.zeros(b"B", groups.count * sizeof(Sum))
        self.sums: pointer[Sum] = cast(pointer[Sum], self.sum_bytes.chars)
        rows: Buffer = Buffer.arange(row_targets.size)
        with nogil:
            for group in range(groups.count):
                start, end = groups.starts.ints[group], groups.starts.ints[group + 1]
                sort_signed_pairs(self.ascending.doubles + start, rows.ints + start, end - start)
                for at in range(start, end):
                    add(self.sums + group, self.ascending.doubles[at])

    def band_mean(self, cuts: BoundaryTies, query: Size) -> double:
        cut = cuts.cuts + query
        total = declare(Sum)
        total.rounded, total.lost = -self.row_targets.doubles[cut.left_out] if cut.left_out >= 0 else 0.0, 0.0
        for member in range(cut.start, cut.end):
            add(address(total), self.sums[cuts.band.ints[member]].rounded)
            total.lost += self.sums[cuts.band.ints[member]].lost
        return mean_of(address(total), cut.rows)
