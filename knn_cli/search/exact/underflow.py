"""Detects high powers of small differences that underflowed, which would make different distances tie."""

from __future__ import annotations

from cython import NULL, Py_ssize_t as Size, bint, double
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.neighbours import Neighbours
from cython.cimports.knn_cli.core.points import Points, PointSet

from knn_cli.core.errors import KnnError
from knn_cli.core.limits import SMALLEST_REDUCED


def refuse_underflow(found: Neighbours, k_per_query: Buffer, points: PointSet, queries: Points) -> None:
    """Raise KnnError if a neighbour differs from its query, but is too near for float64 to rank it.

    A spare neighbour matters only if it ties. The points are in float64, and a row of theirs that is not held
    is known to be no such neighbour.
    """
    smallest: double = SMALLEST_REDUCED
    dims: Size = points.dims
    for query in range(found.size):
        first, distances = found.starts.longs[query], found.distances.doubles
        for slot in range(first, first + found.counts.ints[query]):
            is_spare: bint = (
                slot - first >= k_per_query.ints[query] and distances[slot] != distances[slot - 1]
            )
            if distances[slot] >= smallest or is_spare:
                continue
            row = found.rows.ints[slot]
            point = points.point(row, NULL)
            for axis in range(0 if point == NULL else points.measured_dims):
                if point[axis] != queries.values.doubles[query * dims + axis]:
                    raise KnnError(
                        f"point {row + 1} is so near a query that with -p {found.metric.power} "
                        "their distance would underflow; use a smaller -p, or --metric chebyshev"
                    )
