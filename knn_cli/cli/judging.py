"""What the commands that make tests and judge other programs share."""

import os

import click

from knn_cli.cli.click_options import Command, Values
from knn_cli.core.errors import UsageError
from knn_cli.core.metrics import METRICS, metric_class
from knn_cli.core.observer import Observer
from knn_cli.core.options import Option
from knn_cli.generate.assignment import ANSWER_OPTIONS, Assignment, settings_in_force
from knn_cli.solve.settings import Settings

COLOURS = {"AC": "green", "WA": "red", "PE": "yellow", "RE": "magenta"}

# Without tables, --ties has only one default.
ANSWER_RULES = ANSWER_OPTIONS | {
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


def judging_settings(values: Values, assignment: Assignment | None = None) -> Settings:
    """Return the settings under which an output is checked: the assignment's, or else the command line's.

    Raise UsageError if the command line contradicts the assignment, or if no output could be checked.
    """
    settings = settings_in_force(assignment, values)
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
