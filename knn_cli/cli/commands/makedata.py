"""`knn makedata`, which writes random tests."""

import os
from collections.abc import Iterator
from typing import Any

import click

from knn_cli.cli.click_options import Command, Values
from knn_cli.cli.console import Console
from knn_cli.cli.files import write_new_files
from knn_cli.cli.judging import ANSWER_RULES, judging_settings, seed_or_new
from knn_cli.cli.output_file import open_output
from knn_cli.cli.process_options import ProcessOptions
from knn_cli.core.errors import KnnError, UsageError, counted
from knn_cli.core.pool import Pool
from knn_cli.core.random_source import RandomSource
from knn_cli.generate.assignment import ASSIGNMENT_COMMANDS, Assignment, Sizes, label_kind
from knn_cli.generate.options import ClosestDataOptions, DataOptions
from knn_cli.generate.training import training_text
from knn_cli.solve.settings import Settings

# -k and --ties have meanings of their own here.
SUITE_RULES = {name: option for name, option in ANSWER_RULES.items() if name not in DataOptions.declared}


class MakedataCommand(Command):
    """A command whose --ties is a switch, though other commands take a rule after it."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Pass over `--ties first`, which is the default, and refuse `--ties share`."""
        words: list[str] = []
        for word in args:
            if words[-1:] == ["--ties"] and word in ("first", "share"):
                words[-1] = f"--ties={word}"
            else:
                words.append(word)
        if "--ties=share" in words:
            raise UsageError(
                "--ties share could change no answer: a suite has no ties, as any way to break one passes"
            )
        return super().parse_args(ctx, [word for word in words if word != "--ties=first"])


def _single_assignment(command: str, options: DataOptions, values: Values) -> Assignment:
    """Return what a single test is for. Raise UsageError at an option that only a suite takes."""
    for name, declaration in SUITE_RULES.items():
        if values[name] not in (None, declaration.default):
            raise UsageError(f"{declaration.flag} needs --suite, as a single test comes without an answer")
    k = options.k if "k" in options.given else min(options.k, options.n)
    labels = label_kind(command, options.labels)
    return Assignment(
        command, Settings(regress=command == "regress"), labels, Sizes(options.n, options.d, k, options.m)
    )


def _suite_assignment(command: str, options: DataOptions, values: Values) -> Assignment:
    """Return what a suite is for. Raise UsageError if the options do not go together."""
    from knn_cli.generate.sizes import new_assignment

    rules = {name: values[name] for name in SUITE_RULES}
    if command != "closest":
        rules |= {"k": values["k"], "regress": command == "regress" or values["regress"]}
    sizes = {name: options.given[name] for name in Sizes._fields if name in options.given}
    return new_assignment(command, judging_settings(rules), options.labels, sizes)


def _test_text(
    random: RandomSource, assignment: Assignment, options: DataOptions, pool: Pool
) -> Iterator[bytes]:
    """Yield one test of the assignment's largest sizes, a case or a block of lines at a time."""
    sizes = assignment.largest
    if assignment.input_format.has_outcomes:
        yield from training_text(random, options.shape, sizes, assignment.labels)
        return
    from knn_cli.generate.arrangements import of_shape
    from knn_cli.generate.closest import case_text, unchecked_case_text

    for _ in range(options.cases):
        sampler = of_shape(options.shape, random, sizes.n, sizes.d)
        if options.ties or not sizes.m:
            yield unchecked_case_text(random, sampler, sizes)
        else:
            yield case_text(random, sampler, sizes, assignment, pool)


def _write_suite(
    random: RandomSource, assignment: Assignment, folder: str, pool: Pool, console: Console
) -> None:
    """Write each test of the assignment's suite with its answer, and then the record, as new files."""
    from knn_cli.generate.record import RECORD_NAME, Record
    from knn_cli.generate.suites import suite_tests
    from knn_cli.solve.streaming import answer_text

    files, purposes = {}, {}
    for number, (purpose, test) in enumerate(suite_tests(random, assignment, pool), 1):
        purposes[str(number)] = purpose
        files[os.path.join(folder, f"{number}.in")] = test
        files[os.path.join(folder, f"{number}.out")] = answer_text(test, assignment.settings, pool)
        console.progress("tests made", number)
    files[os.path.join(folder, RECORD_NAME)] = Record(assignment, purposes).text()
    if taken := next(filter(os.path.lexists, files), None):
        raise KnnError(f"{taken} exists already; nothing was written")
    write_new_files(files)
    console.note(f"wrote {counted(len(purposes), 'test')} to {folder}")


@click.command(
    cls=MakedataCommand, options=DataOptions.declared | SUITE_RULES | ProcessOptions.only("output")
)
@click.argument("command", type=click.Choice(ASSIGNMENT_COMMANDS), default="classify")
def makedata(command: str, **values: Any) -> None:
    """Write a random test, or a whole suite.

    The argument names the command that is to solve it, and is `classify` by default. A suite also takes the
    options that decide the answer, and records them for `judge`, `validate` and `package`.

    \b
    Examples:
      knn makedata closest -n 50000 -d 5 --cases 3 --seed 7 -o big.in
      knn makedata closest --suite tests --seed 7
      knn makedata --suite tests --metric manhattan --labels words -n 2000
    """
    options = (ClosestDataOptions if command == "closest" else DataOptions).from_values(values)
    path = ProcessOptions.from_values(values).output
    if options.suite and path:
        raise UsageError("--output does not go with --suite, which names its own files")
    assignment = (_suite_assignment if options.suite else _single_assignment)(command, options, values)
    with Console() as console, Pool() as pool:
        random = RandomSource(seed_or_new(options.seed, console))
        if options.suite:
            _write_suite(random, assignment, options.suite, pool, console)
            return
        with open_output(path) as output:
            written = 0
            for text in _test_text(random, assignment, options, pool):
                console.write(output, text)
                written += len(text)
                console.progress("bytes written", written)
