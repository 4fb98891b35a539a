"""`knn stress`, which looks for a small input that a program fails on."""

import os
from itertools import count
from typing import Any

import click

from knn_cli.cli.click_options import PATH
from knn_cli.cli.console import Console, printable
from knn_cli.cli.files import write_new_files
from knn_cli.cli.judging import (
    ANSWER_RULES,
    RunningCommand,
    coloured,
    judging_settings,
    p_norm_metric,
    seed_or_new,
)
from knn_cli.core.errors import UsageError, counted
from knn_cli.core.options import integer_in, option, positive_number
from knn_cli.core.pool import Pool
from knn_cli.generate.assignment import ASSIGNMENT_COMMANDS
from knn_cli.generate.options import LabelOptions
from knn_cli.generate.sizes import new_assignment
from knn_cli.judge.run.building import CompileError
from knn_cli.judge.run.options import RunOptions
from knn_cli.judge.run.runner import Runner
from knn_cli.judge.run.verdicts import OutputChecker
from knn_cli.judge.run.workspace import Workspace
from knn_cli.judge.stress.search import Failure, FailureSearch
from knn_cli.judge.submissions.submission import command_submission, submission_at
from knn_cli.solve.streaming import answer_text

MAX_LINES_SHOWN = 60
SAVED_ENDINGS = (".in", ".out", ".stdout", ".stderr")


def _folder(path: str) -> str:
    if os.path.isfile(path):
        raise ValueError(f"{path} is a file, not a folder")
    return path


class StressOptions(LabelOptions):
    """The options of `stress` itself."""

    test_seed: int | None = option(
        "--seed",
        "The same seed gives the same tests.  [default: a new one, shown on stderr]",
        check=integer_in(0),
        metavar="N",
    )
    save: str = option(
        "--save",
        "The folder for the failing input, its answer and the solution's output.  [default: here]",
        "",
        check=_folder,
        metavar="DIR",
    )
    seconds: float = option(
        "--seconds", "How long to look for a failure.", 20, check=positive_number, metavar="SECONDS"
    )


def _unused_stem(folder: str) -> str:
    """Return the first of failing, failing-2 and so on under which no earlier failure is saved."""
    stems = (os.path.join(folder, "failing" if number == 1 else f"failing-{number}") for number in count(1))
    return next(stem for stem in stems if not any(os.path.lexists(stem + ending) for ending in SAVED_ENDINGS))


def _show(failure: Failure) -> None:
    """Print the failing input, or its start if it is long, and then the verdict."""
    lines = failure.text.decode().splitlines()
    if len(lines) > MAX_LINES_SHOWN:
        lines[MAX_LINES_SHOWN:] = [f"... ({len(lines)} lines)"]
    click.echo("\n".join(lines))
    click.echo(f"{coloured(failure.verdict.code)} {printable(failure.verdict.diagnosis)}")


def _save(failure: Failure, answer: bytes, folder: str, console: Console) -> None:
    """Write the failing input, its right answer and the program's two streams to new files in the folder."""
    stem = _unused_stem(folder)
    contents = failure.text, answer, failure.execution.output, failure.execution.stderr_end
    write_new_files({stem + ending: content for ending, content in zip(SAVED_ENDINGS, contents, strict=True)})
    console.note(f"saved {stem}.in, the right answer in {stem}.out, and the solution's .stdout and .stderr")


@click.command(
    cls=RunningCommand, options=StressOptions.declared | RunOptions.declared | ANSWER_RULES | p_norm_metric()
)
@click.argument("words", nargs=-1, type=PATH, metavar="[closest|classify|regress] SOURCE | -- COMMAND...")
def stress(words: tuple[str, ...], command: list[str], **values: Any) -> int:
    """Find a tiny input that a solution gets wrong.

    The solution runs on legal random inputs until it fails, and that input is then shrunk. They are for
    `closest` unless you name `classify` or `regress`, which alone take -k, --scale and the options for
    prediction. A
    SOURCE is a file, or a folder or zip of files, and runs in a sandbox. A COMMAND runs as it is.

    \b
    Examples:
      knn stress solution.cpp
      knn stress classify -- ./solution
    """
    solver, *sources = words if words and words[0] in ASSIGNMENT_COMMANDS else ("closest", *words)
    if solver == "regress":
        values["regress"] = True
    if len(sources) + bool(command) != 1:
        raise UsageError("name one source file, or a command after `--`")
    settings, run_settings = judging_settings(values), RunOptions.from_values(values)
    options = StressOptions.from_values(values)
    if solver == "closest":
        settings.refuse_without_outcomes("is for `knn stress classify` or `regress`")
    assignment = new_assignment(solver, settings, options.labels, {})
    submission = command_submission(command) if command else submission_at(sources[0])
    with Workspace() as workspace, Runner(workspace) as runner, Console() as console, Pool() as pool:
        try:
            program = run_settings.builder([submission], sources, console).build(submission, runner)
        except CompileError as error:
            click.echo(f"{coloured('CE')} {printable(str(error))}")
            return 1
        checker = OutputChecker(settings, pool, accepts_pe=run_settings.accept_pe)
        search = FailureSearch(program, runner, checker, assignment, console)
        failure = search.smallest_failure(seed_or_new(options.test_seed, console), options.seconds)
        answer = answer_text(failure.text, settings, pool) if failure else b""
    if failure is None:
        click.echo(f"{coloured('AC')} on {counted(search.run_count, 'input')}; no failure found")
        return 0
    _show(failure)
    _save(failure, answer, options.save, console)
    return 1
