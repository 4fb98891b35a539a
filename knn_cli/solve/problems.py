"""The way into this package: reads the problems of a judge format, and gives any problem its solver."""

from __future__ import annotations

from knn_cli.core.dataset import Labels
from knn_cli.core.observer import Observer
from knn_cli.formats.registry import detect_format, refuse_other_format

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from knn_cli.core.dataset import Problem
    from knn_cli.core.pool import Pool
    from knn_cli.formats.input_format import InputFormat
    from knn_cli.formats.scan.stream import TokenStream
    from knn_cli.solve.settings import Settings
    from knn_cli.solve.solver import Solver


def settle_format(stream: TokenStream, expected: InputFormat | None, settings: Settings) -> InputFormat:
    """Return the format of an input that is not empty: the expected one, or else what its first line says.

    Raise an error if the input is plainly in the other format, or if the settings do not apply to it.
    """
    if expected:
        refuse_other_format(stream, expected)
    input_format = expected or detect_format(stream)
    if not input_format.has_outcomes:
        reason = f"needs labels or targets, but the input is in the {input_format.title} format"
        settings.refuse_without_outcomes(reason)
    return input_format


def read_problems(stream: TokenStream, settings: Settings) -> Iterator[Problem]:
    """Yield the problems of an input in either judge format, reading each only when it is asked for."""
    if stream.more():
        yield from settle_format(stream, None, settings).read(stream, regress=settings.regress)


def solver_for(
    problem: Problem,
    settings: Settings,
    pool: Pool,
    observer: Observer | None = None,
    *,
    marks_ties: bool = True,
) -> Solver:
    """Prepare and index the problem, and return its solver: with outcomes, a Classifier or a Regressor.

    A base in blocks is searched here and now, with progress for the observer. That may take fewer passes if
    the caller never `marks_ties` by `solve_with_ties`.
    """
    if problem.reference.blocks:
        from knn_cli.solve.in_blocks import prepare_in_blocks

        prepared = prepare_in_blocks(problem, settings, pool, observer or Observer(), marks_ties=marks_ties)
    else:
        from knn_cli.solve.prepared import prepare

        prepared = prepare(problem, settings, pool)
    if prepared.outcomes is None and problem.reference.is_table and settings.index_kind.is_exact:
        from knn_cli.solve.nearest_rows import AllTiesSolver, FirstTiesSolver

        return (AllTiesSolver if settings.ties == "all" else FirstTiesSolver)(
            problem, prepared, settings, pool
        )
    if prepared.outcomes is None:
        from knn_cli.solve.solver import Solver

        return Solver(problem, prepared, settings, pool)
    from knn_cli.solve.prediction import Classifier, Regressor

    kind = Classifier if isinstance(prepared.outcomes, Labels) else Regressor
    return kind(problem, prepared, settings, pool)
