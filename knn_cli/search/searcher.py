"""One problem's search: its arithmetic, its index, its radius and its batches."""

from __future__ import annotations

from knn_cli.core.buffer import Buffer
from knn_cli.search.exact.arithmetic import choose_arithmetic
from knn_cli.search.index import UNLIMITED, Workload

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.core.neighbours import Neighbours
    from knn_cli.core.points import Points
    from knn_cli.core.pool import Pool
    from knn_cli.core.problem import Uncertainty
    from knn_cli.search.exact.tie_set_search import TieSetSearch
    from knn_cli.search.index import Index
    from knn_cli.search.settings import SearchSettings

BATCH_VALUES = 1 << 20  # however large k is, a batch holds about this many, or a few for each point
AXES_PER_VALUE = 16  # a query's own coordinates weigh less than a neighbour, which is sorted and printed
SMALLEST_BATCH = 256  # queries; fewer are not worth a further round of batches
SMALLEST_SHARED_WORK = 1 << 21  # coordinates that brute force would compare; less is not worth a thread
QUERY_OVERHEAD = 1000  # in such coordinates
# Under a radius, a k this large may be far more than a query finds, so its neighbours are counted first.
ROOMY_K, FIRST_COUNT, COUNT_GROWTH = 256, 32, 8


class Searcher:
    """Finds neighbours for any of `queries`, a batch at a time, from any thread.

    `asked` is one number of neighbours for all queries, or a number for each; none may exceed n.
    `uncertainty` marks coordinates as computed. With `overwrites`, they may be changed in place.
    If they are `placed`, a metric of angles finds them on its sphere already.
    """

    def __init__(
        self,
        points: Points,
        queries: Points,
        asked: int | Buffer,
        settings: SearchSettings,
        pool: Pool,
        uncertainty: Uncertainty | None = None,
        overwrites: bool = False,
        placed: bool = False,
    ) -> None:
        self.points = points
        self.queries = queries
        self.asked = self.room = asked
        metric = settings.build_metric()
        if not (metric.is_plain() or placed):
            from knn_cli.search.placing import refuse_misfit, unit_vectors

            computed = "" if uncertainty is None else "once scaled, "
            refuse_misfit(metric, points, computed + "point")
            refuse_misfit(metric, queries, computed + "query")
            if metric.on_sphere:
                points, queries, uncertainty = unit_vectors(metric, points, queries, pool, overwrites)
        self.arithmetic = arithmetic = choose_arithmetic(points, queries, settings, pool, uncertainty)
        self.metric = arithmetic.metric
        max_k = asked if isinstance(asked, int) else asked.largest() or 1
        typical = asked if isinstance(asked, int) else asked.total(0, asked.size) // (asked.size or 1) or 1
        roomy = arithmetic.limit != UNLIMITED and typical > ROOMY_K
        self.work = work = Workload(
            *arithmetic.in_units(overwrites), FIRST_COUNT if roomy else typical, self.metric, settings, pool
        )
        work.max_k, work.limit, work.is_integer = max_k, float(arithmetic.limit), arithmetic.is_integer
        self.index: Index = settings.index_kind.build(work)
        self._bands: TieSetSearch | None = None
        if arithmetic.outgrows_float64:
            from knn_cli.search.exact.large_integers import LargeIntegerIndex

            self.index = LargeIntegerIndex(self.index, self.bands(), work)
        elif metric.on_sphere and settings.index_kind.exact:
            from knn_cli.search.exact.near_tie_index import NearTieIndex

            self.index = NearTieIndex(self.index, self.bands(), work)
        if roomy:
            self.room = self._counted_within_radius()

    def bands(self) -> TieSetSearch:
        """First called before the threads start."""
        if self._bands is None:
            from knn_cli.search.exact.tie_set_search import TieSetSearch

            self._bands = TieSetSearch(self.index, self.work)
        return self._bands

    def asked_by(self, numbers: Buffer | range) -> Buffer:
        return _for_each(self.asked, numbers)

    def search(self, numbers: Buffer | range, spare: int = 0, limit: float | None = None) -> Neighbours:
        """For the queries with those numbers; `spare` neighbours more, or within another limit."""
        k_per_query = _for_each(self.room, numbers)
        queries = self.work.queries.take(numbers)
        found = self.index.search(
            queries,
            k_per_query.capped(self.points.count, spare) if spare else k_per_query,
            self.arithmetic.limit if limit is None else limit,
        )
        if self.metric.power > 2:
            from knn_cli.search.exact.underflow import refuse_underflow

            refuse_underflow(found, self.work.points, queries)
        return found

    def is_small(self) -> bool:
        return self.queries.count * (self.points.values.size + QUERY_OVERHEAD) < SMALLEST_SHARED_WORK

    def batches(self, values_per_neighbour: int = 1) -> list[range]:
        """Ranges of queries, sized to share the work and to bound the memory."""
        return self._batches(self.queries.count, self.room, values_per_neighbour)

    def _batches(self, total: int, room: int | Buffer, values_per_neighbour: int = 1) -> list[range]:
        budget = max(BATCH_VALUES, self.points.count * self.index.values_per_point)

        def values(start: int, end: int) -> int:
            slots = room * (end - start) if isinstance(room, int) else room.total(start, end)
            return slots * values_per_neighbour + (end - start) * (self.points.dims // AXES_PER_VALUE)

        least = max(-(-values(0, total) // budget), -(-total // self.index.largest_batch))
        threads = 1 if self.is_small() else self.work.pool.threads
        if threads == 1 and least <= 1:
            return [range(total)] if total else []
        rounds = max(
            -(-least // threads), min(self.index.batches_per_thread, total // (SMALLEST_BATCH * threads))
        )
        count = min(rounds * threads, total)
        waiting = [range(total * at // count, total * (at + 1) // count) for at in reversed(range(count))]
        batches = []
        while waiting:  # queries may ask for very different numbers
            batch = waiting.pop()
            if len(batch) == 1 or values(batch.start, batch.stop) <= 2 * budget:
                batches.append(batch)
            else:
                waiting += batch[len(batch) // 2 :], batch[: len(batch) // 2]
        return batches

    def _counted_within_radius(self) -> Buffer:
        """For each query, room for what it asks or for one more than it can find, whichever is less."""
        room = self.asked_by(range(self.queries.count))
        slots, waiting, tried = room.view(), Buffer.arange(self.queries.count), FIRST_COUNT

        def count(numbers: Buffer) -> Buffer:
            k_per_query = Buffer.repeat(tried, numbers.size)
            return self.index.search(self.work.queries.take(numbers), k_per_query, self.arithmetic.limit).counts

        while waiting.size and tried * COUNT_GROWTH <= self.work.max_k:
            parts = [waiting.take(part) for part in self._batches(waiting.size, tried)]
            unfinished = []
            for numbers, counts in zip(parts, self.work.pool.map(count, zip(parts)), strict=True):
                for number, found in zip(numbers.view(), counts.view(), strict=True):
                    if found < tried:
                        slots[number] = min(slots[number], found + 1)
                    else:
                        unfinished.append(number)
            waiting, tried = Buffer.of(b"i", unfinished), tried * COUNT_GROWTH
        return room


def _for_each(amount: int | Buffer, numbers: Buffer | range) -> Buffer:
    return Buffer.repeat(amount, len(numbers)) if isinstance(amount, int) else amount.take(numbers)
