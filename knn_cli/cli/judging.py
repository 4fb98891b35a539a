"""What the commands that run other programs share."""

import os

import click

from knn_cli.cli import options as shared
from knn_cli.judge.run.settings import RunSettings

COLOURS = {"AC": "green", "WA": "red", "PE": "yellow", "RE": "magenta"}

judging_options: shared.Decorator = shared.bundle(shared.declared(RunSettings), shared.answer_rules)


class RunningCommand(click.Command):
    """Hands over what follows `--` as `command`, apart from the other arguments."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        rest = super().parse_args(ctx, args[:end])
        ctx.params["command"] = args[end + 1 :]
        return rest


def coloured(code: str) -> str:
    """click removes the colour where the stream is no terminal."""
    return code if os.environ.get("NO_COLOR") else click.style(code, fg=COLOURS.get(code, "cyan"), bold=True)
