"""Decides whether an input is a legal test: laid out exactly, within the limits, with one right answer."""

import re
from io import BytesIO
from typing import NamedTuple

from knn_cli.core.buffer import Buffer
from knn_cli.core.dataset import Labels, Problem
from knn_cli.core.errors import InputError, counted, quoted
from knn_cli.core.limits import HDU_BOUNDS
from knn_cli.core.points import Points
from knn_cli.core.pool import Pool
from knn_cli.formats.input_format import InputFormat
from knn_cli.formats.registry import HDU, TRAINING
from knn_cli.formats.scan.stream import TokenStream
from knn_cli.formats.write.number_printer import shortest
from knn_cli.generate.assignment import LABEL_KINDS, Assignment, Sizes, sizes_of
from knn_cli.generate.record import RECORD_NAME
from knn_cli.judge.check.layout import LayoutChecker
from knn_cli.judge.check.rejections import abridged
from knn_cli.solve.problems import read_problems, solver_for
from knn_cli.solve.settings import Settings


class LegalInput(NamedTuple):
    """An input that has been found legal, with what was learnt about it on the way."""

    text: bytes
    input_format: InputFormat
    summary: str  # its format and its sizes, in words
    max_decimal_places: int = 0
    has_exponents: bool = False


def validate_input(
    text: bytes, settings: Settings, pool: Pool, assignment: Assignment | None = None
) -> LegalInput:
    """Describe a legal test in either judge format, or raise InputError at the first thing that is illegal.

    With an assignment, the test must also keep to its format, sizes and labels. Looking for ties costs
    about as much as solving the input.
    """
    layout = LayoutChecker(text)
    cases = queries = 0
    for problem in read_problems(TokenStream(BytesIO(text), pool), settings):
        if assignment:
            _validate_assigned(problem, layout.line, assignment)
        if problem.reference.outcomes:  # the training format, which holds just this one problem
            summary = _validate_training(problem, layout, settings, pool)
            return LegalInput(text, TRAINING, summary, layout.max_decimal_places, layout.has_exponents)
        cases += 1
        queries += problem.queries.points.count
        _validate_case(problem, cases, layout, settings, pool)
    if not cases:
        raise InputError(1, "the input is empty")
    layout.expect_end()
    summary = f"HDU 4347 format, {counted(cases, 'case')}, {counted(queries, 'query', 'queries')}"
    return LegalInput(text, HDU, summary)


def _validate_assigned(problem: Problem, line: int, assignment: Assignment) -> None:
    """Hold the problem that starts at that line to the format, the sizes and the labels of its suite."""
    sizes, outcomes = sizes_of(problem), problem.reference.outcomes
    input_format = TRAINING if outcomes else HDU
    if input_format is not assignment.input_format:
        raise InputError(line, assignment.other_format_cause(input_format))
    if assignment.settings.k not in (None, sizes.k):
        raise InputError(line, f"k is {sizes.k}, but the suite is for -k {assignment.settings.k}")
    names = Sizes._fields if outcomes else ("n", "K", "m", "t")
    for name, size, largest in zip(names, sizes, assignment.largest, strict=True):
        if size > largest:
            raise InputError(line, f"{name} is {size}; the suite's file {RECORD_NAME} allows up to {largest}")
    if assignment.labels and isinstance(outcomes, Labels):
        for index, label in enumerate(outcomes.names):
            if not re.fullmatch(LABEL_KINDS[assignment.labels], label):
                row = outcomes.values.view().tolist().index(index)
                cause = f"the label {quoted(label)} does not fit the suite's --labels {assignment.labels}"
                raise InputError(line + 1 + row, cause)


def _validate_case(
    case: Problem, case_number: int, layout: LayoutChecker, settings: Settings, pool: Pool
) -> None:
    """Hold one case to the HDU 4347 statement. `layout` must be at its first line, and is moved past it."""
    points, queries, k_per_query = case.reference.points, case.queries.points, case.k
    assert isinstance(k_per_query, Buffer)
    header_line = layout.line
    first_query_line = header_line + points.count + 2
    layout.expect_lines(1, [2])
    layout.expect_lines(points.count, [points.dims])
    layout.expect_lines(1, [1])
    layout.expect_lines(queries.count, [points.dims, 1])

    _validate_size("n", points.count, header_line)
    _validate_size("K", points.dims, header_line)
    _validate_size("t", queries.count, first_query_line - 1)
    _validate_coordinates(points, header_line + 1, lines_each=1)
    _validate_coordinates(queries, first_query_line, lines_each=2)
    _, statement_max_k = HDU_BOUNDS["m"]
    max_k = min(points.count, statement_max_k)
    if k_per_query.largest() > max_k:
        query, k = next((query, k) for query, k in enumerate(k_per_query.view()) if k > max_k)
        bound = (
            f"n = {points.count}" if k <= statement_max_k else f"the statement's limit of {statement_max_k}"
        )
        raise InputError(first_query_line + 2 * query + 1, f"m is {k}, above {bound}")
    if tied := solver_for(case, settings, pool).tied_queries(pool):
        query, rank = next(iter(tied.items()))
        raise InputError(
            first_query_line + 2 * query,
            f"case {case_number}, query {query + 1}: the points at ranks {rank} and {rank + 1} "
            "tie in distance, but the statement guarantees that the nearest m+1 distances differ",
        )


def _validate_size(name: str, value: int, line: int) -> None:
    """Hold a value to the bounds that the statement gives under that name."""
    low, high = HDU_BOUNDS[name]
    if not low <= value <= high:
        raise InputError(line, f"{name} is {value}; the statement allows {low} to {high}")


def _validate_coordinates(points: Points, first_line: int, lines_each: int) -> None:
    """Hold the coordinates to the statement's limit. The points start at that line, and take so many each."""
    _, max_magnitude = HDU_BOUNDS["x"]
    if points.max_magnitude() > max_magnitude:
        index, x = next((index, x) for index, x in enumerate(points.values.view()) if abs(x) > max_magnitude)
        cause = f"coordinate {shortest(x)} is beyond the statement's limit of {max_magnitude} in magnitude"
        raise InputError(first_line + index // points.dims * lines_each, cause)


def _validate_training(problem: Problem, layout: LayoutChecker, settings: Settings, pool: Pool) -> str:
    """Check a whole input in the training format, and return its summary."""
    count, dims = problem.reference.points.count, problem.reference.points.dims
    query_count = problem.queries.points.count
    assert isinstance(problem.k, int)
    layout.expect_lines(1, [4])
    layout.expect_lines(count, [dims + 1], decimal_columns=dims + 1, has_label=not settings.regress)
    layout.expect_lines(query_count, [dims], decimal_columns=dims)
    layout.expect_end()
    if problem.k > count:
        raise InputError(1, f"k is {problem.k}, above n = {count}")
    queries = counted(query_count, "query", "queries")
    if tied := list(solver_for(problem, settings, pool).tied_queries(pool)):
        numbers = abridged([str(query + 1) for query in tied], ", ")
        cause = f"the answer hangs on a tie for {len(tied)} of {queries}: query {numbers}"
        raise InputError(2 + count + tied[0], cause)
    return f"training format, {counted(count, 'row')}, {queries}"
