"""Detects high powers of small differences that underflowed, which would make different distances tie."""

from __future__ import annotations

from cython import Py_ssize_t as Size, double
from cython.cimports.knn_cli.core.neighbours import Neighbours
from cython.cimports.knn_cli.core.points import Points

from knn_cli.core.errors import KnnError
from knn_cli.core.limits import SMALLEST_REDUCED


def refuse_underflow(found: Neighbours, points: Points, queries: Points) -> None:
    """Raise KnnError if a neighbour differs from its query, but is too near for float64 to rank it."""
    smallest: double = SMALLEST_REDUCED
    dims: Size = points.dims
    for query in range(found.size):
        for slot in range(found.starts.longs[query], found.starts.longs[query] + found.counts.ints[query]):
            if found.distances.doubles[slot] >= smallest:
                continue
            row = found.rows.ints[slot]
            for axis in range(points.measured_dims):
                if points.values.doubles[row * dims + axis] != queries.values.doubles[query * dims + axis]:
                    raise KnnError(
                        f"point {row + 1} is so near a query that with -p {found.metric.power} "
                        "their distance would underflow; use a smaller -p, or --metric chebyshev"
                    )
