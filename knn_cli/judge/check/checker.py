"""Checks outputs against an answer that is computed afresh, one batch of queries at a time.

Where an output has the same text as knn's own, it passes at the cost of a memory comparison. Only a batch
that differs goes to a comparator, which parses it and allows for ties.
"""

from typing import BinaryIO, Protocol

from knn_cli.core.dataset import Problem
from knn_cli.core.errors import quoted
from knn_cli.core.pool import Pipeline, Pool
from knn_cli.core.result import Result
from knn_cli.formats.hdu import HEADING_START
from knn_cli.formats.scan.stream import TokenStream
from knn_cli.formats.write.records import plain_writer
from knn_cli.judge.check.printed import Printed
from knn_cli.judge.check.rejections import Malformed, Rejection
from knn_cli.judge.check.rules import CheckRules
from knn_cli.solve.problems import read_problems, solver_for
from knn_cli.solve.settings import Settings
from knn_cli.solve.solver import Solver


class Comparator(Protocol):
    """Decides whether printed answers to one problem are as good as knn's own."""

    def compare(self, result: Result, printed: Printed) -> None:
        """Read the printed answers to the result's queries, and raise Rejection at the first wrong one."""


class CheckedOutput:
    """One output, with how far it has been checked and its first fault, if one has been found."""

    def __init__(self, text: bytes) -> None:
        self.printed = Printed(text)
        self.is_empty = self.printed.at_end()
        self.fault: Rejection | None = None
        self.query_count = 0  # how many queries have been solved for it

    def finish(self) -> None:
        """After the last query, fault any text that is left over, and explain a fault in an empty output."""
        if self.fault and self.is_empty:
            self.fault = Malformed("printed nothing")
        elif not self.fault and not self.printed.at_end():
            line, extra = self.printed.line_number(), quoted(self.printed.rest_of_line())
            self.fault = Malformed(f"extra output after the last answer, on line {line}: {extra}")


class ProblemCheck:
    """The check of one of the input's problems, against any number of outputs. Cases count from 1."""

    def __init__(
        self, problem: Problem, case_number: int, solver: Solver, settings: Settings, rules: CheckRules
    ) -> None:
        self._case_number = case_number
        self._solver = solver
        self._no_answer = settings.no_answer()
        self._rules = rules
        self._writer = plain_writer(problem, self._no_answer)
        self._lists_points = problem.reference.outcomes is None
        self._comparators: dict[CheckedOutput, Comparator] = {}  # for the outputs that have needed one

    def solve(self, queries: range) -> tuple[Result, memoryview]:
        """Return knn's own answers to those queries, and their text. Any thread may call this."""
        result = self._solver.solve(queries)
        return result, self._writer.write(result)

    def compare(self, result: Result, text: memoryview, output: CheckedOutput) -> None:
        """Check the output's next answers against what `solve` returned. Batches must come in order."""
        output.query_count += result.neighbours.size
        # If the next heading does not follow, the output's last list may go on beyond ours.
        following = HEADING_START if self._lists_points else b""
        if output.fault or output.printed.skip_identical(text, following):
            return
        if output not in self._comparators:
            self._comparators[output] = self._new_comparator()
        try:
            self._comparators[output].compare(result, output.printed)
        except Rejection as fault:
            output.fault = fault

    def _new_comparator(self) -> Comparator:
        if self._lists_points:
            from knn_cli.judge.check.point_lists import PointListComparator

            return PointListComparator(self._solver, self._case_number, self._rules)
        from knn_cli.judge.check.predictions import prediction_comparator

        return prediction_comparator(self._solver, self._no_answer, self._rules)


def check_outputs(
    source: BinaryIO,
    outputs: list[bytes],
    settings: Settings,
    pool: Pool,
    rules: CheckRules,
    *,
    trusts_input: bool = False,
) -> list[CheckedOutput]:
    """Check each of the outputs against the input in `source`, which is solved only once for them all.

    A fault in the input raises KnnError. So that none is missed, the input is read to its end even when every
    output has failed, unless `trusts_input` says that it is known to have no fault.
    """
    checked = [CheckedOutput(text) for text in outputs]

    def have_all_failed() -> bool:
        return all(output.fault for output in checked)

    def compare(solved: tuple[Result, memoryview], check: ProblemCheck) -> None:
        for output in checked:
            check.compare(*solved, output)

    pipeline = Pipeline(pool, compare)
    for case_number, problem in enumerate(read_problems(TokenStream(source, pool), settings), 1):
        if have_all_failed():
            if trusts_input:
                break
            continue
        solver = solver_for(problem, settings, pool)
        check = ProblemCheck(problem, case_number, solver, settings, rules)
        for batch in solver.batches():
            if have_all_failed():
                break
            pipeline.add(check.solve, batch, context=(check,), small=solver.is_small)
    pipeline.drain()
    for output in checked:
        output.finish()
    return checked
