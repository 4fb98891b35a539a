"""The search for one problem's neighbours: an index, with what makes its ranking exact."""

from __future__ import annotations

from knn_cli.core.buffer import Buffer
from knn_cli.core.metrics.metric import LP
from knn_cli.core.pool import once
from knn_cli.search.batches import plan_batches
from knn_cli.search.index import UNLIMITED, Workload
from knn_cli.search.planner import build_index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from knn_cli.core.boundary_ties import DuplicateGroups
    from knn_cli.core.neighbours import Neighbours
    from knn_cli.core.points import Points
    from knn_cli.core.pool import Pool
    from knn_cli.search.exact.arithmetic import Arithmetic
    from knn_cli.search.exact.tie_set_search import TieSetSearch
    from knn_cli.search.index import Index
    from knn_cli.search.options import IndexOptions

# Under a radius, a k above this may be far more than a query finds, so the neighbours are counted first:
# by a search for FIRST_COUNT of them, and then for COUNT_GROWTH times more in each round.
COUNT_FIRST_ABOVE, FIRST_COUNT, COUNT_GROWTH = 256, 32, 8


class Searcher:
    """Finds the neighbours of a workload's queries, a batch at a time, from any thread.

    `k` is the number of neighbours asked for, and `capacity` the number that memory is set aside for, which
    is smaller if a radius is known to leave fewer. Each is one number, or a buffer with one for each query.
    """

    def __init__(
        self, work: Workload, index: Index, limit: float, k: int | Buffer, capacity: int | Buffer
    ) -> None:
        self.work = work
        self.index = index  # which names the search, and says how large its batches are
        self.limit = limit  # unlike work.limit, it may be an integer that float64 would round
        self.k = k
        self.capacity = capacity

    def k_per_query(self, queries: Buffer | range) -> Buffer:
        """Return how many neighbours each of those queries asks for."""
        return _for_each(self.k, queries)

    def with_at_least(self, counts: Buffer) -> Searcher:
        """Return a searcher of the same index that finds at least so many neighbours for each query."""
        from copy import copy

        every_query = range(counts.size)
        searcher = copy(self)
        searcher.k = _for_each(self.k, every_query).raised_to(counts)
        searcher.capacity = _for_each(self.capacity, every_query).raised_to(counts)
        return searcher

    def search(self, queries: Buffer | range, spare: int = 0, limit: float | None = None) -> Neighbours:
        """Return those queries' neighbours, with up to `spare` more each, and within `limit` if given."""
        capacity = _for_each(self.capacity, queries)
        if spare:
            capacity = capacity.capped(self.work.points.count, spare)
        found = self._nearest(queries, capacity, self.limit if limit is None else limit)
        if self.work.metric.norm == LP and not self.work.is_integer:
            from knn_cli.search.exact.underflow import refuse_underflow

            refuse_underflow(
                found, self.k_per_query(queries), self.work.points, self.work.queries.take(queries)
            )
        return found

    def _nearest(self, queries: Buffer | range, capacity: Buffer, limit: float) -> Neighbours:
        """Return at most `capacity` neighbours within the limit for each of those queries."""
        raise NotImplementedError

    def tie_candidates(
        self, queries: Buffer, limits: Buffer
    ) -> Iterator[tuple[Buffer, Neighbours, DuplicateGroups]]:
        """Yield steps as `TieSetSearch.within` does for those queries, each with the groups that it lists."""
        raise NotImplementedError

    def batches(self, values_per_neighbour: int = 1) -> list[range]:
        """Return ranges that cover the queries, sized for a caller that holds so many values a neighbour."""
        return plan_batches(
            self.work, self.index, self.work.queries.count, self.capacity, values_per_neighbour
        )


class IndexSearcher(Searcher):
    """A searcher that asks its index. `tie_sets` makes that search on its first call, as few problems tie."""

    def __init__(
        self,
        work: Workload,
        index: Index,
        limit: float,
        k: int | Buffer,
        capacity: int | Buffer,
        tie_sets: Callable[[], TieSetSearch],
    ) -> None:
        super().__init__(work, index, limit, k, capacity)
        self.tie_sets = tie_sets

    def _nearest(self, queries: Buffer | range, capacity: Buffer, limit: float) -> Neighbours:
        return self.index.search(self.work.queries.take(queries), capacity, limit)

    def tie_candidates(
        self, queries: Buffer, limits: Buffer
    ) -> Iterator[tuple[Buffer, Neighbours, DuplicateGroups]]:
        """Yield the steps of a search for tie sets, all of which list the same groups."""
        tie_sets = self.tie_sets()
        for positions, candidates in tie_sets.within(self.work.queries.take(queries), limits):
            yield positions, candidates, tie_sets.groups()


def build_searcher(
    points: Points,
    queries: Points,
    k: int | Buffer,
    arithmetic: Arithmetic,
    options: IndexOptions,
    pool: Pool,
) -> Searcher:
    """Index the points, which like the queries are in the arithmetic's units. No k may exceed their count."""
    max_k = k if isinstance(k, int) else k.largest() or 1
    typical_k = k if isinstance(k, int) else k.total(0, k.size) // (k.size or 1) or 1
    count_first = arithmetic.limit != UNLIMITED and typical_k > COUNT_FIRST_ABOVE
    work = Workload(
        points,
        queries,
        FIRST_COUNT if count_first else typical_k,
        arithmetic.metric,
        options,
        pool,
        max_k=max_k,
        limit=float(arithmetic.limit),
        is_integer=arithmetic.is_integer,
    )
    float_index = build_index(options.index, work)
    tie_sets = once(lambda: _tie_set_search(float_index, work))
    index = _made_exact(float_index, tie_sets, work, arithmetic)
    capacity = _count_within_limit(work, index, k, arithmetic.limit) if count_first else k
    return IndexSearcher(work, index, arithmetic.limit, k, capacity, tie_sets)


def _tie_set_search(index: Index, work: Workload) -> TieSetSearch:
    from knn_cli.search.exact.tie_set_search import TieSetSearch

    return TieSetSearch(index, work)


def _made_exact(
    index: Index, tie_sets: Callable[[], TieSetSearch], work: Workload, arithmetic: Arithmetic
) -> Index:
    """Wrap the index in one that ranks again, where float64 alone would get the order wrong."""
    if arithmetic.outgrows_float64:
        from knn_cli.search.exact.large_integers import LargeIntegerIndex

        return LargeIntegerIndex(index, tie_sets(), work)
    if work.metric.tie_tolerance(work.points.dims) and work.options.index_kind.is_exact:
        from knn_cli.search.exact.near_tie_index import NearTieIndex

        return NearTieIndex(index, tie_sets(), work)
    return index


def _count_within_limit(work: Workload, index: Index, k: int | Buffer, limit: float) -> Buffer:
    """Return for each query its k, or one more than the points within the limit if that is less."""
    capacity = _for_each(k, range(work.queries.count))
    waiting, trial_k = Buffer.arange(work.queries.count), FIRST_COUNT
    capacities = capacity.view()

    def count(queries: Buffer) -> Buffer:
        return index.search(work.queries.take(queries), Buffer.repeat(trial_k, queries.size), limit).counts

    while waiting.size and trial_k * COUNT_GROWTH <= work.max_k:
        batches = [waiting.take(batch) for batch in plan_batches(work, index, waiting.size, trial_k)]
        unfinished = []
        for queries, counts in zip(batches, work.pool.map(count, zip(batches)), strict=True):
            for query, found in zip(queries.view(), counts.view(), strict=True):
                if found < trial_k:
                    capacities[query] = min(capacities[query], found + 1)
                else:
                    unfinished.append(query)
        waiting, trial_k = Buffer.of(b"i", unfinished), trial_k * COUNT_GROWTH
    return capacity


def _for_each(amount: int | Buffer, queries: Buffer | range) -> Buffer:
    """Return an amount for each of those queries, given one for all or a buffer for the whole problem."""
    return Buffer.repeat(amount, len(queries)) if isinstance(amount, int) else amount.take(queries)
