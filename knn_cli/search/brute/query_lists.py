"""A TopK list for each query of a batch, for searches that fill all the lists at once."""

from __future__ import annotations

from cython import Py_ssize_t as Size, cast, cclass, double, nogil, pointer, sizeof
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.metrics.metric import Metric
from cython.cimports.knn_cli.core.neighbours import Neighbours
from cython.cimports.knn_cli.core.sorting import sorting_space
from cython.cimports.knn_cli.search.kernels.top_k import (
    TopK,
    capacity_for,
    finish,
    start,
    start_radius_search,
)

from knn_cli.search.kernels.top_k import radius_search_slots


class QueryLists:
    """The lists, and the Neighbours that they end up in. A subclass's constructor starts each list."""

    def __init__(self, found: Neighbours) -> None:
        self.found = found
        self.top_bytes = Buffer(b"B", found.size * sizeof(TopK))
        self.tops: pointer[TopK] = cast(pointer[TopK], self.top_bytes.chars)

    def to_neighbours(self) -> Neighbours:
        """Finish every list, and return what they hold."""
        with nogil:
            for query in range(self.found.size):
                finish(self.tops + query, self.found, query)
        return self.found


class NearestLists(QueryLists):
    """Lists that keep each query's k nearest points within `limit`."""

    def __init__(self, k_per_query: Buffer, metric: Metric, limit: double) -> None:
        QueryLists.__init__(self, Neighbours(k_per_query, metric))
        total_capacity: Size = 0
        for query in range(k_per_query.size):
            total_capacity += capacity_for(k_per_query.ints[query])
        self.distances = Buffer(b"d", total_capacity)
        self.rows = Buffer(b"i", total_capacity)
        self.space = Buffer(b"d", sorting_space(capacity_for(self.found.max_k)))
        offset = total_capacity
        for query in range(k_per_query.size):
            offset -= capacity_for(k_per_query.ints[query])
            top = self.tops + query
            top.distances = self.distances.doubles + offset
            top.rows = self.rows.ints + offset
            top.space = self.space.doubles
            start(top, k_per_query.ints[query], limit, eager=True)

    def unfilled(self) -> Buffer:
        """Return the queries that have fewer than k candidates so far."""
        return Buffer.of(
            b"i", [query for query in range(self.found.size) if self.tops[query].count < self.tops[query].k]
        )


@cclass
class RadiusLists(QueryLists):
    """Lists that keep all points within each query's own limit, and overflow at `capacity` of them."""

    def __init__(self, limits: Buffer, metric: Metric, capacity: Size) -> None:
        QueryLists.__init__(self, Neighbours(radius_search_slots(limits.size, capacity), metric))
        for query in range(limits.size):
            start_radius_search(self.tops + query, self.found, query, limits.doubles[query])
