"""Is this a legal test?"""

from io import BytesIO

from knn_cli.core.errors import InputError, counted
from knn_cli.core.limits import HDU_BOUNDS
from knn_cli.core.points import Points
from knn_cli.core.pool import Pool
from knn_cli.core.problem import Case, Prediction
from knn_cli.formats.scan.stream import TokenStream
from knn_cli.formats.write.number_printer import shortest
from knn_cli.judge.check.layout import Layout
from knn_cli.judge.check.rejections import listed
from knn_cli.solve.problems import read_problems, solver_for, tied_queries
from knn_cli.solve.settings import Settings


def validate_input(text: bytes, settings: Settings, pool: Pool, layout: Layout | None = None) -> str:
    """Returns a summary of a legal test, and raises InputError for any other. `layout` is of that text."""
    layout = layout or Layout(text)
    cases = queries = 0
    for problem in read_problems(TokenStream(BytesIO(text), pool), None, settings):
        if isinstance(problem, Prediction):
            return _validate_prediction(problem, layout, settings, pool)
        cases, queries = cases + 1, queries + problem.queries.count
        _validate_case(problem, cases, layout, settings, pool)
    if not cases:
        raise InputError(1, "the input is empty")
    layout.expect_end()
    return f"HDU 4347 format, {counted(cases, 'case')}, {counted(queries, 'query', 'queries')}"


def _validate_case(case: Case, number: int, layout: Layout, settings: Settings, pool: Pool) -> None:
    count, dims, header_line = case.points.count, case.points.dims, layout.line
    first_query_line = header_line + count + 2
    for lines, widths in ((1, [2]), (count, [dims]), (1, [1]), (case.queries.count, [dims, 1])):
        layout.expect(lines, widths)
    for line, name, value in (
        (header_line, "n", count),
        (header_line, "K", dims),
        (first_query_line - 1, "t", case.queries.count),
    ):
        least, most = HDU_BOUNDS[name]
        if not least <= value <= most:
            raise InputError(line, f"{name} is {value}; the statement allows {least} to {most}")
    _validate_coordinates(case.points, header_line + 1, 1)
    _validate_coordinates(case.queries, first_query_line, 2)
    most = HDU_BOUNDS["m"][1]
    if case.asked.largest() > min(count, most):
        query, asked = next(
            (query, asked) for query, asked in enumerate(case.asked.view()) if asked > min(count, most)
        )
        bound = f"n = {count}" if asked <= most else f"the statement's limit of {most}"
        raise InputError(first_query_line + 2 * query + 1, f"m is {asked}, above {bound}")
    for query, rank in tied_queries(solver_for(case, settings, pool), pool).items():
        raise InputError(
            first_query_line + 2 * query,
            f"case {number}, query {query + 1}: the points at ranks {rank} and {rank + 1} "
            "tie in distance, but the statement guarantees that the nearest m+1 distances differ",
        )


def _validate_coordinates(points: Points, first_line: int, lines_each: int) -> None:
    most = HDU_BOUNDS["x"][1]
    if points.reach() > most:
        at, x = next((at, x) for at, x in enumerate(points.values.view()) if abs(x) > most)
        cause = f"coordinate {shortest(x)} is beyond the statement's limit of {most} in size"
        raise InputError(first_line + at // points.dims * lines_each, cause)


def _validate_prediction(problem: Prediction, layout: Layout, settings: Settings, pool: Pool) -> str:
    count, dims, queries = problem.training.points.count, problem.queries.dims, problem.queries.count
    layout.expect(1, [4])
    layout.expect(count, [dims + 1], dims + 1, not settings.regress)
    layout.expect(queries, [dims], dims)
    layout.expect_end()
    if problem.k > count:
        raise InputError(1, f"k is {problem.k}, above n = {count}")
    if hanging := list(tied_queries(solver_for(problem, settings, pool), pool)):
        share = f"{len(hanging)} of {counted(queries, 'query', 'queries')}"
        numbers = listed([str(query + 1) for query in hanging], ", ")
        raise InputError(2 + count + hanging[0], f"the answer hangs on a tie for {share}: query {numbers}")
    return f"training format, {counted(count, 'row')}, {counted(queries, 'query', 'queries')}"
