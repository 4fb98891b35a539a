"""Brute force at its plainest: every query is measured against every point, with no screen in between.

It needs nothing of a metric but the distance between two points, so it serves them all.
"""

from __future__ import annotations

from cython import (
    Py_ssize_t as Size,
    address,
    cast,
    cfunc,
    declare,
    exceptval,
    gil,
    int as int32,
    nogil,
    p_double,
    pointer,
    uint,
)
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.metrics.metric import DOT, Metric
from cython.cimports.knn_cli.core.neighbours import Neighbours
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.knn_cli.core.sorting import sorting_space
from cython.cimports.knn_cli.search.kernels.distances import BLOCK, distances_from
from cython.cimports.knn_cli.search.kernels.top_k import (
    TopK,
    capacity_for,
    finish,
    push,
    start,
    start_radius_search,
)
from cython.cimports.libc.math import INFINITY

from knn_cli.core.errors import KnnError
from knn_cli.search.index import Index
from knn_cli.search.kernels.top_k import radius_search_slots


@cfunc
@nogil
@exceptval(-1, check=False)
def _push_every_point(top: pointer[TopK], query: p_double, points: Points, metric: Metric) -> int32:
    """Measure the query against all the points, a block at a time, and push those that are near enough."""
    rows, distances = declare("int[BLOCK]"), declare("double[BLOCK]")
    for block in range((points.count + BLOCK - 1) // BLOCK):
        width: Size = min(points.count - block * BLOCK, BLOCK)
        for lane in range(width):
            rows[lane] = block * BLOCK + lane
        distances_from(metric, query, points.values.doubles, rows, width, points.dims, distances)
        near_enough: uint = 0
        for lane in range(width):
            if not (0 <= distances[lane] < INFINITY or metric.norm == DOT):
                with gil:
                    raise KnnError("the metric gave a distance that is negative, infinite or not a number")
            near_enough |= cast(uint, distances[lane] <= top.kth_distance) << lane
        push(top, distances, rows, near_enough)
    return 0


class PlainScan(Index):
    """The index that builds nothing. A search costs one distance for each pair of a query and a point."""

    name = "brute"

    def __init__(self, points: Points, metric: Metric) -> None:
        self.points = points
        self.metric = metric

    def search(self, queries: Points, k_per_query: Buffer, limit: float) -> Neighbours:
        """Return each query's k smallest (distance, row) pairs, in order, leaving out any beyond `limit`."""
        points: Points = self.points
        found: Neighbours = Neighbours(k_per_query, self.metric)
        distances: Buffer = Buffer(b"d", capacity_for(found.max_k))
        rows: Buffer = Buffer(b"i", distances.size)
        space: Buffer = Buffer(b"d", sorting_space(distances.size))
        top = declare(TopK)
        top.distances, top.rows, top.space = distances.doubles, rows.ints, space.doubles
        with nogil:
            for query in range(queries.count):
                start(address(top), k_per_query.ints[query], limit, eager=False)
                _push_every_point(
                    address(top), queries.values.doubles + query * points.dims, points, found.metric
                )
                finish(address(top), found, query)
        return found

    def radius_search(self, queries: Points, limits: Buffer, capacity: int) -> Neighbours:
        """Return all points within each query's own limit, or a count of -1 for `capacity` or more."""
        points: Points = self.points
        found: Neighbours = Neighbours(radius_search_slots(queries.count, capacity), self.metric)
        top = declare(TopK)
        with nogil:
            for query in range(queries.count):
                start_radius_search(address(top), found, query, limits.doubles[query])
                _push_every_point(
                    address(top), queries.values.doubles + query * points.dims, points, found.metric
                )
                finish(address(top), found, query)
        return found
