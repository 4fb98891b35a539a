"""Runs each program on each test, several at once, and hands the results over in order."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from queue import SimpleQueue
from typing import NamedTuple, TypeVar

from knn_cli.core.errors import KnnError
from knn_cli.judge.run.programs import Program
from knn_cli.judge.run.runner import MEGABYTE, Runner
from knn_cli.judge.run.stored_tests import StoredTest
from knn_cli.judge.run.verdicts import Verdict, verdict_on_conduct
from knn_cli.judge.run.workspace import Workspace

Outcome = TypeVar("Outcome")


class RunResult(NamedTuple):
    program: Program
    test: StoredTest
    verdict: Verdict
    passed: bool
    seconds: float = 0
    wall_seconds: float = 0
    memory_mb: float = 0


class Grader:
    """`judge` gives the verdict on a test's output, and `passing` holds the codes that count as a pass."""

    def __init__(
        self,
        judge: Callable[[StoredTest, bytes], Verdict],
        passing: set[str],
        workspace: Workspace,
        jobs: int,
        fail_fast: bool,
    ) -> None:
        self.judge = judge
        self.passing = passing
        self.workspace = workspace
        self.jobs = jobs
        self.fail_fast = fail_fast
        self.idle: SimpleQueue[Runner] = SimpleQueue()
        self.first_failures: dict[Program, int] = {}

    def results(self, programs: list[Program], tests: list[StoredTest]) -> Iterator[RunResult]:
        """Program by program. With `fail_fast`, each one's end at its first failure."""
        for test in tests:
            test.refuse_bad_encoding()
        with ExitStack() as stack:
            for _ in range(self.jobs):
                self.idle.put(stack.enter_context(Runner(self.workspace)))
            threads = ThreadPoolExecutor(self.jobs)
            stack.callback(threads.shutdown, cancel_futures=True)
            # Compiling keeps ahead of running, so that no job waits for it.
            builds = [threads.submit(self._with_runner, program.prepare) for program in programs[: self.jobs]]
            runs = []
            for number, program in enumerate(programs):
                following = programs[number + self.jobs : number + self.jobs + 1]
                runs.append(
                    [
                        threads.submit(self._result, program, builds[number], test, at)
                        for at, test in enumerate(tests)
                    ]
                )
                builds += [threads.submit(self._with_runner, later.prepare) for later in following]
            for pending in runs:
                yield from self._in_order(pending)

    def _in_order(self, pending: list[Future[RunResult | None]]) -> Iterator[RunResult]:
        is_explained = False
        for future in pending:
            result = future.result()
            assert result
            if result.verdict.code == "RE" and not is_explained:  # a sanitizer is slow, so only the first
                result, is_explained = self._with_crash_site(result), True
            yield result
            if self.fail_fast and not result.passed:
                return

    def _with_crash_site(self, result: RunResult) -> RunResult:
        with Runner(self.workspace) as runner:
            site = result.program.crash_site(runner, result.test.input_path)
        return result._replace(verdict=result.verdict.explained(site))

    def _with_runner(self, work: Callable[..., Outcome], *arguments: str) -> Outcome:
        runner = self.idle.get()
        try:
            return work(runner, *arguments)
        finally:
            self.idle.put(runner)

    def _result(self, program: Program, build: Future[None], test: StoredTest, at: int) -> RunResult | None:
        build.result()
        if program.compile_error:
            return RunResult(program, test, Verdict("CE", program.compile_error), False)
        if self.fail_fast and self.first_failures.get(program, at) < at:
            return None
        execution = self._with_runner(program.run, test.input_path)
        try:
            verdict = verdict_on_conduct(execution, program.limits) or self.judge(test, execution.output)
        except KnnError as error:
            raise type(error)(f"test {test.name}: {error}") from None
        if verdict.code not in self.passing:
            self.first_failures[program] = min(self.first_failures.get(program, at), at)
        figures = (
            round(execution.seconds, 3),
            round(execution.wall_seconds, 3),
            round(execution.peak_bytes / MEGABYTE, 1),
        )
        return RunResult(program, test, verdict, verdict.code in self.passing, *figures)
