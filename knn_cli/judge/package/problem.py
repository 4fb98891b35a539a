"""Makes a problem ready to pack: legal tests with their one right answer, a sample and a statement."""

from collections.abc import Iterator
from typing import NamedTuple

from knn_cli.core.errors import InputError, KnnError, UsageError
from knn_cli.core.observer import Observer
from knn_cli.core.pool import Pool
from knn_cli.generate.assignment import Assignment
from knn_cli.judge.check.printed import normalised
from knn_cli.judge.check.validator import LegalInput, validate_input
from knn_cli.judge.package.sample import sample_input, sample_note
from knn_cli.judge.package.statement import Statement, statement_of
from knn_cli.judge.package.task import Survey, Task, survey, task_for
from knn_cli.judge.run.stored_tests import StoredTest
from knn_cli.judge.run.verdicts import OutputChecker, Verdict, verdict_by_diff
from knn_cli.solve.settings import Settings
from knn_cli.solve.streaming import answer_text

MAX_SAMPLE_BYTES = 2000  # of an input and its answer: about as much as a statement can show


class PackedTest(NamedTuple):
    """A legal test in memory, with its right answer and the words, if any, that say what it is for."""

    name: str
    input: bytes
    answer: bytes
    purpose: str

    def verdict_on(self, output: bytes, settings: Settings, pool: Pool) -> Verdict:
        """Compare as the strictest judge will: means within the tolerance, and all else line by line."""
        if settings.regress:
            verdict = OutputChecker(settings, pool).verdict_by_solving(self.input, output, trusts_input=True)
            return Verdict("AC") if verdict.code == "PE" else verdict
        # Every judge ignores whitespace at the end of a line.
        lines = [line.rstrip() + b"\n" for line in normalised(output).rstrip().splitlines()]
        return verdict_by_diff(b"".join(lines), self.answer)


class PackagedProblem(NamedTuple):
    """All that a package says about a problem, apart from its solutions and its limits."""

    task: Task
    statement: Statement
    tests: list[PackedTest]
    samples: list[PackedTest]  # what the statement shows: some of the tests, or one that was made for it


def numbered(tests: list[PackedTest]) -> Iterator[tuple[str, PackedTest]]:
    """Pair each test with its number from 1, padded with zeros because judges sort names as text."""
    digits = max(len(str(len(tests))), 2)
    return ((f"{number:0{digits}}", test) for number, test in enumerate(tests, 1))


def prepare_problem(
    stored: list[StoredTest], recorded: Assignment | None, settings: Settings, pool: Pool, observer: Observer
) -> PackagedProblem:
    """Validate and solve the tests, of which there must be some. Raise KnnError if one is illegal."""
    inputs: list[LegalInput] = []
    surveys: list[Survey] = []
    tests: list[PackedTest] = []
    for test in stored:
        observer.progress("tests validated", len(tests), len(stored))
        test.refuse_bad_encoding()
        try:
            inputs.append(_legal_input(test, inputs, recorded, settings, pool))
            surveys.append(survey(inputs[-1], settings, pool))
            tests.append(_solved(test, inputs[-1].text, settings, pool))
        except UsageError:
            raise
        except KnnError as error:
            raise KnnError(f"test {test.name}: {error}") from None
    samples = _named_samples(tests, observer)
    if not samples:
        samples.append(_chosen_sample(task_for(surveys, recorded, settings), tests, pool))
        # A new sample may hold more points in all than any of a few tiny tests.
        surveys.append(survey(validate_input(samples[0].input, settings, pool), settings, pool))
    task = task_for(surveys, recorded, settings)
    statement = statement_of(task, sample_note(samples[0].input, settings, pool))
    return PackagedProblem(task, statement, tests, samples)


def _legal_input(
    test: StoredTest, earlier: list[LegalInput], recorded: Assignment | None, settings: Settings, pool: Pool
) -> LegalInput:
    """Read and validate the test's input, which must be in the format of the earlier ones."""
    with open(test.input_path, "rb") as source:
        legal = validate_input(source.read(), settings, pool, recorded)
    if earlier and legal.input_format is not earlier[0].input_format:
        raise InputError(1, f"it is in the {legal.input_format.title} format, unlike the tests before it")
    return legal


def _solved(test: StoredTest, text: bytes, settings: Settings, pool: Pool) -> PackedTest:
    """Solve the test's input. Raise KnnError if its stored answer is wrong in more than whitespace."""
    solved = PackedTest(test.name, text, answer_text(text, settings, pool), test.purpose())
    if (stored := test.answer()) and (verdict := solved.verdict_on(stored, settings, pool)).code == "WA":
        raise KnnError(f"its stored answer is not the one right answer: {verdict.diagnosis}")
    return solved


def _named_samples(tests: list[PackedTest], observer: Observer) -> list[PackedTest]:
    """Return the tests with "sample" in their names, but for those that are too long to show."""
    samples = []
    for test in [test for test in tests if "sample" in test.name.lower()]:
        if len(test.input) + len(test.answer) <= MAX_SAMPLE_BYTES:
            samples.append(test)
        else:
            observer.note(f"test {test.name} is too long for a statement, so it is no sample")
    return samples


def _chosen_sample(task: Task, tests: list[PackedTest], pool: Pool) -> PackedTest:
    text = sample_input(task, [test.input for test in tests], pool)
    made = PackedTest("(the new sample)", text, answer_text(text, task.assignment.settings, pool), "")
    return next((test for test in tests if test.input == text), made)
