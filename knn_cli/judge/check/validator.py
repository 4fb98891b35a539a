"""Is this a legal test?"""

from io import BytesIO

from knn_cli.core.buffer import Buffer
from knn_cli.core.dataset import Problem
from knn_cli.core.errors import InputError, counted
from knn_cli.core.limits import HDU_BOUNDS
from knn_cli.core.points import Points
from knn_cli.core.pool import Pool
from knn_cli.formats.scan.stream import TokenStream
from knn_cli.formats.write.number_printer import shortest
from knn_cli.judge.check.layout import Layout
from knn_cli.judge.check.rejections import listed
from knn_cli.solve.problems import read_problems, solver_for
from knn_cli.solve.settings import Settings


def validate_input(text: bytes, settings: Settings, pool: Pool, layout: Layout | None = None) -> str:
    """Returns a summary of a legal test, and raises InputError for any other. `layout` is of that text."""
    layout = layout or Layout(text)
    cases = queries = 0
    for problem in read_problems(TokenStream(BytesIO(text), pool), settings):
        if problem.reference.outcomes:
            return _validate_prediction(problem, layout, settings, pool)
        cases, queries = cases + 1, queries + problem.queries.points.count
        _validate_case(problem, cases, layout, settings, pool)
    if not cases:
        raise InputError(1, "the input is empty")
    layout.expect_end()
    return f"HDU 4347 format, {counted(cases, 'case')}, {counted(queries, 'query', 'queries')}"


def _validate_case(case: Problem, number: int, layout: Layout, settings: Settings, pool: Pool) -> None:
    points, queries, k_per_query = case.reference.points, case.queries.points, case.k
    assert isinstance(k_per_query, Buffer)
    count, dims, header_line = points.count, points.dims, layout.line
    first_query_line = header_line + count + 2
    for lines, widths in ((1, [2]), (count, [dims]), (1, [1]), (queries.count, [dims, 1])):
        layout.expect(lines, widths)
    for line, name, value in (
        (header_line, "n", count),
        (header_line, "K", dims),
        (first_query_line - 1, "t", queries.count),
    ):
        least, most = HDU_BOUNDS[name]
        if not least <= value <= most:
            raise InputError(line, f"{name} is {value}; the statement allows {least} to {most}")
    _validate_coordinates(points, header_line + 1, 1)
    _validate_coordinates(queries, first_query_line, 2)
    most = HDU_BOUNDS["m"][1]
    if k_per_query.largest() > min(count, most):
        query, asked = next(
            (query, asked) for query, asked in enumerate(k_per_query.view()) if asked > min(count, most)
        )
        bound = f"n = {count}" if asked <= most else f"the statement's limit of {most}"
        raise InputError(first_query_line + 2 * query + 1, f"m is {asked}, above {bound}")
    for query, rank in solver_for(case, settings, pool).tied_queries(pool).items():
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


def _validate_prediction(problem: Problem, layout: Layout, settings: Settings, pool: Pool) -> str:
    count, dims, queries = (
        problem.reference.points.count,
        problem.reference.points.dims,
        problem.queries.points.count,
    )
    assert isinstance(problem.k, int)
    layout.expect(1, [4])
    layout.expect(count, [dims + 1], dims + 1, not settings.regress)
    layout.expect(queries, [dims], dims)
    layout.expect_end()
    if problem.k > count:
        raise InputError(1, f"k is {problem.k}, above n = {count}")
    if hanging := list(solver_for(problem, settings, pool).tied_queries(pool)):
        share = f"{len(hanging)} of {counted(queries, 'query', 'queries')}"
        numbers = listed([str(query + 1) for query in hanging], ", ")
        raise InputError(2 + count + hanging[0], f"the answer hangs on a tie for {share}: query {numbers}")
    return f"training format, {counted(count, 'row')}, {counted(queries, 'query', 'queries')}"
