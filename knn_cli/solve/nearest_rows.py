"""Answers `closest --points`, where a tie for the last neighbour is either counted or printed in full.

Rows tie here if knn's own arithmetic cannot tell their distances apart, as for `--ties share`.
"""

from __future__ import annotations

from knn_cli.core.buffer import Buffer, as_buffer
from knn_cli.core.dataset import Problem
from knn_cli.core.neighbours import Neighbours
from knn_cli.core.pool import Pool, once
from knn_cli.core.result import Result
from knn_cli.search.exact.tied_ranks import drop_spare_neighbours, ranks_with_ties
from knn_cli.solve.prepared import Prepared
from knn_cli.solve.settings import Settings
from knn_cli.solve.solver import Solver, new_tie_finder


class FirstTiesSolver(Solver):
    """Gives the last places to the earliest of the rows that tie for them, and counts where it had to."""

    def __init__(self, problem: Problem, prepared: Prepared, settings: Settings, pool: Pool) -> None:
        super().__init__(problem, prepared, settings, pool)
        self._error_model = prepared.error_model(lenient=False)

    def solve(self, queries: range, *, with_votes: bool = False) -> Result:
        """Return those queries' nearest rows, with the count of the ties that were cut."""
        found, cut_ties = self._search_counting(queries)
        return Result(queries.start, self._without_own_rows(queries, found), cut_ties=cut_ties)

    def solve_with_ties(self, queries: range, *, with_votes: bool = False) -> Result:
        """Return what `solve` does, and mark the queries that have another answer as good."""
        result = super().solve_with_ties(queries)
        assert result.ties
        # Only a marked query can have a cut tie, so the others need no second search.
        marked = as_buffer(queries).take(result.ties.capped(1).indices_of(1))
        result.cut_ties = self._search_counting(marked)[1] if marked.size else 0
        return result

    def _search_counting(self, queries: Buffer | range) -> tuple[Neighbours, int]:
        """Return the queries' neighbours, any own rows included, and for how many the next row ties."""
        found, k_per_query = self._searcher.search(queries, spare=1), self._searcher.k_per_query(queries)
        return found, drop_spare_neighbours(found, k_per_query, self._error_model, as_buffer(queries))


class AllTiesSolver(Solver):
    """Lists every row that ties with the last neighbour, and gives rows that tie the same rank.

    Making one searches every query once, to count those rows. Batches can then be sized to bound the memory.
    """

    def __init__(self, problem: Problem, prepared: Prepared, settings: Settings, pool: Pool) -> None:
        super().__init__(problem, prepared, settings, pool)
        finder = new_tie_finder(self._searcher, prepared, lenient=False)
        self._error_model = finder.error_model
        counts = Buffer(b"i", problem.queries.points.count)

        def count(queries: range) -> None:
            own_counts = Buffer(b"i", len(queries))
            for ties in finder.search(queries, is_self_search=self._finds_own_rows):
                ties.write_counts_with_ties(own_counts)
            counts.view()[queries.start : queries.stop] = own_counts.view()

        pool.map(count, zip(self.batches()))
        self.k = self.k_per_query(range(counts.size)).raised_to(counts)
        with_own_rows = counts.capped(prepared.row_count, added=int(self._finds_own_rows))
        self._searcher = searcher = self._searcher.with_at_least(with_own_rows)
        self.tie_finder = once(lambda: new_tie_finder(searcher, prepared, lenient=True))

    def solve(self, queries: range, *, with_votes: bool = False) -> Result:
        """Return those queries' nearest rows, with their ranks."""
        return self._ranked(queries, super().solve(queries))

    def solve_with_ties(self, queries: range, *, with_votes: bool = False) -> Result:
        """Return what `solve` does, and mark the queries that have another answer as good."""
        return self._ranked(queries, super().solve_with_ties(queries))

    def _ranked(self, queries: range, result: Result) -> Result:
        result.ranks = ranks_with_ties(result.neighbours, self._error_model, as_buffer(queries))
        return result
