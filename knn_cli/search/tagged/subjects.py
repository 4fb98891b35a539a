"""Counts each subject's rows, all of which a search may have to pass over."""

from __future__ import annotations

from cython import Py_ssize_t as Size, cast, cclass, declare, final
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.points import Points


@final
@cclass
class SubjectSizes:
    """How many of the tagged points each subject has. If they have no subjects, every size is 0."""

    typical = declare(Size, visibility="readonly")  # the size of a point's own subject, on average
    axis: Size
    sizes: Buffer

    def __init__(self, points: Points) -> None:
        assert points.tags is not None
        self.axis = points.tags.subject_axis
        subjects: Buffer = Buffer(b"i", points.count if self.axis >= 0 else 0)
        for row in range(subjects.size):
            subjects.ints[row] = cast(Size, points.values.doubles[row * points.dims + self.axis])
        self.sizes = Buffer.zeros(b"i", subjects.largest() + 1)
        total: Size = 0
        for row in range(subjects.size):
            self.sizes.ints[self.sizes.checked(subjects.ints[row])] += 1
        for row in range(subjects.size):
            total += self.sizes.ints[subjects.ints[row]]
        self.typical = total // max(subjects.size, 1)

    def added_to(self, k_per_query: Buffer, queries: Points) -> Buffer:
        """Return each query's k plus the size of its subject."""
        if self.axis < 0:
            return k_per_query
        sums: Buffer = k_per_query.part(0, queries.count)
        for query in range(queries.count):
            subject = cast(Size, queries.values.doubles[query * queries.dims + self.axis])
            if 0 <= subject < self.sizes.size:
                sums.ints[query] += self.sizes.ints[subject]
        return sums
