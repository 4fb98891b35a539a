"""`knn stress`."""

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
from knn_cli.core.options import Options, integer_in, option, positive_number
from knn_cli.core.pool import Pool
from knn_cli.formats.registry import FORMATS, HDU
from knn_cli.judge.run.programs import Program
from knn_cli.judge.run.runner import Runner
from knn_cli.judge.run.settings import RunSettings
from knn_cli.judge.run.submissions import program_in
from knn_cli.judge.run.verdicts import OutputChecker
from knn_cli.judge.run.workspace import Workspace
from knn_cli.judge.stress.search import Stress
from knn_cli.solve.streaming import answer_text

MOST_LINES_SHOWN = 60
SAVED_ENDINGS = (".in", ".out", ".stdout", ".stderr")


def _folder(path: str) -> str:
    if os.path.isfile(path):
        raise ValueError(f"{path} is a file, not a folder")
    return path


class StressOptions(Options):
    """The options of `stress` itself."""

    test_seed: int | None = option(
        "--seed",
        "The same seed gives the same tests.  [default: a new one, shown on stderr]",
        check=integer_in(0),
        metavar="N",
    )
    save: str = option(
        "--save", "Where failing.in and its companions go.  [default: here]", "", check=_folder, metavar="DIR"
    )
    seconds: float = option(
        "--seconds", "How long to look for a failure.", 20, check=positive_number, metavar="SECONDS"
    )


def _unused_stem(folder: str) -> str:
    stems = (os.path.join(folder, "failing" if number == 1 else f"failing-{number}") for number in count(1))
    return next(stem for stem in stems if not any(os.path.lexists(stem + ending) for ending in SAVED_ENDINGS))


@click.command(
    cls=RunningCommand, options=StressOptions.declared | RunSettings.declared | ANSWER_RULES | p_norm_metric()
)
@click.argument("words", nargs=-1, type=PATH, metavar="[closest|classify] SOURCE | -- COMMAND...")
def stress(words: tuple[str, ...], command: list[str], **values: Any) -> int:
    """Find a tiny input that a solution gets wrong.

    Runs it on legal random inputs until it fails, then shrinks the input. This is no sandbox.

    \b
    Examples:
      knn stress solution.cpp
      knn stress classify -- ./solution
    """
    form, sources = (FORMATS[words[0]], words[1:]) if words and words[0] in FORMATS else (HDU, words)
    if len(sources) + bool(command) != 1:
        raise UsageError("name one source file, or a command after `--`")
    settings, running = judging_settings(values), RunSettings.from_values(values)
    options = StressOptions.from_values(values)
    if not form.has_outcomes:
        settings.refuse_without_outcomes("is for `knn stress classify`")
    program = Program(command, running.limits()) if command else program_in(sources[0], running.limits())
    with Workspace() as workspace, Runner(workspace) as runner, Console() as console, Pool() as pool:
        program.prepare(runner)
        if program.compile_error:
            click.echo(f"{coloured('CE')} {printable(program.compile_error)}")
            return 1
        search = Stress(
            program, runner, OutputChecker(settings, pool, running.accept_pe), form is HDU, console
        )
        failure = search.smallest_failure(seed_or_new(options.test_seed, console), options.seconds)
        answer = answer_text(failure.text, settings, pool) if failure else b""
    if failure is None:
        click.echo(f"{coloured('AC')} on {counted(search.runs, 'input')}; no failure found")
        return 0
    lines = failure.text.decode().splitlines()
    click.echo(
        "\n".join(lines[:MOST_LINES_SHOWN] + [f"... ({len(lines)} lines)"] * (len(lines) > MOST_LINES_SHOWN))
    )
    click.echo(f"{coloured(failure.verdict.code)} {printable(failure.verdict.diagnosis)}")
    stem = _unused_stem(options.save)
    contents = failure.text, answer, failure.execution.output, failure.execution.stderr_end
    write_new_files({stem + ending: content for ending, content in zip(SAVED_ENDINGS, contents, strict=True)})
    console.note(f"saved {stem}.in, the right answer in {stem}.out, and the solution's .stdout and .stderr")
    return 1
