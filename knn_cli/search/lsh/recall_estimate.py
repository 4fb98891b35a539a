"""Tries out a hash family on sample queries whose true neighbours are known."""

from __future__ import annotations

from cython import (
    Py_ssize_t as Size,
    cast,
    cclass,
    cfunc,
    declare,
    double,
    exceptval,
    final,
    int as int32,
    nogil,
    p_double,
    p_int,
    pointer,
    sizeof,
    uint,
    void,
)
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.neighbours import Neighbours
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.knn_cli.search.brute.screen import QueryBound, Screen
from cython.cimports.knn_cli.search.lsh.hashing import GROUP_LANES, HASHES, TABLE_GROUP, Hasher, project

MOST_NEIGHBOURS_TRIED = declare(Size, 10)
CENSUS_POINTS = 4096  # stand for all, in judging how full the buckets are
CENSUS_BITS = declare(int32, 16)
# In screened pairs: fetching a bucket's point for one query alone, and finding a bucket.
FETCH_COST = declare(double, 100)
PROBE_COST = declare(double, 100)


@final
@cclass
class RecallEstimator:
    """Holds the projections of the queries, of some of their neighbours, and of a census of all points."""

    table_count: int32
    dims: Size
    directions: Buffer
    queries: Buffer
    neighbours: Buffer
    census: Buffer
    neighbour_counts: Buffer
    points_per_census_row: double
    queries_per_point: double

    def __init__(
        self,
        screen: Screen,
        directions: Buffer,
        table_count: int32,
        queries: Points,
        truth: Neighbours,
        all_queries: Size,
    ) -> None:
        self.table_count, self.dims, self.directions = table_count, screen.dims, directions
        self.neighbour_counts = truth.counts.capped(MOST_NEIGHBOURS_TRIED)
        rows = []
        for query in range(truth.size):
            found, tried = truth.counts.ints[query], self.neighbour_counts.ints[query]
            for at in range(tried):  # evenly over the ranks, from a start that moves with the query
                rows.append(
                    truth.rows.ints[
                        truth.starts.longs[query] + (at * cast(Size, found) + query % found) // tried
                    ]
                )
        census = screen.points.sample(CENSUS_POINTS)
        self.queries = self._projections(screen, queries)
        self.neighbours = self._projections(screen, screen.points.take(Buffer.of(b"i", rows)))
        self.census = self._projections(screen, census)
        self.points_per_census_row = screen.points.count / census.count
        self.queries_per_point = cast(double, all_queries) / screen.points.count

    def _projections(self, screen: Screen, points: Points) -> Buffer:
        query_bounds: Buffer = Buffer(b"B", points.count * sizeof(QueryBound))
        quantized: Buffer = screen.prepare(points, cast(pointer[QueryBound], query_bounds.chars))
        groups = self.table_count // TABLE_GROUP
        out: Buffer = Buffer(b"f", points.count * groups * GROUP_LANES)
        for row in range(points.count):
            for group in range(groups):
                directions = self.directions.floats + group * GROUP_LANES * self.dims
                project(
                    quantized.floats + row * self.dims,
                    self.dims,
                    directions,
                    out.floats + (row * groups + group) * GROUP_LANES,
                )
        return out

    def run(self, hasher: Hasher) -> tuple[Buffer, Buffer, Buffer]:
        """For t + 1 tables of p + 1 probes, at t * probes + p, three sums over the queries: of recall,
        of squared recall, and of the cost in screened pairs."""
        tables, probes, stride = self.table_count, hasher.probe_count, self.table_count * HASHES
        recalls: Buffer = Buffer.zeros(b"d", tables * probes)
        squares: Buffer = Buffer.zeros(b"d", recalls.size)
        costs: Buffer = Buffer.zeros(b"d", recalls.size)
        sizes: Buffer = Buffer.zeros(b"i", tables << CENSUS_BITS)
        keys: Buffer = Buffer(b"i", probes)
        first_probes: Buffer = Buffer(
            b"i", MOST_NEIGHBOURS_TRIED
        )  # that finds each neighbour, in any table so far
        neighbours = self.neighbours.floats
        with nogil:
            for row in range(self.census.size // stride):
                for table in range(tables):
                    key = hasher.key(table, self.census.floats + row * stride + table * HASHES)
                    sizes.ints[(table << CENSUS_BITS) + (key >> 32 - CENSUS_BITS)] += 1
            for query in range(self.neighbour_counts.size):
                count = self.neighbour_counts.ints[query]
                for at in range(count):
                    first_probes.ints[at] = probes
                for table in range(tables):
                    hasher.probe_keys(
                        table,
                        self.queries.floats + query * stride + table * HASHES,
                        cast(pointer[uint], keys.ints),
                    )
                    for at in range(count):
                        key = hasher.key(table, neighbours + at * stride + table * HASHES)
                        first: int32 = first_probes.ints[at]
                        for probe in range(probes):
                            first = min(first, probe if cast(uint, keys.ints[probe]) == key else probes)
                        first_probes.ints[at] = first
                    self.add_recall(
                        first_probes.ints,
                        count,
                        probes,
                        recalls.doubles + table * probes,
                        squares.doubles + table * probes,
                    )
                    self.add_cost(
                        keys.ints, probes, sizes.ints + (table << CENSUS_BITS), costs.doubles + table * probes
                    )
                neighbours += count * stride
            for at in range(probes, costs.size):
                costs.doubles[at] += costs.doubles[at - probes]
        return recalls, squares, costs

    @cfunc
    @nogil
    @exceptval(check=False)
    def add_recall(
        self, first_probes: p_int, count: int32, probes: int32, recalls: p_double, squares: p_double
    ) -> void:
        for probe in range(probes):
            found: int32 = 0
            for at in range(count):
                found += first_probes[at] <= probe
            recall: double = cast(double, found) / count if count else 1.0
            recalls[probe] += recall
            squares[probe] += recall * recall

    @cfunc
    @nogil
    @exceptval(check=False)
    def add_cost(self, keys: p_int, probes: int32, sizes: p_int, costs: p_double) -> void:
        """A bucket's points cost more for each query when few queries share them; a probe costs too."""
        total = 0.0
        for probe in range(probes):
            points = sizes[cast(uint, keys[probe]) >> 32 - CENSUS_BITS] * self.points_per_census_row
            sharing = 1 + points * self.queries_per_point * (probe + 1) / 2
            total += points * (1 + FETCH_COST / sharing) + PROBE_COST
            costs[probe] += total
