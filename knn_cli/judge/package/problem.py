"""Makes a problem ready to pack: legal tests, their one right answer, and a solution that gives it."""

from collections.abc import Iterator
from math import ceil
from typing import NamedTuple

from knn_cli.core.errors import InputError, KnnError
from knn_cli.core.observer import Observer
from knn_cli.core.pool import Pool
from knn_cli.formats.input_format import InputFormat
from knn_cli.judge.check.printed import normalised
from knn_cli.judge.check.validator import LegalInput, validate_input
from knn_cli.judge.package.tasks import TASK_BUILDERS, Task
from knn_cli.judge.run.grading import Grader
from knn_cli.judge.run.programs import SourceProgram
from knn_cli.judge.run.stored_tests import StoredTest
from knn_cli.judge.run.verdicts import Verdict, verdict_by_diff
from knn_cli.judge.run.workspace import Workspace
from knn_cli.solve.settings import Settings
from knn_cli.solve.streaming import answer_text

TIME_MULTIPLIER = 3  # the time limit is this many times the solution's slowest run
MAX_SAMPLE_LINES = 60  # as many as a statement can show


class PackedTest(NamedTuple):
    """A legal test in memory, with its right answer and the words, if any, that say what it is for."""

    name: str
    input: bytes
    answer: bytes
    purpose: str


class PackagedProblem(NamedTuple):
    """All that any package format needs to know about a problem."""

    task: Task
    samples: list[PackedTest]  # the tests that the statement shows
    secrets: list[PackedTest]  # the others, or all of them if there are no others
    solution: SourceProgram
    seconds: int  # the time limit
    memory_mb: int


def numbered(tests: list[PackedTest]) -> Iterator[tuple[str, PackedTest]]:
    """Pair each test with its number from 1, padded with zeros because judges sort names as text."""
    digits = max(len(str(len(tests))), 2)
    return ((f"{number:0{digits}}", test) for number, test in enumerate(tests, 1))


def prepare_problem(
    stored: list[StoredTest],
    solution: SourceProgram,
    settings: Settings,
    workspace: Workspace,
    pool: Pool,
    observer: Observer,
) -> PackagedProblem:
    """Validate and solve the tests, of which there must be some, and time the solution on them.

    Raise KnnError if a test is illegal, or if the solution fails one. The samples are the tests with "sample"
    in their names, or else one that is chosen for its length.
    """
    inputs: list[LegalInput] = []
    tests: dict[StoredTest, PackedTest] = {}
    for test in stored:
        observer.progress("tests validated", len(tests), len(stored))
        try:
            legal = _legal_input(test, inputs[0].input_format if inputs else None, settings, pool)
            answer = _right_answer(test, legal.text, settings, pool)
        except KnnError as error:
            raise KnnError(f"test {test.name}: {error}") from None
        inputs.append(legal)
        tests[test] = PackedTest(test.name, legal.text, answer, test.purpose())
    metric_name = settings.metric.title()
    if settings.power:
        metric_name += f" (with power {settings.power})"
    task = TASK_BUILDERS[inputs[0].input_format](metric_name, inputs, pool)
    seconds = max(ceil(TIME_MULTIPLIER * _slowest_run(solution, tests, workspace, observer)), 1)
    everything = list(tests.values())
    samples = [test for test in everything if "sample" in test.name.lower()] or [_likely_sample(everything)]
    secrets = [test for test in everything if test not in samples] or everything
    return PackagedProblem(task, samples, secrets, solution, seconds, ceil(solution.limits.memory_mb))


def _legal_input(
    test: StoredTest, input_format: InputFormat | None, settings: Settings, pool: Pool
) -> LegalInput:
    """Read and validate the test's input, which must be in that format if one is given."""
    test.refuse_bad_encoding()
    with open(test.input_path, "rb") as source:
        legal = validate_input(source.read(), settings, pool)
    if input_format not in (None, legal.input_format):
        raise InputError(1, f"it is in the {legal.input_format.title} format, unlike the tests before it")
    return legal


def _right_answer(test: StoredTest, text: bytes, settings: Settings, pool: Pool) -> bytes:
    """Solve the test's input. Raise KnnError if its stored answer differs in more than whitespace."""
    answer, stored = answer_text(text, settings, pool), test.answer()
    if stored and (verdict := verdict_by_diff(normalised(stored), answer)).code == "WA":
        raise KnnError(f"its stored answer is not the one right answer: {verdict.diagnosis}")
    return answer


def _slowest_run(
    solution: SourceProgram, tests: dict[StoredTest, PackedTest], workspace: Workspace, observer: Observer
) -> float:
    """Return the most CPU seconds that the solution takes on a test. Raise KnnError if it fails one."""

    def by_diff(test: StoredTest, output: bytes) -> Verdict:
        """Compare as the real judge will. Every judge ignores whitespace at the end of a line."""
        lines = [line.rstrip() + b"\n" for line in normalised(output).rstrip().splitlines()]
        return verdict_by_diff(b"".join(lines), tests[test].answer)

    grader = Grader(by_diff, {"AC"}, workspace, jobs=1, fail_fast=True)
    results = list(grader.results([solution], list(tests)))
    if not results[-1].passed:
        code, diagnosis = results[-1].verdict
        place = "" if solution.compile_error else f" on test {results[-1].test.name}"
        raise KnnError(f"{solution.name} gets {code}{place}: {diagnosis}")
    if solution.dialect != solution.language.dialects[0]:
        observer.note(
            f"{solution.name} compiles only with {' '.join(solution.dialect)}, which the judge may not use"
        )
    return max(result.seconds for result in results)


def _likely_sample(tests: list[PackedTest]) -> PackedTest:
    """Return the longest test that is short enough to show, or else the shortest of all."""
    lengths = {test: (test.input + test.answer).count(b"\n") for test in tests}
    showable = [test for test in tests if lengths[test] <= MAX_SAMPLE_LINES]
    return max(showable, key=lengths.__getitem__) if showable else min(tests, key=lengths.__getitem__)
