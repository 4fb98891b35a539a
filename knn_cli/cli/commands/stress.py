"""`knn stress`."""

import os
from itertools import count
from typing import Any

import click

from knn_cli.cli import options as shared
from knn_cli.cli.console import Console, printable
from knn_cli.cli.files import write_new_files
from knn_cli.cli.judging import RunningCommand, coloured, judging_options
from knn_cli.core.errors import UsageError, counted
from knn_cli.core.options import positive_amount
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


def _unused_stem(folder: str) -> str:
    stems = (os.path.join(folder, "failing" if number == 1 else f"failing-{number}") for number in count(1))
    return next(stem for stem in stems if not any(os.path.lexists(stem + ending) for ending in SAVED_ENDINGS))


@click.command(cls=RunningCommand)
@click.argument(
    "words", nargs=-1, type=click.Path(readable=False), metavar="[closest|classify] SOURCE | -- COMMAND..."
)
@click.option(
    "--seed",
    type=click.IntRange(0),
    help="The same seed gives the same tests.  [default: a new one, shown on stderr]",
)
@click.option(
    "--save",
    type=click.Path(file_okay=False),
    default="",
    metavar="DIR",
    help="Where failing.in and its companions go.  [default: here]",
)
@click.option(
    "--seconds",
    type=shared.Checked(positive_amount),
    default=20,
    help="How long to look for a failure.  [default: 20]",
)
@judging_options
def stress(
    words: tuple[str, ...], command: list[str], seed: int | None, save: str, seconds: float, **options: Any
) -> int:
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
    settings, running = shared.judging_settings(options), shared.values_of(RunSettings, options)
    shared.refuse_sphere(settings)
    if not form.has_outcomes:
        settings.refuse_without_outcomes("is for `knn stress classify`")
    program = Program(command, running.limits()) if command else program_in(sources[0], running.limits())
    with Workspace() as workspace, Runner(workspace) as runner, Console() as console, Pool() as pool:
        program.prepare(runner)
        if program.compile_error:
            click.echo(f"{coloured('CE')} {printable(program.compile_error)}")
            return 1
        search = Stress(program, runner, OutputChecker(settings, pool, running.accept_pe), form is HDU, console)
        failure = search.smallest_failure(shared.seed_or_new(seed, console), seconds)
        answer = answer_text(failure.text, settings, pool) if failure else b""
    if failure is None:
        click.echo(f"{coloured('AC')} on {counted(search.runs, 'input')}; no failure found")
        return 0
    lines = failure.text.decode().splitlines()
    click.echo(
        "\n".join(lines[:MOST_LINES_SHOWN] + [f"... ({len(lines)} lines)"] * (len(lines) > MOST_LINES_SHOWN))
    )
    click.echo(f"{coloured(failure.verdict.code)} {printable(failure.verdict.diagnosis)}")
    stem = _unused_stem(save)
    contents = failure.text, answer, failure.execution.output, failure.execution.stderr_end
    write_new_files({stem + ending: content for ending, content in zip(SAVED_ENDINGS, contents, strict=True)})
    console.note(f"saved {stem}.in, the right answer in {stem}.out, and the solution's .stdout and .stderr")
    return 1
