"""Lays a problem out as the Hydro judge imports it."""

from collections.abc import Iterator
from math import ceil

from knn_cli.core.errors import KnnError, counted, quoted
from knn_cli.judge.check.printed import parse_number
from knn_cli.judge.languages.language import Files
from knn_cli.judge.languages.registry import JAVA
from knn_cli.judge.package.limits import TIME_MULTIPLIER, PackageLimits, memory_with_runtime
from knn_cli.judge.package.markup import as_markdown
from knn_cli.judge.package.problem import PackagedProblem, numbered
from knn_cli.judge.run.runner import MEGABYTE
from knn_cli.judge.submissions.submission import Submission

# Hydro's default settings refuse to judge more. It tests them after applying a language's factors.
MAX_TOTAL_SECONDS, MAX_TESTS, MAX_MEMORY_MB, MAX_OUTPUT_MB = 60, 100, 512, 32
JAVA_TIME_FACTOR = 2  # the largest that Hydro gives a language
MIN_TENTHS = 5  # of a second, for a test whose limit is lowered: enough for any runtime to start
MEAN_CHECKER = "rcmp6"  # of testlib, which comes with Hydro; its tolerance is MEAN_TOLERANCE


def check_for_hydro(problem: PackagedProblem, limits: PackageLimits) -> None:
    """Raise KnnError if Hydro would refuse to judge the problem in some language, or would misjudge it."""
    tests, settings = problem.tests, problem.task.assignment.settings
    if len(tests) > MAX_TESTS:
        raise KnnError(f"Hydro takes {MAX_TESTS} tests, and there are {len(tests)}")
    _seconds_by_test(problem, limits)
    if limits.memory_mb > MAX_MEMORY_MB:
        allowance = memory_with_runtime(0)
        raise KnnError(
            f"the memory limit comes to {limits.memory_mb} MB with {allowance} MB for a language's runtime, "
            f"and Hydro refuses over {MAX_MEMORY_MB} MB; "
            f"use a --memory-limit up to {MAX_MEMORY_MB - allowance}"
        )
    if long_test := next((test for test in tests if len(test.answer) > MAX_OUTPUT_MB * MEGABYTE), None):
        raise KnnError(f"test {long_test.name}: its answer is over the {MAX_OUTPUT_MB} MB that Hydro reads")
    none = settings.no_answer()
    if settings.regress and parse_number(none) is None and any(none in test.answer.split() for test in tests):
        raise KnnError(
            f"Hydro's checker for real numbers cannot read the answer {quoted(none)}; "
            "make the tests with a number for --none"
        )


def hydro_files(problem: PackagedProblem, solutions: list[Submission], limits: PackageLimits) -> Files:
    """Return the package's files. It holds no solutions."""
    files: Files = {}
    cases = ""
    seconds_by_test = _seconds_by_test(problem, limits)
    for (number, test), seconds in zip(numbered(problem.tests), seconds_by_test, strict=True):
        files |= {f"testdata/{number}.in": test.input, f"testdata/{number}.out": test.answer}
        cases += f"      - input: {number}.in\n        output: {number}.out\n"
        cases += "" if seconds == limits.seconds else f"        time: {round(1000 * seconds)}ms\n"
    checker = f"testlib\nchecker: {MEAN_CHECKER}" if problem.task.assignment.settings.regress else "default"
    # Hydro sets no bound on Java's heap, so garbage counts against the limit, and Java gets all that there
    # is. Eighths keep the product exact.
    java_memory_factor = 8 * MAX_MEMORY_MB // limits.memory_mb / 8
    texts = {
        "problem.yaml": f'title: "{problem.statement.title}"\n',
        "problem_en.md": _markdown_statement(problem),
        "testdata/config.yaml": f"""\
type: default
checker_type: {checker}
time: {limits.seconds:g}s
memory: {limits.memory_mb}m
memory_limit_rate:
  java: {java_memory_factor:g}
subtasks:
  - id: 1
    type: sum
    score: 100
    cases:
{cases}""",
    }
    files |= problem.task.record_file("testdata/")
    return files | {path: text.encode(errors="replace") for path, text in texts.items()}


def hydro_notes(
    problem: PackagedProblem, solutions: list[Submission], limits: PackageLimits
) -> Iterator[str]:
    """Yield a note if some tests get less than the time limit."""
    if (least := min(_seconds_by_test(problem, limits))) < limits.seconds:
        yield f"the quicker tests get as little as {least:g} s, to fit in Hydro's {MAX_TOTAL_SECONDS} s"


def _seconds_by_test(problem: PackagedProblem, limits: PackageLimits) -> list[float]:
    """Return each test's time limit. Raise KnnError if they cannot be made to fit in Hydro's total.

    If the package's limit is too long for so many tests, and is not the user's choice, each test gets what
    the solutions need on it, and the quicker ones share the rest evenly.
    """
    count, budget = len(problem.tests), MAX_TOTAL_SECONDS / JAVA_TIME_FACTOR
    if count * limits.seconds <= budget:
        return [limits.seconds] * count
    if limits.is_time_chosen:
        demand, total = f"at {limits.seconds:g} s each", count * limits.seconds
        advice = f"a --time-limit up to {100 * budget // count / 100:g}, or none"
    else:
        needs = _needed_tenths(problem, limits)
        for least in range(ceil(10 * limits.seconds), MIN_TENTHS - 1, -1):
            if sum(max(need, least) for need in needs) <= 10 * budget:
                return [max(need, least) / 10 for need in needs]
        demand, total, advice = "at the least that each needs", sum(needs) / 10, "quicker solutions"
    raise KnnError(
        f"{counted(count, 'test')} {demand}, doubled for Java, come to {total * JAVA_TIME_FACTOR:g} s, "
        f"and Hydro refuses over {MAX_TOTAL_SECONDS} s; use fewer tests, or {advice}"
    )


def _needed_tenths(problem: PackagedProblem, limits: PackageLimits) -> list[int]:
    """Return the least time limit of each test, in tenths of a second. Hydro doubles it for Java."""
    needs = {test.name: MIN_TENTHS for test in problem.tests + problem.samples}
    for run in limits.runs:
        assert run.submission.sources
        factor = JAVA_TIME_FACTOR if run.submission.sources.language is JAVA else 1
        needs[run.test.name] = max(needs[run.test.name], ceil(10 * TIME_MULTIPLIER * run.seconds / factor))
    return [needs[test.name] for test in problem.tests]


def _markdown_statement(problem: PackagedProblem) -> str:
    blocks = []
    for heading, paragraphs in problem.statement.sections():
        blocks += [f"## {heading}"] if heading else []
        blocks += map(as_markdown, paragraphs)
    for number, sample in enumerate(problem.samples, 1):
        for role, text in (("input", sample.input), ("output", sample.answer)):
            blocks.append(f"```{role}{number}\n{text.decode(errors='replace')}```")
    return "\n\n".join(blocks) + "\n"
