"""Finds the cheapest hashing that reaches the recall asked for, on a sample of the queries."""

from math import sqrt
from typing import NamedTuple

from knn_cli.core.buffer import Buffer, listed
from knn_cli.core.neighbours import Neighbours
from knn_cli.core.points import Points
from knn_cli.search.brute.index import BruteIndex
from knn_cli.search.index import Workload
from knn_cli.search.lsh.hash_family import MOST_TABLES, HashFamily
from knn_cli.search.lsh.recall_estimate import RecallEstimator

HASH_COUNTS = (2, 4, 8, 12, 16)
TABLE_COST = 100  # of hashing one point into one table, in screened pairs
# Recall varies more from query to query when k is small, so more queries are tried then.
SAMPLE, SMALL_K_SAMPLE, SMALL_K = 256, 768, 8
SHARED_QUERIES = 128  # fewer do not fill a sweep
RECALL_ALLOWANCE = 0.005
WIDTH_LIMITS = 1e-6, 1e12  # of the unit of width, within which float32 hashes soundly


class Plan(NamedTuple):
    cost: float
    width: float
    hash_count: int
    tables: int
    probes: int
    recall: float


def cheapest_plan(work: Workload, exact: BruteIndex, family: HashFamily) -> Plan | None:
    sample = work.queries.sample(SAMPLE if work.k >= SMALL_K else SMALL_K_SAMPLE)
    truth = _true_neighbours(work, exact, sample)
    reaches = sorted(pairs[-1][0] for pairs in map(truth.of, range(truth.size)) if pairs and pairs[-1][0] > 0)
    reach = work.metric.length_of(reaches[len(reaches) // 2] if reaches else 0) * exact.screen.scale
    unit = min(max(reach, WIDTH_LIMITS[0]), WIDTH_LIMITS[1])
    estimator = RecallEstimator(
        exact.screen, family.directions, MOST_TABLES, sample, truth, work.queries.count
    )

    def sound_plans(width: float, hash_count: int) -> list[Plan]:
        """Those whose recall, less two standard errors, is within the allowance of the target."""
        hasher, size, target = family.hasher(width, hash_count), sample.count, work.options.recall
        plans = []
        sums = (column.view() for column in estimator.run(hasher))
        for at, (recalls, squares, cost) in enumerate(zip(*sums, strict=True)):
            tables, probes = at // hasher.probe_count + 1, at % hasher.probe_count + 1
            mean = recalls / size
            # A sample that happens to miss nothing does not prove that nothing is missed.
            error = sqrt((max(squares / size - mean * mean, 0) + 1 / size) / size)
            if mean >= target and mean - 2 * error >= target - RECALL_ALLOWANCE:
                total = cost / size * work.queries.count + TABLE_COST * tables * work.points.count
                plans.append(Plan(total, width, hash_count, tables, probes, mean))
        return plans

    choices = [(unit * width, count) for width in family.widths for count in HASH_COUNTS]
    return min((plan for plans in work.pool.map(sound_plans, choices) for plan in plans), default=None)


def _true_neighbours(work: Workload, exact: BruteIndex, sample: Points) -> Neighbours:
    truth = Neighbours(Buffer.repeat(work.k, sample.count), work.metric)

    def search(start: int, end: int) -> None:
        found = exact.search(sample.part(start, end), Buffer.repeat(work.k, end - start), work.limit)
        truth.replace(listed(range(start, end)), found)

    work.pool.over_range(search, sample.count, SHARED_QUERIES)
    return truth
