"""Answers one case of the HDU format."""

from __future__ import annotations

from knn_cli.core.buffer import Buffer
from knn_cli.core.problem import Result
from knn_cli.search.searcher import Searcher
from knn_cli.solve.solver import Solver

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.core.pool import Pool
    from knn_cli.core.problem import Case
    from knn_cli.search.ties import TieFinder
    from knn_cli.solve.settings import Settings


class ClosestSolver(Solver):
    def __init__(self, case: Case, settings: Settings, pool: Pool) -> None:
        asked = case.asked
        if asked.largest() > case.points.count:
            asked = asked.capped(case.points.count)
            self.note = f"m exceeds n = {case.points.count}, so all points are printed"
        self.searcher = Searcher(case.points, case.queries, asked, settings, pool)

    def batches(self) -> list[range]:
        return self.searcher.batches(values_per_neighbour=self.searcher.points.dims)

    def answers(self, numbers: range) -> Result:
        return Result(numbers.start, self.searcher.search(numbers))

    def explained(self, numbers: range, with_votes: bool = True) -> Result:
        return first_ties(self.tie_finder, numbers, False)


def first_ties(finder: TieFinder, numbers: range, leaves_out: bool) -> Result:
    """A query's tie is the first rank, from 1, that ties with the next."""
    ties = Buffer(b"i", len(numbers))
    for cuts in finder.cuts(numbers, leaves_out):
        cuts.note_first_ties(ties)
    answers = Result(numbers.start, cuts.found)
    answers.ties = ties
    return answers
