"""Answers a searcher's questions from the shortlists that a pass has left."""

from collections.abc import Iterator

from knn_cli.core.boundary_ties import DuplicateGroups
from knn_cli.core.buffer import Buffer, as_buffer
from knn_cli.core.limits import MAX_ROWS
from knn_cli.core.neighbours import Neighbours
from knn_cli.search.blocks.shortlists import Shortlists
from knn_cli.search.exact.near_ties import order_runs
from knn_cli.search.index import Index, Workload
from knn_cli.search.searcher import Searcher

LARGEST_BATCH = 1024  # nothing is left to share between queries, and small batches keep their text small


class ShortlistSearcher(Searcher):
    """A searcher for k neighbours and one spare, or for as many as tie if the lists have kept those."""

    def __init__(self, work: Workload, lists: Shortlists, index_name: str) -> None:
        index = Index()  # the blocks' own are gone
        index.name, index.largest_batch = index_name, LARGEST_BATCH
        super().__init__(work, index, work.limit, work.k, lists.counts().capped(work.k, added=1))
        self._lists = lists

    def _nearest(self, queries: Buffer | range, capacity: Buffer, limit: float) -> Neighbours:
        metric, limits = self.work.metric, Buffer.repeat_double(limit, len(queries))
        if not (tolerance := metric.tie_tolerance(self.work.points.dims)):
            return self._lists.within(as_buffer(queries), limits, capacity, metric)
        found = self._all_within(as_buffer(queries), limits)
        order_runs(found, capacity, tolerance, limit)  # none is left pending, as each list has its whole run
        return found

    def tie_candidates(
        self, queries: Buffer, limits: Buffer
    ) -> Iterator[tuple[Buffer, Neighbours, DuplicateGroups]]:
        """Yield all the candidates in one step, with each slot as a group of its own."""
        found = self._all_within(queries, limits)
        slots = found.rows.size
        groups = DuplicateGroups(Buffer.arange(slots + 1), found.rows.part(0, slots))
        # A list of candidates holds groups, and the group of slot i is number i.
        found.rows.view()[:] = groups.starts.view()[:slots]
        yield Buffer.arange(queries.size), found, groups

    def _all_within(self, queries: Buffer, limits: Buffer) -> Neighbours:
        return self._lists.within(queries, limits, Buffer.repeat(MAX_ROWS, queries.size), self.work.metric)
