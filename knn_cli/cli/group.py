"""The `knn` command group. A command's module is imported only when that command runs."""

import os
import sys
from importlib import import_module
from io import TextIOWrapper

import click

from knn_cli.cli import COMMANDS
from knn_cli.cli.quick_start import with_command
from knn_cli.cli.streams import open_descriptor
from knn_cli.core.errors import UsageError

# These use NumPy for its arrays only, so the threads that it starts for linear algebra would be wasted.
# `stress` is the same, but must leave the environment as it is for the program that it runs.
COMMANDS_WITH_NUMPY = {"evaluate", "recall", "plot", "makedata"}


class LazyGroup(click.Group):
    """A group that imports each command only when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        """Return the commands' names, in the order for --help."""
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        """Import and return the command with that name, or None if there is none."""
        if cmd_name not in COMMANDS:
            return None
        if cmd_name in COMMANDS_WITH_NUMPY:
            os.environ["OPENBLAS_NUM_THREADS"] = "1"
        module = import_module(f"knn_cli.cli.commands.{COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, cmd_name)
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Parse as usual. Shell completion comes here with the words as typed, which may name no command."""
        return super().parse_args(ctx, with_command(args) if args else args)


@click.group(
    cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="knn-cli", message="knn %(version)s")
def knn() -> None:
    """Find k nearest neighbours exactly, and test and judge other programs that do.

    Without a command, knn solves FILE or stdin: a first line of two numbers means `closest`, and one of four
    means `classify`. `knn solve --help` lists the options that it then takes.

    \b
    Examples:
      knn < samples/hdu4347.in
      knn --metric manhattan samples/fruit.in
    """  # noqa: D301 (click reads \b)


def run_command(arguments: list[str]) -> int:
    """Have click parse and run a command line, and return its exit code. Raise UsageError for a mistake."""
    sys.stdout = TextIOWrapper(open_descriptor(1), "utf-8", "backslashreplace")
    try:
        return int(knn.main(arguments, "knn", standalone_mode=False) or 0)
    except click.UsageError as error:
        raise UsageError(error.format_message()) from None
