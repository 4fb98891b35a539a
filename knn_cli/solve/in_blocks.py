"""Prepares a problem whose base stays in its file, by searching it in blocks. The answers are as in memory.

One pass is usual. There are three reasons for more:

- A later block changes the arithmetic, as the first fraction among integers does. The pass then only reads
  on, and the next has the right arithmetic from its start.
- Whether two distances could tie in another program is in doubt, and depends on the rows' coordinates. One
  pass then finds all such rows for those queries, and another fetches them.
- Under a high power, a distance may have underflowed. A pass fetches those rows too.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from knn_cli.core.arrays import as_array, as_matrix, to_buffer, to_points
from knn_cli.core.buffer import Buffer
from knn_cli.core.dataset import Problem
from knn_cli.core.fetched_rows import FetchedRows
from knn_cli.core.limits import MAX_ROWS, SMALLEST_REDUCED
from knn_cli.core.metrics.metric import LP
from knn_cli.core.observer import Observer
from knn_cli.core.points import Points
from knn_cli.core.pool import Pool
from knn_cli.search.blocks.block_arithmetic import BlockArithmetic
from knn_cli.search.blocks.block_search import BlockSearch, widened
from knn_cli.search.blocks.shortlist_searcher import ShortlistSearcher
from knn_cli.search.blocks.shortlists import Shortlists
from knn_cli.search.exact.arithmetic import Arithmetic
from knn_cli.search.exact.error_models import ErrorModel
from knn_cli.search.index import UNLIMITED, Workload
from knn_cli.search.searcher import Searcher
from knn_cli.search.ties import error_model_for
from knn_cli.solve.block_plan import plan_blocks
from knn_cli.solve.prepared import PointsAndQueries, Prepared, prepare
from knn_cli.solve.settings import Settings


class Searched(Prepared):
    """A problem that has been searched already. Of its points, only what its ties depend on is held."""

    is_searched = True

    def __init__(self, queries: Points, arithmetic: Arithmetic, searcher: Searcher) -> None:
        held = PointsAndQueries(searcher.work.points.held(), queries)
        super().__init__(held, held, PointsAndQueries(held.points, searcher.work.queries), None, arithmetic)
        self.row_count = searcher.work.points.count
        self._searcher = searcher

    def error_model(self, *, lenient: bool) -> ErrorModel:
        """Return the rule for ties, which finds the held points by their rows in the base."""
        return error_model_for(
            self.arithmetic, self._searcher.work.points, self.embedded.queries, lenient=lenient
        )

    def searcher(self, k: int | Buffer, settings: Settings, pool: Pool) -> Searcher:
        """Return the searcher of the shortlists, which were made for this k."""
        assert k == self._searcher.k
        return self._searcher


def prepare_in_blocks(
    problem: Problem, settings: Settings, pool: Pool, observer: Observer, *, marks_ties: bool
) -> Prepared:
    """Search the problem's blocks, or else read them into memory, if that suits it better or it needs that.

    Only if it `marks_ties` may its solver be asked for those that another program could break its own way.
    """
    reader = problem.reference.blocks
    assert reader
    metric = settings.build_metric()
    problem.reference.validate(metric, reader.points)
    problem.queries.validate(metric, problem.queries.points)
    plan = plan_blocks(reader, problem.queries.points, settings, pool)
    prepared = None
    if not plan.is_in_memory:
        prepared = _Passes(
            problem, settings, pool, observer, tree_may_win=plan.tree_may_win, marks_ties=marks_ties
        ).run()
    if prepared is None:
        problem.reference.points = reader.to_points()
        if not marks_ties:
            problem.reference.points.release()
    reader.close()
    return prepared or prepare(problem, settings, pool)


class _Passes:
    """The passes over one problem's blocks."""

    def __init__(
        self,
        problem: Problem,
        settings: Settings,
        pool: Pool,
        observer: Observer,
        *,
        tree_may_win: bool,
        marks_ties: bool,
    ) -> None:
        assert problem.reference.blocks
        self.reference, self.reader = problem.reference, problem.reference.blocks
        self.settings = settings
        self.pool = pool
        self.observer = observer
        self.tree_may_win = tree_may_win
        self.marks_ties = marks_ties
        self.metric = metric = settings.build_metric()
        self.k = min(settings.k or self.reader.count, self.reader.count)
        self.queries = metric.embed(problem.queries.points, pool)
        self.every_query = Buffer.arange(self.queries.count)
        self.so_far = BlockArithmetic(
            self.reader,
            self.queries,
            metric,
            settings.radius,
            pool,
            keeps_box=marks_ties and metric.is_signed,
        )
        self.index_names: dict[str, None] = {}

    def run(self) -> Searched | None:
        """Make the passes. Return None for integers that need 128 bits, which are only ranked in memory."""
        first_arithmetic = self.so_far.arithmetic
        if first_arithmetic.outgrows_float64:
            return None
        if not self.so_far.is_settled or self._may_fetch_rows(first_arithmetic):
            self.reader.prepare_to_reread()
        keeps_ties = self.settings.ties == "all"
        lists = self._search(self._checked_blocks(first_arithmetic), self.every_query, keeps_ties=keeps_ties)
        arithmetic = self.so_far.arithmetic
        if arithmetic.outgrows_float64:
            return None
        if not arithmetic.ranks_like(first_arithmetic):
            del lists
            lists = self._search(self.reader.first_rows(), self.every_query, keeps_ties=keeps_ties)
        rows = self._rows_to_fetch(lists) if self._may_fetch_rows(arithmetic) else Buffer(b"i")
        points = FetchedRows(self.reader.count, rows, self._fetch(rows))
        work = Workload(
            points,
            self._queries_in_units(),
            self.k,
            arithmetic.metric,
            self.settings,
            self.pool,
            limit=arithmetic.limit,
            is_integer=arithmetic.is_integer,
        )
        searcher = ShortlistSearcher(work, lists, ", ".join(self.index_names) + " in blocks")
        return Searched(self.queries, arithmetic, searcher)

    def _may_fetch_rows(self, arithmetic: Arithmetic) -> bool:
        are_integers = arithmetic.is_exact and not arithmetic.decimal_places
        return (self.marks_ties and not are_integers) or (self.metric.norm == LP and not arithmetic.is_exact)

    def _checked_blocks(self, first_arithmetic: Arithmetic) -> Iterator[int]:
        """Make the first pass, which validates every block. Yield those that the arithmetic still ranks."""
        for first_row in self.reader.first_rows():
            if first_row:  # the first block has had both steps
                self.reference.validate(self.metric, self.reader.points, first_row=first_row)
                self.so_far.add_block()
            if self.so_far.arithmetic.ranks_like(first_arithmetic):
                yield first_row
            else:
                self.observer.progress("rows read", first_row, self.reader.count)

    def _search(self, first_rows: Iterator[int], chosen: Buffer, *, keeps_ties: bool) -> Shortlists:
        """Return the shortlists of the chosen queries, from those blocks."""
        arithmetic, witnesses = self.so_far.arithmetic, self.so_far.witnesses
        if not self.metric.is_signed:  # a later row may be rounded on any axis, which widens the bounds
            witnesses = to_points(np.vstack([as_matrix(witnesses), np.full(witnesses.dims, 0.5)]))
        # Under an inner product the lenient bounds follow the longest row, and so can take in the whole base.
        lenient = self.marks_ties or not self.metric.is_signed
        model = error_model_for(arithmetic, witnesses, self.queries, lenient=lenient)
        limit = UNLIMITED if arithmetic.radius is None else model.search_limit(chosen)
        has_reach = keeps_ties or self.metric.tie_tolerance(witnesses.dims)
        k = self.k if keeps_ties else self.k + 1  # a spare matters only if it ties
        lists = Shortlists(self.queries.count, k, limit, model if has_reach else None, keeps_ties=keeps_ties)
        search = BlockSearch(
            self._queries_in_units(),
            chosen,
            lists,
            arithmetic,
            self.settings,
            self.pool,
            tree_may_win=self.tree_may_win,
        )
        for first_row in first_rows:
            search.search(
                self.reader.points,
                first_row,
                lambda done: self.observer.progress("rows searched", done, self.reader.count),
            )
        self.index_names |= search.index_names
        return lists

    def _queries_in_units(self) -> Points:
        """Return the queries as an index must see them, leaving `queries` as they are."""
        arithmetic = self.so_far.arithmetic
        if not arithmetic.decimal_places:
            return self.queries
        copy = self.queries.part(0, self.queries.count)
        copy.release()
        return arithmetic.to_units(copy, self.pool)

    def _rows_to_fetch(self, lists: Shortlists) -> Buffer:
        """Return the ascending rows whose coordinates are needed. Lists that are in doubt are completed."""
        arithmetic, limits = self.so_far.arithmetic, np.full(lists.size, -UNLIMITED)
        if self.metric.norm == LP and not arithmetic.is_exact:
            limits[:] = SMALLEST_REDUCED
        if self.marks_ties:
            doubtful = lists.in_doubt(
                error_model_for(arithmetic, self.so_far.witnesses, self.queries, lenient=True)
            )
            if doubtful.size:
                lists.overwrite(doubtful, self._search(self.reader.first_rows(), doubtful, keeps_ties=True))
                limits[as_array(doubtful)] = UNLIMITED
        found = lists.within(
            self.every_query, to_buffer(b"d", limits), Buffer.repeat(MAX_ROWS, lists.size), arithmetic.metric
        )
        return to_buffer(b"i", np.unique(as_array(found.rows)))

    def _fetch(self, rows: Buffer) -> Points:
        """Return those ascending rows, embedded, and after them the witnesses of all the others."""
        wanted, parts = as_array(rows), []
        for first_row in self.reader.first_rows() if rows.size else ():
            self.observer.progress("rows read", first_row, self.reader.count)
            start, end = np.searchsorted(wanted, [first_row, first_row + self.reader.points.count])
            own = to_buffer(b"i", wanted[start:end] - first_row)
            parts.append(as_matrix(widened(self.reader.points, own, self.metric, self.pool)))
        return to_points(np.vstack([*parts, as_matrix(self.so_far.witnesses)]))
