"""A TopK list for each query of a batch, for searches that fill all the lists at once."""

from __future__ import annotations

from cython import Py_ssize_t as Size, cast, cclass, declare, double, nogil, pointer, sizeof
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.metrics.metric import Metric
from cython.cimports.knn_cli.core.neighbours import Neighbours
from cython.cimports.knn_cli.core.sorting import sorting_space
from cython.cimports.knn_cli.search.kernels.top_k import (
    TopK,
    capacity_for,
    finish,
    set_k,
    start,
    start_radius_search,
)
from cython.cimports.libc.limits import INT_MAX
from cython.cimports.libc.math import sqrt

from knn_cli.search.kernels.top_k import radius_search_slots

# A guess allows for so many standard deviations, and so many points more. About one in 10000 is then too low.
GUESS_DEVIATIONS = declare(double, 3.5)
GUESS_SPARE = declare(double, 3.5)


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
    """Lists that keep each query's k nearest points within `limit`, which a buffer gives for each query."""

    def __init__(self, k_per_query: Buffer, metric: Metric, limit: float | Buffer) -> None:
        QueryLists.__init__(self, Neighbours(k_per_query, metric))
        self.k_per_query = k_per_query
        self.limits = limit if isinstance(limit, Buffer) else Buffer.repeat_double(limit, k_per_query.size)
        if self.limits.size != k_per_query.size:
            raise ValueError(f"{self.limits.size} limits for {k_per_query.size} queries")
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
            start(top, k_per_query.ints[query], self.limits.doubles[query], eager=True)

    def expect_share(self, share: double) -> None:
        """Keep in each list only as many points as a random `share` of all may have among the k nearest.

        The last of those is then a *guess*: no later candidate may come after it. `share` must not fall from
        one call to the next, and must end as 1.
        """
        with nogil:
            for query in range(self.found.size):
                k = self.k_per_query.ints[query]
                mean = k * share
                kept = cast(Size, mean + GUESS_DEVIATIONS * sqrt(mean * (1 - share)) + GUESS_SPARE)
                set_k(self.tops + query, min(kept, k))

    def restart_wrong_guesses(self) -> Buffer:
        """Empty the lists that a guess has left short, and return their queries.

        Any other list is right: it holds every point up to its guess, and those are at least k.
        """
        restarted = []
        for query in range(self.found.size):
            top = self.tops + query
            if top.count < top.k and top.kth_row != INT_MAX:
                start(top, top.k, self.limits.doubles[query], eager=True)
                restarted.append(query)
        return Buffer.of(b"i", restarted)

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
