"""What the commands that run other programs share: limits, and coloured verdicts."""

import os
import sys

import click

import knn_cli
from knn_cli.cli import options as shared
from knn_cli.core.limits import HDU_MEMORY_MB, HDU_SECONDS
from knn_cli.core.options import positive_amount
from knn_cli.judge.run.runner import Limits
from knn_cli.solve.settings import Settings

COLOURS = {"AC": "green", "WA": "red", "PE": "yellow", "RE": "magenta"}

limit_options: shared.Decorator = shared.bundle(
    click.option(
        "--time-limit",
        type=shared.Checked(positive_amount),
        default=HDU_SECONDS,
        metavar="SECONDS",
        help=f"Wall-clock time for one run.  [default: {HDU_SECONDS}]",
    ),
    click.option(
        "--memory-limit",
        type=shared.Checked(positive_amount),
        metavar="MB",
        help=f"Peak resident memory.  [default: {HDU_MEMORY_MB} for a COMMAND]",
    ),
    click.option(
        "--output-limit",
        type=shared.Checked(positive_amount),
        default=256,
        metavar="MB",
        help="Size of stdout.  [default: 256]",
    ),
    shared.answer_rules,
)


def limits_from(options: shared.Given) -> Limits:
    memory = options["memory_limit"] or (HDU_MEMORY_MB if options["command"] else float("inf"))
    return Limits(options["time_limit"], memory, options["output_limit"])


def own_command(settings: Settings) -> list[str]:
    """knn itself, with the options that decide the answer."""
    return [sys.executable, os.path.join(knn_cli.__path__[0], "__main__.py"), *settings.words()]


def coloured(code: str) -> str:
    """click removes the colour where the stream is no terminal."""
    return code if os.environ.get("NO_COLOR") else click.style(code, fg=COLOURS.get(code, "cyan"), bold=True)
