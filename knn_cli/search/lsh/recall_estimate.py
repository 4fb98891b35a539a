"""Estimates the recall and the cost of a way of hashing, on sample queries with known neighbours."""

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

MAX_NEIGHBOURS_TRIED = declare(Size, 10)  # of each query
CENSUS_POINTS = 4096  # a sample that stands for all the points, to judge how full the buckets are
CENSUS_BITS = declare(int32, 16)  # the census counts its points by so many top bits of their keys
# Costs, in screened pairs: of fetching a bucket's point for one query alone, and of finding a bucket.
FETCH_COST = declare(double, 100)
PROBE_COST = declare(double, 100)


@cfunc
def _neighbours_to_try(truth: Neighbours, counts: Buffer) -> Buffer:
    """Return the rows of counts[query] true neighbours of each query in turn.

    They are spread evenly over the ranks, from a start that moves with the query.
    """
    rows = []
    for query in range(truth.size):
        found, tried = truth.counts.ints[query], counts.ints[query]
        for at in range(tried):
            rank = (at * cast(Size, found) + query % found) // tried
            rows.append(truth.rows.ints[truth.starts.longs[query] + rank])
    return Buffer.of(b"i", rows)


@final
@cclass
class RecallEstimator:
    """Projects a sample once, so that many Hashers can be tried on it without building their tables.

    `truth` holds the true neighbours of the sample `queries`, and `total_queries` is the size of the
    workload. `screen` must be a float screen, and `table_count` a multiple of TABLE_GROUP.
    """

    table_count: int32
    dims: Size
    directions: Buffer
    # Projections: of the sample queries, of the neighbours that are tried, and of the census.
    queries: Buffer
    neighbours: Buffer
    census: Buffer
    neighbour_counts: Buffer  # how many neighbours of each query are tried
    points_per_census_row: double
    queries_per_point: double  # in the whole workload

    def __init__(
        self,
        screen: Screen,
        directions: Buffer,
        table_count: int32,
        queries: Points,
        truth: Neighbours,
        total_queries: Size,
    ) -> None:
        self.table_count = table_count
        self.dims = screen.dims
        self.directions = directions
        self.neighbour_counts = truth.counts.capped(MAX_NEIGHBOURS_TRIED)
        neighbours = screen.points.take(_neighbours_to_try(truth, self.neighbour_counts))
        census = screen.points.sample(CENSUS_POINTS)
        self.queries = self._projections(screen, queries)
        self.neighbours = self._projections(screen, neighbours)
        self.census = self._projections(screen, census)
        self.points_per_census_row = screen.points.count / census.count
        self.queries_per_point = cast(double, total_queries) / screen.points.count

    def _projections(self, screen: Screen, points: Points) -> Buffer:
        """Return each point's projections onto the directions of all the tables, point by point."""
        query_bounds: Buffer = Buffer(b"B", points.count * sizeof(QueryBound))
        quantized: Buffer = screen.quantize_queries(points, cast(pointer[QueryBound], query_bounds.chars))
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

    def estimate(self, hasher: Hasher) -> tuple[Buffer, Buffer, Buffer]:
        """Return three sums over the sample queries: of recall, of squared recall, and of cost.

        Each is a buffer with an entry for every number of tables and of probes. The entry for t + 1 tables
        with p + 1 probes each is at t * hasher.probe_count + p. Costs are in screened pairs.
        """
        tables, probes = self.table_count, hasher.probe_count
        stride = tables * HASHES  # projections of one point
        recalls: Buffer = Buffer.zeros(b"d", tables * probes)
        squares: Buffer = Buffer.zeros(b"d", recalls.size)
        costs: Buffer = Buffer.zeros(b"d", recalls.size)
        bucket_sizes: Buffer = Buffer.zeros(b"i", tables << CENSUS_BITS)
        keys: Buffer = Buffer(b"i", probes)
        # For each of a query's neighbours, the earliest probe that finds it in any table so far.
        first_probes: Buffer = Buffer(b"i", MAX_NEIGHBOURS_TRIED)
        neighbours = self.neighbours.floats
        with nogil:
            for row in range(self.census.size // stride):
                for table in range(tables):
                    key = hasher.key(table, self.census.floats + row * stride + table * HASHES)
                    bucket_sizes.ints[(table << CENSUS_BITS) + (key >> 32 - CENSUS_BITS)] += 1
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
                        keys.ints,
                        probes,
                        bucket_sizes.ints + (table << CENSUS_BITS),
                        costs.doubles + table * probes,
                    )
                neighbours += count * stride
            for at in range(probes, costs.size):  # each table's cost comes on top of the earlier tables'
                costs.doubles[at] += costs.doubles[at - probes]
        return recalls, squares, costs

    @cfunc
    @nogil
    @exceptval(check=False)
    def add_recall(
        self, first_probes: p_int, count: int32, probes: int32, recalls: p_double, squares: p_double
    ) -> void:
        """Add one query's recall, and its square, to the sums for each number of probes.

        A query with no neighbours to find has a recall of 1.
        """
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
    def add_cost(self, keys: p_int, probes: int32, bucket_sizes: p_int, costs: p_double) -> void:
        """Add what one query costs in one table to the sums for each number of probes.

        Each probe has a fixed cost, and a cost for each of its bucket's points. Fetching a point is shared
        among the queries that probe the bucket, so it costs each of them more when they are few.
        """
        total = 0.0
        for probe in range(probes):
            points = bucket_sizes[cast(uint, keys[probe]) >> 32 - CENSUS_BITS] * self.points_per_census_row
            sharing = 1 + points * self.queries_per_point * (probe + 1) / 2
            total += points * (1 + FETCH_COST / sharing) + PROBE_COST
            costs[probe] += total
