"""Runs each submission on each test, several at once, and hands the results over in order."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from queue import SimpleQueue
from typing import NamedTuple

from knn_cli.core.errors import KnnError
from knn_cli.judge.run.building import Builder, CompileError, limits_for
from knn_cli.judge.run.programs import Program
from knn_cli.judge.run.run_verdicts import explained, verdict_on_run
from knn_cli.judge.run.runner import MEGABYTE, Limits, Runner
from knn_cli.judge.run.stored_tests import StoredTest
from knn_cli.judge.run.verdicts import Verdict
from knn_cli.judge.run.workspace import Workspace
from knn_cli.judge.submissions.submission import Submission


class RunResult(NamedTuple):
    """How one submission did on one test."""

    submission: Submission
    program: Program | None  # None if it could not be built, or not be judged
    limits: Limits  # with its language's time factor and memory allowance
    test: StoredTest
    verdict: Verdict
    passed: bool = False
    seconds: float = 0  # of CPU time
    wall_seconds: float = 0
    memory_mb: float = 0  # the peak, rounded to a tenth

    @property
    def has_run(self) -> bool:
        """Whether the verdict comes from a run on this test, and so is neither CE nor NJ."""
        return self.program is not None


class Grader:
    """Runs submissions on tests, `jobs` at a time.

    `judge` gives the verdict on the output of a run, and must be thread-safe. `passing` holds the verdict
    codes that count as a pass.
    """

    def __init__(
        self,
        builder: Builder,
        judge: Callable[[StoredTest, bytes], Verdict],
        passing: set[str],
        workspace: Workspace,
        *,
        jobs: int,
        fail_fast: bool,
    ) -> None:
        self.builder = builder
        self.judge = judge
        self.passing = passing
        self.workspace = workspace
        self.jobs = jobs
        self.fail_fast = fail_fast
        self.idle: SimpleQueue[Runner] = SimpleQueue()  # the runners that no job is using
        self.first_failures: dict[str, int] = {}  # the earliest test that each is known to fail, by index

    def results(self, submissions: list[Submission], tests: list[StoredTest]) -> Iterator[RunResult]:
        """Build and run the submissions, whose names must differ, and yield the results of one after another.

        With `fail_fast`, each one's results end with its first failure. If there is only one, a fault that is
        not its author's, such as a missing compiler, raises KnnError. Among several it gets the verdict NJ.
        """
        for test in tests:
            test.refuse_bad_encoding()
        build = partial(self._build, is_alone=len(submissions) == 1)
        with ExitStack() as stack:
            for _ in range(self.jobs):
                self.idle.put(stack.enter_context(Runner(self.workspace)))
            # A spare thread starts the next run while the last is judged, unless that may be a run too many.
            threads = ThreadPoolExecutor(self.jobs if self.fail_fast else self.jobs + 1)
            stack.callback(threads.shutdown, cancel_futures=True)
            # Compiling keeps ahead of running, so that no job waits for it.
            builds = [threads.submit(build, submission) for submission in submissions[: self.jobs]]
            runs = []
            for index, submission in enumerate(submissions):
                runs.append(
                    [
                        threads.submit(self._result, submission, builds[index], test, test_index)
                        for test_index, test in enumerate(tests)
                    ]
                )
                following = submissions[index + self.jobs : index + self.jobs + 1]
                builds += [threads.submit(build, later) for later in following]
            for pending in runs:
                yield from self._in_order(pending)

    def _in_order(self, pending: list[Future[RunResult | None]]) -> Iterator[RunResult]:
        """Yield one submission's results as they become ready, and explain the first failure of each kind."""
        seen_codes = {"AC"}
        for future in pending:
            result = future.result()
            assert result
            if result.program and result.verdict.code not in seen_codes:
                seen_codes.add(result.verdict.code)
                with Runner(self.workspace) as runner:
                    verdict = explained(result.verdict, result.program, runner, result.test.input_path)
                result = result._replace(verdict=verdict)
            yield result
            if self.fail_fast and not result.passed:
                return

    @contextmanager
    def _idle_runner(self) -> Iterator[Runner]:
        runner = self.idle.get()
        try:
            yield runner
        finally:
            self.idle.put(runner)

    def _build(self, submission: Submission, *, is_alone: bool) -> Program | Verdict:
        """Return the submission's program, or the verdict that it gets on every test for having none."""
        if submission.fault:
            return Verdict("NJ", submission.fault)
        try:
            with self._idle_runner() as runner:
                return self.builder.build(submission, runner)
        except CompileError as error:
            return Verdict("CE", str(error))
        except KnnError as error:
            if is_alone:
                raise
            return Verdict("NJ", str(error))

    def _result(
        self, submission: Submission, build: Future[Program | Verdict], test: StoredTest, test_index: int
    ) -> RunResult | None:
        """Wait for the submission's build, and run it on the test. Return None if `fail_fast` skips that."""
        program = build.result()
        if isinstance(program, Verdict):
            return RunResult(submission, None, limits_for(submission, self.builder.limits), test, program)
        if self.fail_fast and self.first_failures.get(submission.name, test_index) < test_index:
            return None
        with self._idle_runner() as runner:
            execution = program.run(runner, test.input_path)
        try:
            verdict = verdict_on_run(execution, program, partial(self.judge, test))
        except KnnError as error:
            raise type(error)(f"test {test.name}: {error}") from None
        passed = verdict.code in self.passing
        if not passed:
            self.first_failures[submission.name] = min(
                self.first_failures.get(submission.name, test_index), test_index
            )
        figures = (
            round(execution.seconds, 3),
            round(execution.wall_seconds, 3),
            round(execution.peak_bytes / MEGABYTE, 1),
        )
        return RunResult(submission, program, program.limits, test, verdict, passed, *figures)
