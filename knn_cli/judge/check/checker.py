"""Checks outputs against a recomputed answer. Text equal to ours passes; the rest goes to a referee."""

from itertools import takewhile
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
    def judge(self, result: Result, printed: Printed) -> None:
        """Reads on past those queries' answers, and raises Rejection at the first wrong one."""


class CheckedOutput:
    """One output, and its first fault if it has any."""

    def __init__(self, text: bytes) -> None:
        self.printed = Printed(text)
        self.is_empty = self.printed.at_end()
        self.fault: Rejection | None = None
        self.queries = 0

    def finish(self) -> None:
        if self.fault and self.is_empty:
            self.fault = Malformed("printed nothing; does it write to a file, through a leftover freopen?")
        elif not self.fault and not self.printed.at_end():
            line, extra = self.printed.line_number(), quoted(self.printed.rest_of_line())
            self.fault = Malformed(f"extra output after the last answer, on line {line}: {extra}")


class ProblemCheck:
    """One problem of the input, against each output."""

    def __init__(
        self, problem: Problem, number: int, solver: Solver, settings: Settings, rules: CheckRules
    ) -> None:
        self.number = number
        self.solver = solver
        self.none = settings.no_answer()
        self.rules = rules
        self.writer = plain_writer(problem, self.none)
        self.lists_points = problem.reference.outcomes is None
        self.comparators: dict[CheckedOutput, Comparator] = {}

    def solve(self, numbers: range) -> tuple[Result, bytes]:
        result = self.solver.solve(numbers)
        return result, self.writer.write(result)

    def compare(self, result: Result, text: bytes, output: CheckedOutput) -> None:
        output.queries += result.neighbours.size
        if output.fault or output.printed.skip_identical(text, HEADING_START if self.lists_points else b""):
            return
        if output not in self.comparators:
            self.comparators[output] = self._new_comparator()
        try:
            self.comparators[output].judge(result, output.printed)
        except Rejection as fault:
            output.fault = fault

    def _new_comparator(self) -> Comparator:
        if self.lists_points:
            from knn_cli.judge.check.point_lists import PointListComparator

            return PointListComparator(self.solver, self.number, self.rules)
        from knn_cli.judge.check.comparators import prediction_comparator

        return prediction_comparator(self.solver, self.none, self.rules)  # type: ignore[arg-type]


def check_outputs(
    source: BinaryIO,
    outputs: list[bytes],
    settings: Settings,
    pool: Pool,
    rules: CheckRules,
    is_sound: bool = False,
) -> list[CheckedOutput]:
    """Unless it `is_sound`, the input is read to its end whatever the outputs hold, to report any fault."""
    checked = [CheckedOutput(text) for text in outputs]

    def compare(solved: tuple[Result, bytes], check: ProblemCheck) -> None:
        for output in checked:
            check.compare(*solved, output)

    pipeline = Pipeline(pool, compare)
    for number, problem in enumerate(read_problems(TokenStream(source, pool), settings), 1):
        if all(output.fault for output in checked):
            if is_sound:
                break
            continue
        solver = solver_for(problem, settings, pool)
        check = ProblemCheck(problem, number, solver, settings, rules)
        for batch in takewhile(lambda _: not all(output.fault for output in checked), solver.batches()):
            pipeline.add(check.solve, batch, context=(check,), small=solver.is_small)
    pipeline.drain()
    for output in checked:
        output.finish()
    return checked
