"""Finds the nearest rows of a table."""

from __future__ import annotations

from knn_cli.core.pool import Pool
from knn_cli.core.problem import Result, Lookup
from knn_cli.search.searcher import Searcher
from knn_cli.solve.closest import first_ties
from knn_cli.solve.preparation import as_measured
from knn_cli.solve.settings import Settings
from knn_cli.solve.solver import Solver


class LookupSolver(Solver):
    """With `overwrites`, the problem's coordinates are spoilt, and ties cannot be looked at."""

    def __init__(self, lookup: Lookup, settings: Settings, pool: Pool, overwrites: bool) -> None:
        self.leaves_out = lookup.queries is lookup.points
        points, queries, uncertainty = as_measured(
            lookup.points, lookup.queries, lookup.flags, lookup.has_missing, settings.scale
        )
        others = points.count - self.leaves_out
        self.k = min(settings.k or others, others)
        if (settings.k or 0) > others:
            self.note = f"k exceeds the {others} rows to choose from, so all are printed"
        self.searcher = Searcher(
            points, queries, self.k + self.leaves_out, settings, pool, uncertainty, overwrites
        )

    def batches(self) -> list[range]:
        return self.searcher.batches(values_per_neighbour=2)

    def answers(self, numbers: range) -> Result:
        found = self.searcher.search(numbers)
        if self.leaves_out:
            found.leave_out_own_rows(numbers.start, self.k)
        return Result(numbers.start, found)

    def explained(self, numbers: range, with_votes: bool = True) -> Result:
        return first_ties(self.tie_finder, numbers, self.leaves_out)
