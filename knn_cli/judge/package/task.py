"""Finds all that a package promises about its tests. The statement and the grammar are both made from it."""

import re
from decimal import ROUND_CEILING, Context, Decimal
from io import BytesIO
from math import ceil
from typing import NamedTuple

from knn_cli.core.dataset import Labels, Problem, Targets
from knn_cli.core.errors import KnnError, quoted
from knn_cli.core.limits import HDU_COORDINATE
from knn_cli.core.pool import Pool
from knn_cli.formats.registry import HDU
from knn_cli.formats.scan.stream import TokenStream
from knn_cli.generate.assignment import LABEL_KINDS, Assignment, Sizes, sizes_of
from knn_cli.generate.record import RECORD_NAME, Record
from knn_cli.generate.sizes import HDU_SIZES
from knn_cli.judge.check.validator import LegalInput
from knn_cli.solve.problems import read_problems
from knn_cli.solve.settings import Settings


class Extent(NamedTuple):
    """How far an input goes in the ways that an assignment leaves open, or the most that any input does."""

    cases: int
    points: int  # in all its cases together
    queries: int  # likewise
    coordinate: int  # the largest magnitude, rounded up
    target: int  # likewise, or 0 without targets
    decimal_places: int  # of coordinates and targets
    has_exponents: bool


class Survey(NamedTuple):
    """What one input holds."""

    command: str
    largest: Sizes
    extent: Extent
    labels: set[bytes]


class Task(NamedTuple):
    """What contestants are told. If the assignment of `classify` has no kind of labels, any token is one."""

    assignment: Assignment
    extent: Extent
    is_recorded: bool  # whether the assignment is a suite's, and not one that was inferred from the tests

    @property
    def fixed_k(self) -> int | None:
        """The k on the first line of every input, if there is a promise of that."""
        return self.assignment.settings.k if self.is_recorded else None

    def record_file(self, folder: str = "") -> dict[str, bytes]:
        """Return any record as a file in that folder, so that knn judges a package as it does the suite."""
        return {folder + RECORD_NAME: Record(self.assignment, {}).text()} if self.is_recorded else {}


def problems_in(text: bytes, settings: Settings, pool: Pool) -> list[Problem]:
    """Return the problems of a legal input."""
    return list(read_problems(TokenStream(BytesIO(text), pool), settings))


def survey(legal: LegalInput, settings: Settings, pool: Pool) -> Survey:
    """Measure an input. Raise KnnError if a label is not printed as it is written."""
    problems = problems_in(legal.text, settings, pool)
    sizes, outcomes = [sizes_of(problem) for problem in problems], problems[0].reference.outcomes
    datasets = [dataset for problem in problems for dataset in (problem.reference, problem.queries)]
    extent = Extent(
        len(problems),
        sum(size.n for size in sizes),
        sum(size.m for size in sizes),
        _rounded_up(max(dataset.points.max_magnitude() for dataset in datasets)),
        _rounded_up(max(map(abs, outcomes.values.view()))) if isinstance(outcomes, Targets) else 0,
        legal.max_decimal_places,
        legal.has_exponents,
    )
    labels = set(outcomes.names) if isinstance(outcomes, Labels) else set()
    if labels:
        _refuse_respelled_labels(legal.text, sizes[0].n, labels)
    command = "regress" if settings.regress else legal.input_format.command
    return Survey(command, _largest(sizes), extent, labels)


def task_for(surveys: list[Survey], recorded: Assignment | None, settings: Settings) -> Task:
    """Return the task for the surveyed inputs, which must keep to any recorded assignment."""
    assignment = recorded or _inferred_assignment(surveys, settings)
    extent = Extent(*map(max, zip(*(each.extent for each in surveys), strict=True)))
    if assignment.input_format is HDU:
        extent = extent._replace(coordinate=HDU_COORDINATE)
    return Task(assignment, extent, is_recorded=recorded is not None)


def _inferred_assignment(surveys: list[Survey], settings: Settings) -> Assignment:
    """Return the narrowest assignment for the inputs, or for HDU 4347 the one of its statement."""
    command, labels = surveys[0].command, set().union(*(each.labels for each in surveys))
    kinds = (
        kind for kind, pattern in LABEL_KINDS.items() if all(re.fullmatch(pattern, each) for each in labels)
    )
    largest = HDU_SIZES if command == "closest" else _largest([each.largest for each in surveys])
    return Assignment(command, settings, next(kinds, None) if labels else None, largest)


def _largest(sizes: list[Sizes]) -> Sizes:
    return Sizes(*map(max, zip(*sizes, strict=True)))


def _rounded_up(magnitude: float) -> int:
    """Round up to a whole number of two significant digits, which reads as a limit and gives nothing away."""
    return ceil(Context(prec=2, rounding=ROUND_CEILING).plus(Decimal(repr(magnitude))))


def _refuse_respelled_labels(text: bytes, row_count: int, printed: set[bytes]) -> None:
    """Raise KnnError at a label such as `2.0`, which knn prints as `2` and a contestant as it stands."""
    for line_number, row in enumerate(text.split(b"\n", row_count + 1)[1:-1], 2):
        if (label := row.rpartition(b" ")[2]) not in printed:
            raise KnnError(
                f"line {line_number}: knn prints the label {quoted(label)} in another spelling, which no "
                "contestant could guess; write each number in its shortest form"
            )
