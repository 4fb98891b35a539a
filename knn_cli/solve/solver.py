"""Answers a problem with its nearest rows. `prediction.py` builds on this to vote and to average."""

from __future__ import annotations

from knn_cli.core.buffer import Buffer
from knn_cli.core.pool import once
from knn_cli.core.result import Result
from knn_cli.search.batches import is_small

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.core.dataset import Problem
    from knn_cli.core.neighbours import Neighbours
    from knn_cli.core.pool import Pool
    from knn_cli.search.searcher import Searcher
    from knn_cli.search.ties import TieFinder
    from knn_cli.solve.prepared import Prepared
    from knn_cli.solve.settings import Settings


class Solver:
    """Finds the nearest rows for one problem's queries. Making one builds the index.

    Its methods take a range of queries, and are thread-safe. `solve_with_ties` and `tie_finder` read the
    coordinates, so for them the problem must not have released its points. `k` is how many neighbours a query
    gets, as one number or a buffer with one for each, and `note` is a message for the user if that is fewer
    than were asked for.
    """

    def __init__(self, problem: Problem, prepared: Prepared, settings: Settings, pool: Pool) -> None:
        self.problem = problem
        self.prepared = prepared
        self.settings = settings
        self.k, self.note = _neighbours_to_find(problem, prepared, settings)
        # A point that is its own query finds itself too, and is then left out, unless tags keep it apart.
        self._finds_own_rows = problem.is_self_search and not prepared.has_subjects
        searched_k = self.k + 1 if self._finds_own_rows and isinstance(self.k, int) else self.k
        self._searcher = searcher = prepared.searcher(searched_k, settings, pool)
        self.index_name = self._searcher.index.name
        self.is_small = is_small(self._searcher.work)  # whether threads would only slow it down
        # Calling this gives the finder of every tie that another float64 program could break its own way.
        # The closure must not hold `self`, or a cycle would keep each case's index alive.
        self.tie_finder = once(lambda: new_tie_finder(searcher, prepared, lenient=True))

    def batches(self) -> list[range]:
        """Return ranges that cover the queries, each a good size for one call of the methods below."""
        reference = self.problem.reference
        return self._searcher.batches(values_per_neighbour=2 if reference.is_table else reference.points.dims)

    def k_per_query(self, queries: range) -> Buffer:
        """Return how many neighbours each of those queries gets, unless a radius leaves it fewer."""
        return Buffer.repeat(self.k, len(queries)) if isinstance(self.k, int) else self.k.take(queries)

    def solve(self, queries: range, *, with_votes: bool = False) -> Result:
        """Return the answers to those queries, and if asked the votes behind any predicted labels."""
        return Result(queries.start, self._search(queries))

    def solve_with_ties(self, queries: range, *, with_votes: bool = False) -> Result:
        """Return what `solve` does, and mark the queries that have another answer as good."""
        first_tied_ranks = Buffer(b"i", len(queries))
        for ties in self.tie_finder().search(queries, is_self_search=self._finds_own_rows):
            ties.write_first_tied_ranks(first_tied_ranks)
        return Result(queries.start, ties.found, ties=first_tied_ranks)

    def tied_queries(self, pool: Pool) -> dict[int, int]:
        """Return each query that has another answer as good, in order, with its entry in `Result.ties`."""

        def tied_in(queries: range) -> dict[int, int]:
            ties = self.solve_with_ties(queries).ties
            assert ties
            return {query: tie for query, tie in zip(queries, ties.view(), strict=True) if tie}

        parts = map(tied_in, self.batches()) if self.is_small else pool.map(tied_in, zip(self.batches()))
        return {query: tie for part in parts for query, tie in part.items()}

    def _search(self, queries: range) -> Neighbours:
        return self._without_own_rows(queries, self._searcher.search(queries))

    def _without_own_rows(self, queries: range, found: Neighbours) -> Neighbours:
        if self._finds_own_rows:
            found.leave_out_own_rows(queries.start, self.k_per_query(queries))
        return found


def new_tie_finder(searcher: Searcher, prepared: Prepared, *, lenient: bool) -> TieFinder:
    """Return a finder of the ties in knn's own arithmetic or, if lenient, in any float64 program's."""
    from knn_cli.search.ties import TieFinder

    return TieFinder(searcher, prepared.error_model(lenient=lenient))


def _neighbours_to_find(problem: Problem, prepared: Prepared, settings: Settings) -> tuple[int | Buffer, str]:
    """Return k, reduced to the rows that there are, and a note for the user if it had to be reduced."""
    available = prepared.row_count - (1 if problem.is_self_search else 0)
    k = 1 if settings.centroid else settings.k or problem.k or available
    if isinstance(k, Buffer):
        if k.largest() > available:
            return k.capped(available), f"m exceeds n = {available}, so all points are printed"
    elif k > available and prepared.outcomes:
        return available, f"k exceeds n = {available}, so all training rows are used"
    elif k > available:
        return available, f"k exceeds the {available} rows to choose from, so all are printed"
    return k, ""
