"""Reads the problems of either judge format, and gives each its solver."""

from __future__ import annotations

from knn_cli.core.problem import Case, Lookup
from knn_cli.formats.registry import detect_format, refuse_other_format
from knn_cli.solve.closest import ClosestSolver

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from knn_cli.core.pool import Pool
    from knn_cli.core.problem import Prediction, Problem
    from knn_cli.formats.input_format import InputFormat
    from knn_cli.formats.scan.stream import TokenStream
    from knn_cli.solve.settings import Settings
    from knn_cli.solve.solver import Solver


def read_problems(
    stream: TokenStream, form: InputFormat | None, settings: Settings
) -> Iterator[Case | Prediction]:
    """Without a `form`, the first line decides."""
    if not stream.more():
        return
    if form:
        refuse_other_format(stream, form)
    form = form or detect_format(stream)
    if not form.has_outcomes:
        settings.refuse_without_outcomes(
            f"needs labels or targets, but the input is in the {form.title} format"
        )
    yield from form.read(stream, settings.regress)


def solver_for(problem: Problem, settings: Settings, pool: Pool, overwrites: bool = False) -> Solver:
    """With `overwrites`, the solver may spoil coordinates that no answer prints."""
    if isinstance(problem, Case):
        return ClosestSolver(problem, settings, pool)
    if isinstance(problem, Lookup):
        from knn_cli.solve.lookup import LookupSolver

        return LookupSolver(problem, settings, pool, overwrites)
    from knn_cli.solve.prediction import prediction_solver

    return prediction_solver(problem, settings, pool, overwrites)


def tied_queries(solver: Solver, pool: Pool) -> dict[int, int]:
    """The queries that have another answer as good as ours, ascending, with their `Result.ties`."""
    solver.expect_ties()

    def tied_in(numbers: range) -> dict[int, int]:
        ties = solver.explained(numbers, with_votes=False).ties
        return {number: tie for number, tie in zip(numbers, ties.view(), strict=True) if tie}

    batches = solver.batches()
    parts = map(tied_in, batches) if solver.searcher.is_small() else pool.map(tied_in, zip(batches))
    return {number: tie for part in parts for number, tie in part.items()}
