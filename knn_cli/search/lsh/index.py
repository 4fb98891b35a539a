"""Approximate search by multi-probe locality-sensitive hashing, tuned on a sample of the queries."""

from functools import cache
from heapq import heappop, heappush
from math import pi, sqrt, tan
from random import Random
from typing import NamedTuple

from knn_cli.core.buffer import Buffer
from knn_cli.core.neighbours import Neighbours
from knn_cli.core.points import Points
from knn_cli.search.brute.index import BruteIndex
from knn_cli.search.brute.sweep import Sweep
from knn_cli.search.index import UNLIMITED, Index, Workload
from knn_cli.search.lsh.buckets import Tables
from knn_cli.search.lsh.hashing import MOST_HASHES, Hasher
from knn_cli.search.lsh.recall_estimate import Trial

MOST_TABLES = 12
MOST_PROBES = 16  # in each table
HASH_COUNTS = (2, 4, 8, 12, 16)
WIDTHS = {"euclidean": (1.5, 3, 5, 8, 14, 40), "manhattan": (3, 6, 12, 24, 50, 200)}  # in neighbour distances
TABLE_COST = 100  # of hashing one point into one table, in screened pairs


class Plan(NamedTuple):
    cost: float
    width: float
    hash_count: int
    tables: int
    probes: int
    recall: float


@cache
def probe_sequence(hash_count: int) -> list[int]:
    """Sets of boundaries to cross, likeliest first, by their expected squared distances (Lv, section 4.5)."""
    nearness = [(rank + 1) / (2 * hash_count + 2) for rank in range(hash_count)]
    waiting, seen, sequence = [(0.0, 0)], {0}, list[int]()
    while waiting and len(sequence) < MOST_PROBES:
        score, boundaries = heappop(waiting)
        sequence.append(boundaries)
        for rank, near in enumerate(nearness):
            for side, gap in enumerate((near, 1 - near)):
                larger = boundaries | 1 << 2 * rank + side
                if not boundaries >> 2 * rank & 3 and larger not in seen:
                    seen.add(larger)
                    heappush(waiting, (score + gap * gap, larger))
    return sequence


class Family:
    """The random draws. Directions are rounded, so that the C library's last bit cannot matter."""

    def __init__(self, work: Workload) -> None:
        random, lanes = Random(work.settings.seed), MOST_TABLES * MOST_HASHES

        def draw() -> float:
            """Gaussian for the Euclidean metric, Cauchy for the Manhattan one."""
            return random.gauss(0, 1) if work.settings.squared else tan(pi * (random.random() - 0.5) * 0.9999)

        self.directions = Buffer.of(
            b"f", [round(draw() * 256) / 256 for _ in range(lanes * work.points.dims)]
        )
        self.offsets = Buffer.of(b"f", [random.random() for _ in range(lanes)])
        self.multipliers = Buffer.of(b"i", [int(random.random() * 2**32) - 2**31 | 1 for _ in range(lanes)])

    def hasher(self, width: float, hash_count: int, probes: int = MOST_PROBES) -> Hasher:
        return Hasher(width, hash_count, self.offsets, self.multipliers, probe_sequence(hash_count)[:probes])


class LshIndex(Index):
    batches_per_thread = 1

    def __init__(self, work: Workload) -> None:
        self.work = work
        self.exact = BruteIndex(work)
        self.family = Family(work)
        self.tables = None
        self.name = "lsh (estimated recall 1.000: no hashing reaches the target, so every point is compared)"
        if work.settings.recall < 1 and work.queries.count and (plan := self._tune()):
            hasher = self.family.hasher(plan.width, plan.hash_count, plan.probes)
            self.tables = Tables(self.exact.screen, hasher, self.family.directions, plan.tables, work.pool)
            sizes = f"tables {plan.tables}, hashes {plan.hash_count}, probes {plan.probes}"
            self.name = f"lsh (estimated recall {plan.recall:.3f}, {sizes})"

    def search(self, queries: Points, wanted: Buffer, limit: float) -> Neighbours:
        if self.tables is None:
            return self.exact.search(queries, wanted, limit)
        sweep = Sweep(self.exact.screen, queries, wanted, limit, True)
        self.tables.probe(sweep)
        if limit == UNLIMITED:  # the buckets must not leave a query short
            sweep.compare_all(self.exact.all_rows, sweep.unfilled())
        return sweep.result()

    def _tune(self) -> Plan | None:
        work, screen = self.work, self.exact.screen
        # Recall varies more from query to query when k is small.
        sample = work.queries.sample(256 if work.k >= 8 else 768)
        truth = self._true_neighbours(sample)
        reaches = sorted(
            pairs[-1][0] for pairs in map(truth.of, range(truth.size)) if pairs and pairs[-1][0] > 0
        )
        reach = reaches[len(reaches) // 2] if reaches else 0
        unit = min(max((sqrt(reach) if truth.squared else reach) * screen.scale, 1e-6), 1e12)
        trial = Trial(screen, self.family.directions, MOST_TABLES, sample, truth, work.queries.count)
        choices = [
            (trial, sample.count, unit * width, count)
            for width in WIDTHS[work.settings.metric]
            for count in HASH_COUNTS
        ]
        return min((plan for plans in work.pool.map(self._plans, choices) for plan in plans), default=None)

    def _true_neighbours(self, sample: Points) -> Neighbours:
        def search(start: int, end: int) -> Neighbours:
            return self.exact.search(
                sample.part(start, end), Buffer.repeat(self.work.k, end - start), self.work.limit
            )

        parts = self.work.pool.over_range(search, sample.count, 128)
        truth = Neighbours(Buffer.repeat(self.work.k, sample.count), self.work.settings.squared)
        for query, pairs in enumerate(part.of(at) for part in parts for at in range(part.size)):
            truth.replace(query, pairs)
        return truth

    def _plans(self, trial: Trial, size: int, width: float, hash_count: int) -> list[Plan]:
        """Those whose recall, less two standard errors, is within 0.005 of the target."""
        hasher, work = self.family.hasher(width, hash_count), self.work
        plans = []
        for at, (recalls, squares, cost) in enumerate(
            zip(*(sums.view() for sums in trial.run(hasher)), strict=True)
        ):
            tables, probes = at // hasher.probe_count + 1, at % hasher.probe_count + 1
            mean = recalls / size
            # A sample that happens to miss nothing does not prove that nothing is missed.
            error = sqrt((max(squares / size - mean * mean, 0) + 1 / size) / size)
            if mean >= work.settings.recall and mean - 2 * error >= work.settings.recall - 0.005:
                total = cost / size * work.queries.count + TABLE_COST * tables * work.points.count
                plans.append(Plan(total, width, hash_count, tables, probes, mean))
        return plans
