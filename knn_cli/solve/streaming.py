"""Streams problems through their solvers to the output, in order and in bounded memory."""

from __future__ import annotations

from io import BytesIO
from time import perf_counter

from knn_cli.core.errors import counted
from knn_cli.core.observer import Observer
from knn_cli.core.pool import Pipeline
from knn_cli.formats.registry import HDU
from knn_cli.formats.scan.stream import TokenStream
from knn_cli.solve.output_options import OutputOptions
from knn_cli.solve.problems import settle_format, solver_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import BinaryIO

    from knn_cli.core.dataset import Problem
    from knn_cli.core.pool import Pool
    from knn_cli.formats.input_format import InputFormat
    from knn_cli.formats.write.records import Writer
    from knn_cli.solve.settings import Settings
    from knn_cli.solve.solver import Solver

FEW_QUERIES = 1000  # after a case with fewer, the next may be tiny
# The options that `tiny_cases.py` implements. Any other that is given turns that fast path off.
TINY_CASE_OPTIONS = {"metric", "power"}


class AnswerStream:
    """Solves problems, and writes their answers to `output` as soon as they are ready."""

    def __init__(
        self, settings: Settings, printing: OutputOptions, pool: Pool, output: BinaryIO, observer: Observer
    ) -> None:
        self.settings = settings
        self.printing = printing
        self.pool = pool
        self.output = output
        self.observer = observer
        # The calling thread's time in each phase. Other threads overlap them.
        self.seconds = dict.fromkeys(["read", "build", "search", "write"], 0.0)
        self.index_names: dict[str, None] = {}  # in order of first use
        self._pipeline = Pipeline(pool, self._write)
        self._has_noted_k = False
        self._cut_ties: list[int] = []  # each batch's count; any thread may append
        self._clock = perf_counter()

    def solve_input(self, source: BinaryIO, expected: InputFormat | None = None) -> None:
        """Solve an input in a judge format. Without an `expected` format, its first line decides."""
        stream = TokenStream(
            source,
            self.pool,
            on_idle=self._idle,
            on_read=lambda size: self.observer.progress("bytes read", size),
        )
        if not stream.more():
            return
        input_format = settle_format(stream, expected, self.settings)
        problems = input_format.read(stream, regress=self.settings.regress)
        if input_format is HDU and self._allows_tiny_cases():
            problems = self._without_tiny_cases(problems, stream)
        self.solve(problems)

    def solve(self, problems: Iterable[Problem]) -> None:
        """Solve those problems, whose coordinates may be overwritten. Answers before an error still stand."""
        try:
            for case_number, problem in enumerate(problems, 1):
                self._charge_time("read")
                self.observer.progress("indexing case", case_number)
                writer = self._writer_for(problem, case_number)
                if not (writer.reads_points or self.printing.as_json):  # JSON needs them to find ties
                    problem.release_points()
                solver = solver_for(
                    problem, self.settings, self.pool, self.observer, marks_ties=self.printing.as_json
                )
                self._charge_time("search" if solver.prepared.is_searched else "build")
                self._answer(solver, writer)
                self._charge_time("search")
        finally:
            self._flush()
        if count := sum(self._cut_ties):
            queries = counted(count, "query", "queries")
            self.observer.note(
                f"a tie for the last neighbour was cut in {queries}; --ties all prints every row"
            )

    def _allows_tiny_cases(self) -> bool:
        """Return whether `tiny_cases.py` can serve every option that was given."""
        metric = self.settings.build_metric()
        given = {*self.settings.given, *self.printing.given}
        return given <= TINY_CASE_OPTIONS and metric.is_p_norm and metric.power <= 2

    def _without_tiny_cases(self, cases: Iterator[Problem], stream: TokenStream) -> Iterator[Problem]:
        """Answer each run of tiny cases here, and yield the other cases."""
        self._answer_tiny_cases(stream)
        for case in cases:
            yield case
            if case.queries.points.count < FEW_QUERIES and stream.at_line_start():
                self._answer_tiny_cases(stream)

    def _answer_tiny_cases(self, stream: TokenStream) -> None:
        """Answer the run of tiny cases, if any, that comes next among the tokens already scanned."""
        if stream.chunk.position < stream.chunk.count:
            from knn_cli.solve.tiny_cases import answer_tiny_cases

            if text := answer_tiny_cases(stream.chunk, self.settings.build_metric()):
                self.index_names["brute"] = None
                self._write_next(text)

    def _writer_for(self, problem: Problem, case_number: int) -> Writer:
        from knn_cli.formats.write import records

        printing, reference = self.printing, problem.reference
        if printing.array_ending:
            from knn_cli.formats.vectors.row_writer import WRITERS

            assert self.settings.k
            return WRITERS[printing.array_ending](problem, self.settings.k, self.settings.metric)
        if printing.as_json:
            with_rows, with_ranks = not self.settings.centroid, self.settings.ties == "all"
            return records.json_writer(problem, case_number, with_rows=with_rows, with_ranks=with_ranks)
        if printing.as_csv or printing.probabilities or (reference.is_table and not reference.outcomes):
            return records.csv_writer(problem, self.settings.no_answer(), with_shares=printing.probabilities)
        return records.plain_writer(problem, self.settings.no_answer())

    def _answer(self, solver: Solver, writer: Writer) -> None:
        """Queue a job for each batch of the solver's queries. Some may still be running when this returns."""

        def text_of(queries: range) -> memoryview:
            if self.printing.as_json:
                result = solver.solve_with_ties(queries, with_votes=True)
            else:
                result = solver.solve(queries, with_votes=self.printing.probabilities)
            if unanswerable := solver.problem.queries.unanswerable_rows:
                result.withhold(unanswerable)
            if result.cut_ties:
                self._cut_ties.append(result.cut_ties)
            return writer.write(result)

        self.index_names[solver.index_name] = None
        if solver.note and not self._has_noted_k:
            self._has_noted_k = True
            self.observer.note(solver.note)
        if writer.header:
            self._write_next(writer.header)
        total = solver.problem.queries.points.count
        self.observer.progress("queries answered", 0, total)
        for batch in solver.batches():
            self._pipeline.add(text_of, batch, context=(batch.stop, total), small=solver.is_small)
        if writer.trailer:
            self._pipeline.drain()
            for text in writer.trailer():
                self._write_next(text)

    def _write_next(self, text: bytes) -> None:
        """Write text that needs no job, after all that the jobs so far will write."""
        self._pipeline.drain()
        self._write(text, done=0, total=0)

    def _write(self, text: bytes | memoryview, done: int, total: int) -> None:
        """Write one batch's text, with which `done` of the problem's `total` queries are answered."""
        self._charge_time("search")
        self.observer.write(self.output, text)
        self.observer.progress("queries answered", done, total)
        self._charge_time("write")

    def _flush(self) -> None:
        self._pipeline.drain()
        self.output.flush()
        self._charge_time("write")

    def _idle(self) -> None:
        """Write all pending answers before waiting for input, as its writer may be waiting for them."""
        self._flush()
        self.observer.clear()

    def _charge_time(self, phase: str) -> None:
        """Charge the time since the last call to that phase."""
        before, self._clock = self._clock, perf_counter()
        self.seconds[phase] += self._clock - before


def answer_text(text: bytes, settings: Settings, pool: Pool) -> bytes:
    """Return the answers to an input in a judge format that is held in memory."""
    answers = BytesIO()
    AnswerStream(settings, OutputOptions(), pool, answers, Observer()).solve_input(BytesIO(text))
    return answers.getvalue()
