"""The approximate index, which compares each query only with the points in the buckets that it probes."""

from knn_cli.core.buffer import Buffer
from knn_cli.core.neighbours import Neighbours
from knn_cli.core.points import Points
from knn_cli.search.brute.index import BruteIndex, build_screened
from knn_cli.search.brute.query_lists import NearestLists
from knn_cli.search.brute.screen_choice import cheaper_byte_screen, float_screen
from knn_cli.search.brute.sweep import Sweep
from knn_cli.search.index import UNLIMITED, Index, Workload
from knn_cli.search.lsh.buckets import HashTables
from knn_cli.search.lsh.hash_family import HashFamily
from knn_cli.search.lsh.tuning import cheapest_plan

UNHASHED_NAME = "lsh (estimated recall 1.000: no hashing reaches the target, so every point is compared)"


class LshIndex(Index):
    """An index that searches hash tables over the screen of `brute_force`. Without tables, it is exact."""

    batches_per_thread = 1  # the more queries a batch has, the more of them share each bucket

    def __init__(self, name: str, brute_force: BruteIndex, tables: HashTables | None) -> None:
        self.name = name
        self.brute_force = brute_force
        self.tables = tables

    def search(self, queries: Points, k_per_query: Buffer, limit: float) -> Neighbours:
        """Return the k nearest within `limit` of the points in each query's buckets, with true distances.

        If there is no limit, a query whose buckets hold fewer than k points is compared with every point.
        """
        if self.tables is None:
            return self.brute_force.search(queries, k_per_query, limit)
        screen = self.brute_force.screen
        lists = NearestLists(k_per_query, screen.metric, limit)
        sweep = Sweep(screen, queries, lists, rows_ascend=False)
        self.tables.probe(sweep)
        if limit == UNLIMITED:
            sweep.compare_all(self.brute_force.all_rows, lists.unfilled())
        return lists.to_neighbours()

    def radius_search(self, queries: Points, limits: Buffer, capacity: int) -> Neighbours:
        """Return all points within each query's own limit, exactly, as brute force does."""
        return self.brute_force.radius_search(queries, limits, capacity)


def build_lsh(work: Workload) -> LshIndex:
    """Build the cheapest hash tables that reach --recall, or if none do, an index that compares every point.

    The metric's norm must be L1 or L2.
    """
    if work.options.recall >= 1 or not work.queries.count:
        return LshIndex(UNHASHED_NAME, build_screened(work), None)
    brute_force = build_screened(work, float_screen(work))  # hashing reads the points in float32
    family = HashFamily(work)
    plan = cheapest_plan(work, brute_force, family)
    if plan is None:
        screen = cheaper_byte_screen(work)
        return LshIndex(UNHASHED_NAME, brute_force.with_screen(screen) if screen else brute_force, None)
    hasher = family.hasher(plan.width, plan.hash_count, plan.probes)
    tables = HashTables(brute_force.screen, hasher, family.directions, plan.tables, work.pool)
    sizes = f"tables {plan.tables}, hashes {plan.hash_count}, probes {plan.probes}"
    return LshIndex(f"lsh (estimated recall {plan.recall:.3f}, {sizes})", brute_force, tables)
