"""Notices where high powers of small gaps were lost, which would make different points tie."""

from __future__ import annotations

from cython import Py_ssize_t as Size, double
from cython.cimports.knn_cli.core.neighbours import Neighbours
from cython.cimports.knn_cli.core.points import Points

from knn_cli.core.errors import KnnError
from knn_cli.core.limits import SMALLEST_REDUCED


def refuse_underflow(found: Neighbours, points: Points, queries: Points) -> None:
    smallest: double = SMALLEST_REDUCED
    dims: Size = points.dims
    for query in range(found.size):
        for slot in range(found.starts.longs[query], found.starts.longs[query] + found.counts.ints[query]):
            row = found.rows.ints[slot]
            for axis in range(dims if found.distances.doubles[slot] < smallest else 0):
                if points.values.doubles[row * dims + axis] != queries.values.doubles[query * dims + axis]:
                    raise KnnError(
                        f"point {row + 1} is so near a query that with -p {found.metric.power} "
                        "their distance would underflow; use a smaller -p, or --metric chebyshev"
                    )
