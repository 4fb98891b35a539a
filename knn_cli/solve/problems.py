"""Reads the problems of either judge format, and gives each its solver."""

from __future__ import annotations

from knn_cli.core.errors import KnnError
from knn_cli.core.problem import Case
from knn_cli.formats.judge import CLOSEST, detect_format, read_cases, read_prediction, refuse_other_format
from knn_cli.solve.closest import ClosestSolver

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from knn_cli.core.pool import Pool
    from knn_cli.core.problem import Prediction
    from knn_cli.formats.scan.stream import TokenStream
    from knn_cli.solve.settings import Settings
    from knn_cli.solve.solver import Solver


def read_problems(stream: TokenStream, form: str | None, settings: Settings) -> Iterator[Case | Prediction]:
    """`form` is CLOSEST or CLASSIFY, or None to let the first line decide."""
    if not stream.more():
        return
    if form:
        refuse_other_format(stream, form)
    if (form or detect_format(stream)) != CLOSEST:
        yield read_prediction(stream, settings.regress)
    elif settings.concerns_prediction():
        raise KnnError(
            "the input is in the HDU 4347 format, which has no labels: only --metric and --radius apply"
        )
    else:
        yield from read_cases(stream)


def solver_for(problem: Case | Prediction, settings: Settings, pool: Pool) -> Solver:
    if isinstance(problem, Case):
        return ClosestSolver(problem, settings, pool)
    from knn_cli.solve.prediction import PredictionSolver

    return PredictionSolver(problem, settings, pool)
