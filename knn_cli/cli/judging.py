"""What the commands that make tests and judge other programs share."""

import os

import click

from knn_cli.cli.click_options import Command, Values
from knn_cli.core.errors import UsageError
from knn_cli.core.metrics import METRICS, metric_class
from knn_cli.core.observer import Observer
from knn_cli.core.options import Option
from knn_cli.search.options import IndexOptions
from knn_cli.solve.settings import Settings

COLOURS = {"AC": "green", "WA": "red", "PE": "yellow", "RE": "magenta"}

# Every option that decides what the right answer is. Without tables, --ties has only one default.
ANSWER_RULES = Settings.without(*IndexOptions.declared) | {
    "ties": Settings.declared["ties"].replace(
        help="Whether rows tied with the k-th neighbour share its vote, or the first wins.  [default: first]"
    )
}


class RunningCommand(Command):
    """A command that runs another program. What follows `--` reaches it as `command`, unparsed."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Parse the arguments before `--`, and keep the rest as they are."""
        end = args.index("--") if "--" in args else len(args)
        rest = super().parse_args(ctx, args[:end])
        ctx.params["command"] = args[end + 1 :]
        return rest


def p_norm_metric() -> dict[str, Option]:
    """Return --metric with only the p-norms to choose from, for tests that are points in a box."""
    choices = [name for name in METRICS if metric_class(name).is_p_norm]
    return {"metric": Settings.declared["metric"].replace(choices=choices)}


def judging_settings(values: Values) -> Settings:
    """Return the settings under which an output is checked, or raise UsageError if none could be."""
    settings = Settings.from_values(values)
    if settings.no_answer().split() != [settings.no_answer()]:
        raise UsageError("--none must be a single word here, so that it can be told from an answer")
    return settings


def seed_or_new(seed: int | None, observer: Observer) -> int:
    """Return the seed, or else draw one and tell the user, so that the run can be repeated."""
    if seed is None:
        seed = int.from_bytes(os.urandom(4), "big")
        observer.note(f"seed {seed}")
    return seed


def coloured(code: str) -> str:
    """Return a verdict's code in its colour. click.echo removes the colour except on a terminal."""
    return code if os.environ.get("NO_COLOR") else click.style(code, fg=COLOURS.get(code, "cyan"), bold=True)
