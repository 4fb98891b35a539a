"""Answers one case of the HDU format."""

from __future__ import annotations

from knn_cli.formats.write.text import closest_text
from knn_cli.search.searcher import Searcher
from knn_cli.solve.solver import Solver

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.core.neighbours import Neighbours
    from knn_cli.core.pool import Pool
    from knn_cli.core.problem import Case
    from knn_cli.solve.settings import Settings


class ClosestSolver(Solver):
    def __init__(self, case: Case, settings: Settings, pool: Pool) -> None:
        self.case = case
        self.settings = settings
        self.wanted = case.asked
        most = case.asked.largest()
        if most > case.points.count:
            self.wanted = case.asked.capped(case.points.count)
            self.note = f"m exceeds n = {case.points.count}, so all points are printed"
        self.searcher = Searcher(case.points, case.queries, most or 1, settings.search, pool)

    def batches(self) -> list[tuple[int, int]]:
        return self.searcher.batches(values_per_neighbour=self.case.points.dims)

    def neighbours(self, start: int, end: int) -> Neighbours:
        return self.searcher.search(self.case.queries.part(start, end), self.wanted.part(start, end))

    def text(self, start: int, end: int) -> bytes:
        return self.text_of(self.neighbours(start, end))

    def text_of(self, found: Neighbours) -> bytes:
        return closest_text(self.case.points, self.case.written, self.case.written_at, found)
