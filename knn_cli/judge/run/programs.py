"""The programs that are judged, ready to run: a command as it stands, or what was built from sources."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from knn_cli.judge.run.runner import Execution, Limits, Runner


class Program(NamedTuple):
    """Something that can be run on a test, with what helps to explain its failures."""

    run: Callable[[Runner, str], Execution]  # given the path of its stdin
    limits: Limits  # with its language's time factor and memory allowance
    own_files: Sequence[str] = ()  # the author's, at whose lines a diagnosis may point
    hints: Sequence[str] = ()  # mistakes that the sources or the compiler show, which may explain any failure
    dialect: str = ""  # the compiler's further arguments, if it took other than the usual ones
    # Says where it crashes on the input at that path, or returns an empty string. It is slow.
    crash_site: Callable[[Runner, str], str] = lambda runner, input_path: ""


def command_program(command: Sequence[str], limits: Limits) -> Program:
    """Return the program that runs the user's own command, unconfined and in the current folder."""
    return Program(lambda runner, input_path: runner.run(list(command), input_path, limits), limits, command)
