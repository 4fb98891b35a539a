"""Streams problems through their solvers to the output, in order and in bounded memory."""

from __future__ import annotations

from io import BytesIO
from time import perf_counter

from knn_cli.core.observer import Observer
from knn_cli.core.pool import Pipeline
from knn_cli.formats.scan.stream import TokenStream
from knn_cli.solve.problems import read_problems, solver_for
from knn_cli.solve.styles import Style

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import BinaryIO

    from knn_cli.core.pool import Pool
    from knn_cli.core.problem import Case, Prediction, Problem
    from knn_cli.formats.input_format import InputFormat
    from knn_cli.solve.settings import Settings
    from knn_cli.solve.solver import Solver

FEW_QUERIES = 1000  # after a case with fewer, the next may be tiny


class AnswerStream:
    """`seconds` is the calling thread's time in each phase; other threads overlap them."""

    def __init__(
        self, settings: Settings, pool: Pool, output: BinaryIO, observer: Observer, style: Style | None = None
    ) -> None:
        self.settings = settings
        self.pool = pool
        self.output = output
        self.observer = observer
        self.style = style or Style()
        self.pipeline = Pipeline(pool, self._write)
        self.seconds = dict.fromkeys(["read", "build", "search", "write"], 0.0)
        self.indexes: dict[str, None] = {}  # in order of first use
        self.noted = False
        self.clock = perf_counter()

    def solve_stream(self, source: BinaryIO, form: InputFormat | None) -> None:
        stream = TokenStream(source, self.pool)
        stream.on_idle = self._idle
        stream.on_read = lambda size: self.observer.progress("bytes read", size)
        problems = read_problems(stream, form, self.settings)
        is_plain = type(self.style) is Style and self.settings.index == "auto"
        is_plain &= self.settings.radius is None and self.settings.build_metric().is_plain()
        self.solve(self._with_small_cases(problems, stream) if is_plain else problems)

    def _with_small_cases(
        self, problems: Iterable[Case | Prediction], stream: TokenStream
    ) -> Iterator[Case | Prediction]:
        for problem in problems:
            yield problem
            chunk = stream.chunk
            if (
                chunk.position < chunk.count
                and problem.queries.count < FEW_QUERIES
                and stream.at_line_start()
            ):
                from knn_cli.solve.small_cases import answer_small_cases

                if text := answer_small_cases(chunk, self.settings.build_metric().fold):
                    self.pipeline.add(bytes, text, context=(0, 0), small=True)

    def solve(self, problems: Iterable[Problem]) -> None:
        try:
            for number, problem in enumerate(problems, 1):
                self._spent("read")
                self.observer.progress("indexing case", number)
                solver = solver_for(
                    problem, self.settings, self.pool, overwrites=not self.style.looks_at_ties
                )
                self._spent("build")
                self._answer(solver, *self.style.printer(problem, number, solver, self.settings))
                self._spent("search")
        finally:
            self._flush()  # the answers before an error stand

    def _answer(self, solver: Solver, heading: bytes, text: Callable[[range], bytes]) -> None:
        self.indexes[solver.searcher.index.name] = None
        if solver.note and not self.noted:
            self.noted = True
            self.observer.note(solver.note)
        if heading:
            self.pipeline.add(bytes, heading, context=(0, 0), small=True)
        total, small = solver.searcher.queries.count, solver.searcher.is_small()
        self.observer.progress("queries answered", 0, total)
        for batch in solver.batches():
            self.pipeline.add(text, batch, context=(batch.stop, total), small=small)

    def _write(self, text: bytes, done: int, total: int) -> None:
        self._spent("search")
        self.observer.write(self.output, text)
        self.observer.progress("queries answered", done, total)
        self._spent("write")

    def _flush(self) -> None:
        self.pipeline.drain()
        self.output.flush()
        self._spent("write")

    def _idle(self) -> None:
        self._flush()
        self.observer.clear()

    def _spent(self, phase: str) -> None:
        before, self.clock = self.clock, perf_counter()
        self.seconds[phase] += self.clock - before


def answer_text(text: bytes, settings: Settings, pool: Pool) -> bytes:
    """Solves an input held in memory."""
    answers = BytesIO()
    AnswerStream(settings, pool, answers, Observer()).solve_stream(BytesIO(text), None)
    return answers.getvalue()
