"""Checks outputs against a recomputed answer. Text equal to ours passes; the rest goes to a referee."""

from collections.abc import Callable
from functools import cache, partial
from typing import TYPE_CHECKING, BinaryIO

from knn_cli.core.errors import quoted
from knn_cli.core.pool import Pipeline, Pool
from knn_cli.formats.scan.stream import TokenStream
from knn_cli.judge.check.printed import Printed
from knn_cli.judge.check.rejections import Malformed, Rejection
from knn_cli.solve.problems import read_problems, solver_for
from knn_cli.solve.settings import Settings
from knn_cli.solve.solver import Solver

if TYPE_CHECKING:
    from knn_cli.judge.check.referees import ClosestReferee, PredictionReferee

    Referee = ClosestReferee | PredictionReferee


class Checked:
    """One output, and its first fault if it has any."""

    def __init__(self, text: bytes) -> None:
        self.printed = Printed(text)
        self.fault: Rejection | None = None
        self.queries = 0

    def compare(self, expected: bytes, start: int, end: int, referee: Callable[[], "Referee"]) -> None:
        """`expected` is our answer to the queries from `start` to `end`."""
        self.queries += end - start
        if self.fault or self.printed.skip_identical(expected):
            return
        opener, at = referee().opener, 0
        try:
            while True:
                matched, at = self.printed.skip_records(expected, at, opener, referee().judges_means)
                start += matched
                if start == end:
                    return
                record_end = expected.find(b"\n" + opener, at) + 1 or len(expected)
                referee().judge(start, expected[at:record_end], self.printed)
                start, at = start + 1, record_end
        except Rejection as fault:
            self.fault = fault

    def finish(self) -> None:
        if not self.fault and not self.printed.at_end():
            line = self.printed.line_number()
            self.fault = Malformed(
                f"extra output after the last answer, on line {line}: {quoted(self.printed.line(1)[0])}"
            )


def _referee_for(solver: Solver, case_number: int, strict: bool) -> "Referee":
    from knn_cli.judge.check.referees import referee_for

    return referee_for(solver, case_number, strict)


def check_outputs(
    source: BinaryIO, outputs: list[bytes], settings: Settings, pool: Pool, strict: bool = False
) -> list[Checked]:
    """Reads the input to its end whatever the outputs hold, so that a bad input is always reported."""
    checked = [Checked(text) for text in outputs]

    def compare(expected: bytes, start: int, end: int, referee: Callable[[], "Referee"]) -> None:
        for output in checked:
            output.compare(expected, start, end, referee)

    pipeline = Pipeline(pool, compare)
    for number, problem in enumerate(read_problems(TokenStream(source, pool), None, settings), 1):
        if all(output.fault for output in checked):
            continue
        solver = solver_for(problem, settings, pool)
        referee = cache(partial(_referee_for, solver, number, strict))
        for start, end in solver.batches():
            pipeline.add(
                solver.text, start, end, context=(start, end, referee), small=solver.searcher.is_small()
            )
    pipeline.drain()
    for output in checked:
        output.finish()
    return checked
