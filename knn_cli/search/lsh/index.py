"""Approximate search by multi-probe locality-sensitive hashing."""

from knn_cli.core.buffer import Buffer
from knn_cli.core.neighbours import Neighbours
from knn_cli.core.points import Points
from knn_cli.search.brute.index import BruteIndex, build_screened
from knn_cli.search.brute.screen_choice import bytes_may_pay, float_screen
from knn_cli.search.brute.sweep import Sweep
from knn_cli.search.index import UNLIMITED, Index, Workload
from knn_cli.search.lsh.buckets import HashTables
from knn_cli.search.lsh.hash_family import HashFamily
from knn_cli.search.lsh.tuning import cheapest_plan


class LshIndex(Index):
    batches_per_thread = 1

    def __init__(self, name: str, exact: BruteIndex, tables: HashTables | None) -> None:
        self.name = name
        self.exact = exact
        self.tables = tables

    def search(self, queries: Points, k_per_query: Buffer, limit: float) -> Neighbours:
        if self.tables is None:
            return self.exact.search(queries, k_per_query, limit)
        sweep = Sweep(self.exact.screen, queries, Neighbours(k_per_query, self.exact.screen.metric))
        sweep.start_lists(limit, False)
        self.tables.probe(sweep)
        if limit == UNLIMITED:  # the buckets must not leave a query short
            sweep.compare_all(self.exact.all_rows, sweep.unfilled())
        return sweep.result()

    def radius_search(self, queries: Points, limits: Buffer, room: int) -> Neighbours:
        return self.exact.radius_search(queries, limits, room)


def build_lsh(work: Workload) -> LshIndex:
    exact, family = build_screened(work, float_screen(work)), HashFamily(work)
    plan = cheapest_plan(work, exact, family) if work.options.recall < 1 and work.queries.count else None
    if plan is None:
        name = "lsh (estimated recall 1.000: no hashing reaches the target, so every point is compared)"
        return LshIndex(name, build_screened(work) if bytes_may_pay(work) else exact, None)
    hasher = family.hasher(plan.width, plan.hash_count, plan.probes)
    tables = HashTables(exact.screen, hasher, family.directions, plan.tables)
    tables.build(work.pool)
    sizes = f"tables {plan.tables}, hashes {plan.hash_count}, probes {plan.probes}"
    return LshIndex(f"lsh (estimated recall {plan.recall:.3f}, {sizes})", exact, tables)
