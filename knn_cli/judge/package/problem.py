"""A problem that is ready to pack: legal tests, their one right answer, and a solution that gives it."""

from collections.abc import Iterator
from io import BytesIO
from math import ceil
from typing import NamedTuple

from knn_cli.core.errors import InputError, KnnError
from knn_cli.core.observer import Observer
from knn_cli.core.pool import Pool
from knn_cli.formats.registry import detect_format
from knn_cli.formats.scan.stream import TokenStream
from knn_cli.judge.check.layout import Layout
from knn_cli.judge.check.printed import normalised
from knn_cli.judge.check.validator import validate_input
from knn_cli.judge.package.tasks import TASKS, Task
from knn_cli.judge.run.grading import Grader
from knn_cli.judge.run.programs import SourceProgram
from knn_cli.judge.run.stored_tests import StoredTest
from knn_cli.judge.run.verdicts import Verdict, compared
from knn_cli.judge.run.workspace import Workspace
from knn_cli.solve.settings import Settings
from knn_cli.solve.streaming import answer_text

TIME_MULTIPLIER = 3  # of the solution's slowest run
SAMPLE_LINES = 60  # as many as a statement can show


class PackedTest(NamedTuple):
    name: str
    input: bytes
    answer: bytes
    purpose: str


class PackagedProblem(NamedTuple):
    task: Task
    samples: list[PackedTest]
    secrets: list[PackedTest]
    solution: SourceProgram
    seconds: int
    memory_mb: int


def numbered(tests: list[PackedTest]) -> Iterator[tuple[str, PackedTest]]:
    """Zero-padded, because judges sort names as text."""
    return ((f"{number:0{max(len(str(len(tests))), 2)}}", test) for number, test in enumerate(tests, 1))


def prepare_problem(
    stored: list[StoredTest],
    solution: SourceProgram,
    settings: Settings,
    workspace: Workspace,
    pool: Pool,
    observer: Observer,
) -> PackagedProblem:
    task: Task | None = None
    tests: dict[StoredTest, PackedTest] = {}
    for test in stored:
        observer.progress("tests validated", len(tests), len(stored))
        try:
            task, tests[test] = _validated(test, task, settings, pool)
        except KnnError as error:
            raise KnnError(f"test {test.name}: {error}") from None
    assert task
    seconds = max(ceil(TIME_MULTIPLIER * _slowest_run(solution, tests, workspace, observer)), 1)
    everything = list(tests.values())
    samples = [test for test in everything if "sample" in test.name.lower()] or [_likely_sample(everything)]
    secrets = [test for test in everything if test not in samples] or everything
    return PackagedProblem(task, samples, secrets, solution, seconds, ceil(solution.limits.memory_mb))


def _validated(
    test: StoredTest, task: Task | None, settings: Settings, pool: Pool
) -> tuple[Task, PackedTest]:
    test.refuse_bad_encoding()
    with open(test.input_path, "rb") as source:
        text = source.read()
    layout, stream = Layout(text), TokenStream(BytesIO(text), pool)
    validate_input(text, settings, pool, layout)
    stream.more()
    form = detect_format(stream)
    task = task or TASKS[form](
        settings.metric.title() + f" (with power {settings.power})" * bool(settings.power)
    )
    if not isinstance(task, TASKS[form]):
        raise InputError(1, f"it is in the {form.title} format, unlike the tests before it")
    task.cover(stream, layout)
    answer, own = answer_text(text, settings, pool), test.answer()
    if own and (verdict := compared(normalised(own), answer)).code == "WA":
        raise KnnError(f"its stored answer is not the one right answer: {verdict.diagnosis}")
    return task, PackedTest(test.name, text, answer, test.purpose())


def _slowest_run(
    solution: SourceProgram, tests: dict[StoredTest, PackedTest], workspace: Workspace, observer: Observer
) -> float:
    def by_diff(test: StoredTest, output: bytes) -> Verdict:
        """Spaces at a line's end pass on every judge."""
        lines = [line.rstrip() + b"\n" for line in normalised(output).rstrip().splitlines()]
        return compared(b"".join(lines), tests[test].answer)

    results = list(Grader(by_diff, {"AC"}, workspace, 1, True).results([solution], list(tests)))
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
    """The longest that is short enough to show, or else the shortest."""
    lengths = {test: (test.input + test.answer).count(b"\n") for test in tests}
    showable = [test for test in tests if lengths[test] <= SAMPLE_LINES]
    return max(showable, key=lengths.__getitem__) if showable else min(tests, key=lengths.__getitem__)
