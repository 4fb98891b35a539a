"""Finds the cheapest hashing that reaches the recall asked for, on a sample of the queries."""

from math import sqrt
from typing import NamedTuple

from knn_cli.core.buffer import Buffer, as_buffer
from knn_cli.core.neighbours import Neighbours
from knn_cli.core.points import Points
from knn_cli.search.brute.index import BruteIndex
from knn_cli.search.index import Workload
from knn_cli.search.lsh.hash_family import MAX_TABLES, HashFamily
from knn_cli.search.lsh.recall_estimate import RecallEstimator

HASH_COUNTS = (2, 4, 8, 12, 16)  # the numbers of hashes in a table that are tried
TABLE_COST = 100  # of hashing one point into one table, in screened pairs
# Recall varies more from query to query when k is below SMALL_K, so more queries are sampled then.
SAMPLE, SMALL_K_SAMPLE, SMALL_K = 256, 768, 8
MIN_PARALLEL_QUERIES = 128  # fewer do not fill a sweep
RECALL_ALLOWANCE = 0.005  # by which a plan's recall, less two standard errors, may fall short of --recall
MIN_WIDTH_UNIT, MAX_WIDTH_UNIT = 1e-6, 1e12  # between these, float32 hashes soundly


class Plan(NamedTuple):
    """One way of hashing, with its estimated cost and recall. Plans compare by cost first."""

    cost: float  # of building the tables and searching for all the queries, in screened pairs
    width: float  # of a bucket, in the units of the screen's frame
    hash_count: int  # in each table
    tables: int
    probes: int  # in each table
    recall: float


def cheapest_plan(work: Workload, brute_force: BruteIndex, family: HashFamily) -> Plan | None:
    """Return the cheapest plan that reaches --recall with confidence, or None if no plan does.

    `brute_force` must be behind a float screen, and the workload must have a query.
    """
    sample = work.queries.sample(SAMPLE if work.k >= SMALL_K else SMALL_K_SAMPLE)
    truth = _true_neighbours(work, brute_force, sample)
    estimator = RecallEstimator(
        brute_force.screen, family.directions, MAX_TABLES, sample, truth, work.queries.count
    )

    def sufficient_plans(width: float, hash_count: int) -> list[Plan]:
        """Return a plan for each number of tables and of probes that reaches --recall."""
        hasher = family.hasher(width, hash_count)
        size, required = sample.count, work.options.recall
        plans = []
        sums = (column.view() for column in estimator.estimate(hasher))
        for at, (recalls, squares, cost) in enumerate(zip(*sums, strict=True)):
            tables, probes = at // hasher.probe_count + 1, at % hasher.probe_count + 1
            mean = recalls / size
            # 1 / size is added to the variance, as a sample that misses nothing does not prove a recall of 1.
            standard_error = sqrt((max(squares / size - mean * mean, 0) + 1 / size) / size)
            if mean >= required and mean - 2 * standard_error >= required - RECALL_ALLOWANCE:
                total = cost / size * work.queries.count + TABLE_COST * tables * work.points.count
                plans.append(Plan(total, width, hash_count, tables, probes, mean))
        return plans

    unit = _width_unit(truth, brute_force.screen.frame.scale)
    choices = [(unit * width, count) for width in family.widths for count in HASH_COUNTS]
    return min((plan for plans in work.pool.map(sufficient_plans, choices) for plan in plans), default=None)


def _width_unit(truth: Neighbours, scale: float) -> float:
    """Return the unit of bucket widths: the median length to a query's last neighbour, times `scale`.

    Queries with no neighbour at a positive distance do not count.
    """
    neighbour_lists = map(truth.of, range(truth.size))
    farthest = sorted(pairs[-1][0] for pairs in neighbour_lists if pairs and pairs[-1][0] > 0)
    median = farthest[len(farthest) // 2] if farthest else 0
    return min(max(truth.metric.length_of(median) * scale, MIN_WIDTH_UNIT), MAX_WIDTH_UNIT)


def _true_neighbours(work: Workload, brute_force: BruteIndex, sample: Points) -> Neighbours:
    """Return the exact neighbours of the sample queries, sharing the search among the threads."""
    truth = Neighbours(Buffer.repeat(work.k, sample.count), work.metric)

    def search(start: int, end: int) -> None:
        found = brute_force.search(sample.part(start, end), Buffer.repeat(work.k, end - start), work.limit)
        truth.overwrite_lists(as_buffer(range(start, end)), found)

    work.pool.over_range(search, sample.count, MIN_PARALLEL_QUERIES)
    return truth
