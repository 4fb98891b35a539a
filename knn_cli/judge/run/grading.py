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
from knn_cli.judge.run.verdicts import Verdict, verdict_on_execution
from knn_cli.judge.run.workspace import Workspace

Returned = TypeVar("Returned")


class RunResult(NamedTuple):
    """How one program did on one test."""

    program: Program
    test: StoredTest
    verdict: Verdict
    passed: bool
    seconds: float = 0  # of CPU time
    wall_seconds: float = 0
    memory_mb: float = 0  # the peak, rounded to a tenth


class Grader:
    """Runs programs on tests, `jobs` at a time.

    `judge` gives the verdict on the output of a run that ended well, and must be thread-safe. `passing` holds
    the verdict codes that count as a pass.
    """

    def __init__(
        self,
        judge: Callable[[StoredTest, bytes], Verdict],
        passing: set[str],
        workspace: Workspace,
        *,
        jobs: int,
        fail_fast: bool,
    ) -> None:
        self.judge = judge
        self.passing = passing
        self.workspace = workspace
        self.jobs = jobs
        self.fail_fast = fail_fast
        self.idle: SimpleQueue[Runner] = SimpleQueue()  # the runners that no job is using
        self.first_failures: dict[Program, int] = {}  # the earliest test that each is known to fail, by index

    def results(self, programs: list[Program], tests: list[StoredTest]) -> Iterator[RunResult]:
        """Compile and run the programs, and yield their results program by program and test by test.

        With `fail_fast`, each program's results end with its first failure.
        """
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
            for index, program in enumerate(programs):
                following = programs[index + self.jobs : index + self.jobs + 1]
                runs.append(
                    [
                        threads.submit(self._result, program, builds[index], test, test_index)
                        for test_index, test in enumerate(tests)
                    ]
                )
                builds += [threads.submit(self._with_runner, later.prepare) for later in following]
            for pending in runs:
                yield from self._in_order(pending)

    def _in_order(self, pending: list[Future[RunResult | None]]) -> Iterator[RunResult]:
        """Yield one program's results as they become ready, with the site of its first crash added."""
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
        return result._replace(verdict=result.verdict.with_crash_site(site))

    def _with_runner(self, work: Callable[..., Returned], *arguments: str) -> Returned:
        """Borrow an idle runner, and return what `work` returns when given it and the arguments."""
        runner = self.idle.get()
        try:
            return work(runner, *arguments)
        finally:
            self.idle.put(runner)

    def _result(
        self, program: Program, build: Future[None], test: StoredTest, test_index: int
    ) -> RunResult | None:
        """Wait for the program's build, and run it on the test. Return None if `fail_fast` skips that."""
        build.result()
        if program.compile_error:
            return RunResult(program, test, Verdict("CE", program.compile_error), passed=False)
        if self.fail_fast and self.first_failures.get(program, test_index) < test_index:
            return None
        execution = self._with_runner(program.run, test.input_path)
        try:
            verdict = verdict_on_execution(execution, program.limits) or self.judge(test, execution.output)
        except KnnError as error:
            raise type(error)(f"test {test.name}: {error}") from None
        if verdict.code not in self.passing:
            self.first_failures[program] = min(self.first_failures.get(program, test_index), test_index)
        figures = (
            round(execution.seconds, 3),
            round(execution.wall_seconds, 3),
            round(execution.peak_bytes / MEGABYTE, 1),
        )
        return RunResult(program, test, verdict, verdict.code in self.passing, *figures)
