"""The index of points with tags, which is made of ordinary indexes of cohorts.

A *layer* divides the rows into cohorts by their scope and by their categories in some of the text columns,
which it *shares*. The first layer shares none, so without text columns it is the only one, and a query
searches its own scope.

A row's distance depends on the columns in which it has the query's category. A cohort's index measures as if
those were only the shared ones, and *supplies* just the rows for which that is so. The others seem farther
than they are, so a supplied row that belongs among the k nearest is among the k that it finds. The rest of
the cohort is left to further layers, each of which shares one later column more. So every row is supplied
exactly once, and the lists have only to be merged.

A cohort that is not worth an index is scanned instead. A scan measures each row as it is, so no further layer
needs those rows. That keeps the layers far smaller than the 2^c copies of the rows that c columns allow.
"""

from __future__ import annotations

from collections.abc import Callable

from knn_cli.core.buffer import Buffer
from knn_cli.core.metrics.metric import NO_NORM
from knn_cli.core.neighbours import Neighbours
from knn_cli.core.points import Points
from knn_cli.search.index import UNLIMITED, Index, Workload
from knn_cli.search.kernels.top_k import radius_search_slots
from knn_cli.search.tagged.cohort_search import CohortSearch
from knn_cli.search.tagged.cohorts import Cohorts
from knn_cli.search.tagged.layer import Layer, facing_queries
from knn_cli.search.tagged.subjects import SubjectSizes

# A cohort is worth an index if it has more rows than this, and if scanning it for all its queries would
# compare more coordinates than this. A pair costs as much as PAIR_AXES more of them.
MAX_SCANNED_ROWS, MAX_SCANNED_WORK, PAIR_AXES = 256, 10_000_000, 3
MAX_COPIES = 32  # of the rows, in all layers; beyond that, cohorts are scanned whatever their size
MIN_BATCH = 1 << 15  # the larger a batch is, the more queries each cohort's index gets in one call
SLOTS_PER_CALL = 1 << 21  # bounds the memory of the lists that have spare slots for a subject's own rows


class TaggedIndex(Index):
    """An index that searches its layers in order. Those that share most come first, and often suffice."""

    batches_per_thread = 2
    values_per_point = 5

    def __init__(self, layers: list[Layer], subject_sizes: SubjectSizes, work: Workload) -> None:
        assert work.points.tags is not None
        self.layers = layers
        self.subject_sizes = subject_sizes
        self.metric = work.metric
        self.name = next((index.name for index in layers[-1].indexes.values()), "brute")
        self.largest_batch = max(work.points.count, MIN_BATCH)
        pair_axes = work.points.tags.pair_axes
        self.lowest_hots = work.points.bounds()[0].take(pair_axes) if pair_axes.size else Buffer(b"d")

    def search(self, queries: Points, k_per_query: Buffer, limit: float) -> Neighbours:
        """Return each query's k smallest (distance, row) pairs, in order, leaving out any beyond `limit`."""
        # An index knows no subjects, so it must find enough for k to be left without the query's own.
        with_spares = self.subject_sizes.added_to(k_per_query, queries)

        def ask(index: Index, facing: Points, chosen: Buffer, cohort_size: int) -> Neighbours:
            return index.search(facing, with_spares.take(chosen).capped(cohort_size), limit)

        search = CohortSearch(queries, Neighbours(k_per_query, self.metric), self.lowest_hots, limit, None)
        return self._fill(search, ask, with_spares.largest())

    def radius_search(self, queries: Points, limits: Buffer, capacity: int) -> Neighbours:
        """Return all points within each query's own limit, or a count of -1 for `capacity` or more.

        Rows of the query's own subject may count towards the capacity.
        """

        def ask(index: Index, facing: Points, chosen: Buffer, cohort_size: int) -> Neighbours:
            return index.radius_search(facing, limits.take(chosen), min(capacity, cohort_size + 1))

        found = Neighbours(radius_search_slots(queries.count, capacity), self.metric)
        return self._fill(CohortSearch(queries, found, self.lowest_hots, UNLIMITED, limits), ask, capacity)

    def _fill(
        self, search: CohortSearch, ask: Callable[[Index, Points, Buffer, int], Neighbours], max_slots: int
    ) -> Neighbours:
        """Search every layer. `ask` calls a cohort's index, for at most `max_slots` neighbours a query."""
        for layer in self.layers:
            order, starts = layer.cohorts.sort_queries(search.queries)
            search.scan(layer, order, starts)
            query_starts, row_starts = starts.view(), layer.cohorts.starts.view()
            for cohort, index in layer.indexes.items():
                waiting = order.part(query_starts[cohort], query_starts[cohort + 1])
                waiting = search.queries_that_may_gain(layer, waiting)
                step = min(index.largest_batch, SLOTS_PER_CALL // max(max_slots, 1) + 1)
                for first in range(0, waiting.size, step):
                    chosen = waiting.part(first, min(first + step, waiting.size))
                    facing = facing_queries(search.queries, chosen, layer.unshared)
                    candidates = ask(index, facing, chosen, row_starts[cohort + 1] - row_starts[cohort])
                    search.merge(layer, cohort, chosen, candidates)
        return search.found


def build_tagged(work: Workload, build: Callable[[Workload], Index]) -> TaggedIndex:
    """Build the layers, those that share fewest columns first. `build` makes one cohort's index."""
    points, tags = work.points.held(), work.points.tags
    assert tags is not None
    subject_sizes = SubjectSizes(points)
    layers: list[Layer] = []
    waiting: list[tuple[tuple[int, ...], Buffer]] = [((), Buffer.arange(points.count))]
    rows_left = MAX_COPIES * points.count
    for shared, rows in waiting:  # which grows meanwhile
        cohorts = Cohorts(points, rows, [tags.scope_axis, *(tags.scope_axis + 1 + at for at in shared)])
        later = range(shared[-1] + 1 if shared else 0, tags.pair_axes.size)
        queries_by_cohort = _cohorts_worth_an_index(cohorts, work)
        indexed_rows = cohorts.rows_of(list(queries_by_cohort))
        if shared and len(later) * indexed_rows.size > rows_left:
            queries_by_cohort = {}
        elif queries_by_cohort:
            rows_left -= len(later) * indexed_rows.size
            waiting += [((*shared, column), indexed_rows) for column in later]
        unshared = Buffer.of(b"i", sorted(set(range(tags.pair_axes.size)) - set(shared)))
        parts = [
            _part_of(work, cohorts.rows_of([cohort]), queries, unshared, subject_sizes)
            for cohort, queries in queries_by_cohort.items()
        ]
        indexes = dict(zip(queries_by_cohort, work.pool.map(build, zip(parts)), strict=True))
        layers.append(Layer(points, cohorts, shared, indexes))
    layers.sort(key=lambda layer: layer.unshared.size)
    return TaggedIndex(layers, subject_sizes, work)


def _cohorts_worth_an_index(cohorts: Cohorts, work: Workload) -> dict[int, Buffer]:
    """Return the queries of each cohort that should get an index. A scan serves only a metric with a norm."""
    can_scan = work.metric.norm != NO_NORM
    large = cohorts.larger_than(MAX_SCANNED_ROWS if can_scan else 0)
    if not large:
        return {}
    order, starts = cohorts.sort_queries(work.queries)
    query_starts, row_starts, chosen = starts.view(), cohorts.starts.view(), {}
    for cohort in large:
        queries = order.part(query_starts[cohort], query_starts[cohort + 1])
        pairs = queries.size * (row_starts[cohort + 1] - row_starts[cohort])
        if pairs * (work.points.measured_dims + PAIR_AXES) > MAX_SCANNED_WORK or not can_scan:
            chosen[cohort] = queries
    return chosen


def _part_of(
    work: Workload, rows: Buffer, queries: Buffer, unshared: Buffer, subject_sizes: SubjectSizes
) -> Workload:
    """Return the workload of one cohort's index, which has no tags."""
    return work.replace(
        points=work.points.held().select(rows, list(range(work.points.measured_dims))),
        queries=facing_queries(work.queries, queries, unshared),
        k=min(work.k + subject_sizes.typical, rows.size),
        max_k=min(work.max_k + subject_sizes.typical, rows.size),
    )
