"""`knn stress`."""

import os
from itertools import count
from typing import Any

import click

from knn_cli.cli import options as shared
from knn_cli.cli.console import Console, printable
from knn_cli.cli.files import write_new_files
from knn_cli.cli.judging import coloured, limit_options, limits_from
from knn_cli.core.errors import counted
from knn_cli.core.options import positive_amount
from knn_cli.core.pool import Pool
from knn_cli.core.random_source import RandomSource
from knn_cli.formats.registry import FORMATS, HDU
from knn_cli.judge.run.runner import Runner
from knn_cli.judge.run.verdicts import Jury
from knn_cli.judge.stress.search import Stress
from knn_cli.solve.streaming import answer_text

MOST_LINES_SHOWN = 60


def _unused_stem(folder: str) -> str:
    stems = (os.path.join(folder, "failing" if number == 1 else f"failing-{number}") for number in count(1))
    return next(
        stem for stem in stems if not os.path.lexists(stem + ".in") and not os.path.lexists(stem + ".out")
    )


@click.command()
@click.argument("command", nargs=-1, required=True, metavar="[closest|classify] -- COMMAND...")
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
    help="Where failing.in and failing.out go.  [default: here]",
)
@click.option(
    "--seconds",
    type=shared.Checked(positive_amount),
    default=20,
    help="How long to look for a failure.  [default: 20]",
)
@limit_options
def stress(seed: int | None, save: str, seconds: float, **options: Any) -> int:
    """Find a tiny input that a solution gets wrong.

    Runs COMMAND on legal random inputs until it fails, then shrinks the input. This is no sandbox.

    \b
    Example:
      knn stress -- ./solution
    """
    command = list(options["command"])
    form = FORMATS[command.pop(0)] if command[0] in FORMATS else HDU
    if not command:
        raise click.UsageError("name the program to test after `--`")
    limits = limits_from(options)
    jury = Jury(shared.judging_settings(options), limits, click.get_current_context().with_resource(Pool()))
    if not form.has_outcomes:
        jury.settings.refuse_without_outcomes("is for `knn stress classify`")
    with Runner(command, limits) as runner, Console() as console:
        search = Stress(runner, jury, form is HDU, console)
        search.run(RandomSource(shared.seed_or_new(seed, console)), seconds)
    if search.failure is None:
        click.echo(f"{coloured('AC')} on {counted(search.runs, 'input')}; no failure found")
        return 0
    text, verdict = search.failure
    lines = text.decode().splitlines()
    click.echo(
        "\n".join(lines[:MOST_LINES_SHOWN] + [f"... ({len(lines)} lines)"] * (len(lines) > MOST_LINES_SHOWN))
    )
    click.echo(f"{coloured(verdict.code)} {printable(verdict.diagnosis)}")
    stem = _unused_stem(save)
    write_new_files({stem + ".in": text, stem + ".out": answer_text(text, jury.settings, jury.pool)})
    console.note(f"saved {stem}.in and the right answer, {stem}.out")
    return 1
