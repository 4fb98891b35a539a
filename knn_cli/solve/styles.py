"""The ways to print answers. Each asks the solver for what it needs, and hands that to its writer."""

from __future__ import annotations

from knn_cli.core.problem import Lookup, Prediction
from knn_cli.formats.write.text import text_writer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from knn_cli.core.problem import Problem, RowNames
    from knn_cli.solve.settings import Settings
    from knn_cli.solve.solver import Solver

    # What comes before a problem's answers, and the text of those to a range of queries.
    Printer = tuple[bytes, Callable[[range], bytes]]


class Style:
    """This one prints as the judge formats do."""

    looks_at_ties = False

    def printer(self, problem: Problem, number: int, solver: Solver, settings: Settings) -> Printer:
        assert not isinstance(problem, Lookup)
        write = text_writer(problem, settings.no_answer())
        return b"", lambda numbers: write(solver.answers(numbers))


class JsonStyle(Style):
    looks_at_ties = True

    def printer(self, problem: Problem, number: int, solver: Solver, settings: Settings) -> Printer:
        from knn_cli.formats.write.json_lines import JsonLines

        assert not isinstance(problem, Lookup)
        solver.expect_ties()
        lines = JsonLines(problem, number, not settings.centroid)
        return b"", lambda numbers: lines.write(solver.explained(numbers))


class CsvStyle(Style):
    """`title` heads the predictions."""

    def __init__(self, has_shares: bool, title: str = "", row_names: RowNames | None = None) -> None:
        self.has_shares = has_shares
        self.title = title
        self.row_names = row_names

    def printer(self, problem: Problem, number: int, solver: Solver, settings: Settings) -> Printer:
        from knn_cli.formats.write.csv_lines import CsvLines

        assert isinstance(problem, Prediction)
        lines = CsvLines(
            problem.training.outcomes, self.title, self.row_names, settings.no_answer(), self.has_shares
        )
        answer = solver.with_votes if self.has_shares else solver.answers
        return lines.header(), lambda numbers: lines.write(answer(numbers))


class LookupStyle(Style):
    """A table's nearest rows, as CSV or as JSON."""

    def __init__(self, as_json: bool) -> None:
        self.looks_at_ties = as_json

    def printer(self, problem: Problem, number: int, solver: Solver, settings: Settings) -> Printer:
        from knn_cli.formats.write.nearest_rows import CSV_HEADER, NearestRows

        assert isinstance(problem, Lookup)
        rows = NearestRows(problem, self.looks_at_ties)
        if self.looks_at_ties:
            solver.expect_ties()
            return b"", lambda numbers: rows.json(solver.explained(numbers))
        return CSV_HEADER, lambda numbers: rows.csv(solver.answers(numbers))
