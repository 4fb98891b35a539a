"""The labels or targets of a tie set's rows, and a compensated sum. core/boundary_ties.py defines the terms.

Each duplicate group is summarised once, so reading a tie set takes time in its groups, not in its rows.
The sum, which other modules use too, stands here because Cython inlines only within one module.
"""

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
    """Add a term to the sum, keeping the rounding error exactly (Knuth's two-sum)."""
    rounded = total.rounded + term
    kept = rounded - total.rounded
    total.lost += (total.rounded - (rounded - kept)) + (term - kept)
    total.rounded = rounded


def add_each(totals: pointer[Sum], terms: p_double, count: Size) -> void:
    """Add terms[i] to totals[i], for each i below `count`."""
    for at in range(count):
        add(totals + at, terms[at])


def mean_of(total: pointer[Sum], count: Size) -> double:
    """Return the sum divided by `count`, at twice the precision, so that equal terms give that very term."""
    rounded: double = total.rounded + total.lost
    mean = rounded / count
    rest: double = fma(-mean, count, rounded) + ((total.rounded - rounded) + total.lost)
    return mean + rest / count


class ClassCounts:
    """A count for each class, which can be listed and cleared in time proportional to the classes in use.

    `counts` is indexed by class. The first `size` items of `present` are the classes that have been added
    to.
    """

    def __init__(self, class_count: Size) -> None:
        self.counts = Buffer.zeros(b"i", class_count)
        self.present = Buffer(b"i", class_count + 1)
        self.size = 0

    def add(self, class_index: int32, count: int32) -> void:
        """Add to the count of that class. One whose count has fallen back to 0 must not be added to again."""
        held = self.counts.ints + class_index
        if held[0] == 0:
            self.present.ints[self.size] = class_index
            self.size += 1
        held[0] += count

    def clear(self) -> void:
        """Set every count to 0."""
        for at in range(self.size):
            self.counts.ints[self.present.ints[at]] = 0
        self.size = 0


class GroupClasses:
    """How many rows of each class each duplicate group has.

    Group g has counts[i] rows of the class classes[i], for i from starts[g] up to starts[g + 1].
    """

    def __init__(self, groups: DuplicateGroups, row_classes: Buffer, class_count: Size) -> None:
        self.row_classes = row_classes
        self.starts = Buffer.zeros(b"i", groups.count + 1)
        self.classes = Buffer(b"i", groups.rows.size)
        self.counts = Buffer(b"i", groups.rows.size)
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

    def count_tie_set(self, ties: BoundaryTies, query: Size, out: ClassCounts) -> void:
        """Add the classes of the rows in a ready query's tie set to `out`.

        A class whose only row is the one that a self-search leaves out stays present, with a count of 0.
        """
        boundary = ties.boundaries + query
        groups, totals = ties.tied_groups.ints, out.counts.ints
        starts, classes, counts = self.starts.ints, self.classes.ints, self.counts.ints
        for position in range(boundary.start, boundary.end):
            for at in range(starts[groups[position]], starts[groups[position] + 1]):
                if totals[classes[at]]:
                    totals[classes[at]] += counts[at]
                else:
                    out.add(classes[at], counts[at])
        if boundary.left_out >= 0:
            out.add(self.row_classes.ints[boundary.left_out], -1)


class GroupTargets:
    """The targets of each duplicate group, sorted and summed.

    Group g's targets are ascending[starts[g] : starts[g + 1]], where `starts` is that of the groups.
    """

    def __init__(self, groups: DuplicateGroups, row_targets: Buffer) -> None:
        self.row_targets = row_targets
        self.ascending = row_targets.take(groups.rows)
        self.sum_bytes = Buffer.zeros(b"B", groups.count * sizeof(Sum))
        self.sums: pointer[Sum] = cast(pointer[Sum], self.sum_bytes.chars)
        rows: Buffer = Buffer.arange(groups.rows.size)  # the sort needs something to carry along
        with nogil:
            for group in range(groups.count):
                start, end = groups.starts.ints[group], groups.starts.ints[group + 1]
                sort_signed_pairs(self.ascending.doubles + start, rows.ints + start, end - start)
                for at in range(start, end):
                    add(self.sums + group, self.ascending.doubles[at])

    def tie_set_mean(self, ties: BoundaryTies, query: Size) -> double:
        """Return the mean target of the rows in a ready query's tie set, which must not be empty."""
        boundary = ties.boundaries + query
        total = declare(Sum)
        total.rounded = -self.row_targets.doubles[boundary.left_out] if boundary.left_out >= 0 else 0.0
        total.lost = 0.0
        for position in range(boundary.start, boundary.end):
            add(address(total), self.sums[ties.tied_groups.ints[position]].rounded)
            total.lost += self.sums[ties.tied_groups.ints[position]].lost
        return mean_of(address(total), boundary.tied_rows)
