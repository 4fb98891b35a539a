"""Is this a legal test?"""

from io import BytesIO

from knn_cli.core import limits
from knn_cli.core.errors import InputError, counted, quoted
from knn_cli.core.points import Points
from knn_cli.core.pool import Pool
from knn_cli.core.problem import Case, Prediction
from knn_cli.formats.scan.stream import TokenStream
from knn_cli.formats.write.number_printer import shortest
from knn_cli.solve.problems import read_problems, solver_for, tied_queries
from knn_cli.solve.settings import Settings

INTEGER_BYTES = b"0123456789+- \t\n\v\f\r"
MOST_LISTED = 10


class _IllegalToken(Exception):
    """Its place is a count of tokens from the start of the problem."""

    def __init__(self, place: int, cause: str) -> None:
        self.place = place
        self.cause = cause


def validate_input(text: bytes, settings: Settings, pool: Pool) -> str:
    """Returns a summary of a legal test, and raises InputError for any other."""
    stream = TokenStream(BytesIO(text), pool)
    start = cases = queries = 0
    try:
        for problem in read_problems(stream, None, settings):
            if isinstance(problem, Prediction):
                return _validate_prediction(problem, settings, pool)
            if not cases:
                _require_plain_integers(text)
            cases, queries = cases + 1, queries + problem.queries.count
            _validate_limits(problem)
            _validate_guarantee(problem, cases, settings, pool)
            start = stream.tokens_read()
    except _IllegalToken as fault:
        raise InputError(
            TokenStream(BytesIO(text), pool).line_of_token(start + fault.place), fault.cause
        ) from None
    if not cases:
        raise InputError(1, "the input is empty")
    return f"HDU 4347 format, {counted(cases, 'case')}, {counted(queries, 'query', 'queries')}"


def _require_plain_integers(text: bytes) -> None:
    """We read more than a submission's scanf("%d") does."""
    if others := text.translate(None, INTEGER_BYTES):
        at = text.index(others[:1])
        token = text[max(at - 40, 0) : at + 1].split()[-1][:-1] + text[at : at + 40].split()[0]
        line = len(text[: at + 1].splitlines())
        raise InputError(line, f"the statement allows only plain integers, found {quoted(token)}")


def _query_place(case: Case, query: int) -> int:
    return 3 + case.points.values.size + query * (case.points.dims + 1)


def _validate_limits(case: Case) -> None:
    count, dims = case.points.count, case.points.dims
    for place, name, value, most in (
        (0, "n", count, limits.HDU_POINTS),
        (1, "K", dims, limits.HDU_DIMENSIONS),
        (_query_place(case, 0) - 1, "t", case.queries.count, limits.HDU_QUERIES),
    ):
        if not 1 <= value <= most:
            raise _IllegalToken(place, f"{name} is {value}; the statement allows 1 to {most}")
    _validate_coordinates(case.points, 2, dims)
    _validate_coordinates(case.queries, _query_place(case, 0), dims + 1)
    most = min(count, limits.HDU_NEIGHBOURS)
    if case.asked.largest() > most:
        query, asked = next((query, asked) for query, asked in enumerate(case.asked.view()) if asked > most)
        bound = (
            f"n = {count}"
            if asked <= limits.HDU_NEIGHBOURS
            else f"the statement's limit of {limits.HDU_NEIGHBOURS}"
        )
        raise _IllegalToken(_query_place(case, query) + dims, f"m is {asked}, above {bound}")


def _validate_coordinates(points: Points, first_place: int, row_tokens: int) -> None:
    if points.reach() > limits.HDU_COORDINATE:
        at, x = next((at, x) for at, x in enumerate(points.values.view()) if abs(x) > limits.HDU_COORDINATE)
        row, axis = divmod(at, points.dims)
        cause = f"coordinate {shortest(x)} is beyond the statement's limit of {limits.HDU_COORDINATE} in size"
        raise _IllegalToken(first_place + row * row_tokens + axis, cause)


def _validate_guarantee(case: Case, number: int, settings: Settings, pool: Pool) -> None:
    for query, rank in tied_queries(solver_for(case, settings, pool), pool).items():
        raise _IllegalToken(
            _query_place(case, query),
            f"case {number}, query {query + 1}: the points at ranks {rank} and {rank + 1} "
            "tie in distance, but the statement guarantees that the nearest m+1 distances differ",
        )


def _validate_prediction(problem: Prediction, settings: Settings, pool: Pool) -> str:
    points, queries = problem.training.points, problem.queries.count
    if problem.k > points.count:
        raise _IllegalToken(2, f"k is {problem.k}, above n = {points.count}")
    if hanging := list(tied_queries(solver_for(problem, settings, pool), pool)):
        listed = ", ".join(str(query + 1) for query in hanging[:MOST_LISTED]) + ", ..." * (
            len(hanging) > MOST_LISTED
        )
        share = f"{len(hanging)} of {counted(queries, 'query', 'queries')}"
        cause = f"the answer hangs on a tie for {share}: query {listed}"
        raise _IllegalToken(4 + points.count * (points.dims + 1) + hanging[0] * points.dims, cause)
    return f"training format, {counted(points.count, 'row')}, {counted(queries, 'query', 'queries')}"
