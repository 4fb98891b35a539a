"""The `knn` command group. A command's module is imported only when that command runs."""

import os
import sys
from importlib import import_module
from io import TextIOWrapper

import click

from knn_cli.cli import COMMANDS
from knn_cli.cli.streams import open_descriptor
from knn_cli.core.errors import UsageError

USE_NUMPY = {"evaluate", "plot", "makedata"}  # and `stress`, whose command must get the user's environment


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        if cmd_name in USE_NUMPY:  # for arrays only: its linear algebra threads would be waste
            os.environ["OPENBLAS_NUM_THREADS"] = "1"
        command: click.Command = getattr(
            import_module(f"knn_cli.cli.commands.{COMMANDS[cmd_name]}"), cmd_name
        )
        return command


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="knn-cli", message="knn %(version)s")
def knn() -> None:
    """An exact k-nearest-neighbour solver, with tools to test and judge other ones.

    Without a command it solves stdin: a first line of two numbers means `closest`, and one of four
    means `classify`.

    \b
    Example:
      knn < samples/hdu4347.in
    """


def run_command(arguments: list[str]) -> int:
    sys.stdout = TextIOWrapper(open_descriptor(1), "utf-8", "backslashreplace")
    try:
        return int(knn.main(arguments, "knn", standalone_mode=False) or 0)
    except click.UsageError as error:
        raise UsageError(error.format_message()) from None
