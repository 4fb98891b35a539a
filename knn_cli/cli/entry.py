"""Starts and ends the process. A valid solving command never imports click, which is slow to load."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` would import `enum`
import os
import sys

from knn_cli.cli import COMMANDS, quick_start
from knn_cli.cli.console import Console, failure_line
from knn_cli.cli.streams import hold_closed_streams
from knn_cli.core.errors import UsageError


def _run(arguments: list[str]) -> int:
    """Run the command, which comes first in the arguments, and return its exit code."""
    if COMMANDS.get(arguments[0]) == "solve":
        from knn_cli.cli.solving import options_of, run_solver

        if parsed := quick_start.parse(arguments[1:], options_of(arguments[0])):
            run_solver(arguments[0], *parsed)
            return 0
    from knn_cli.cli.group import run_command

    return run_command(arguments)


def _run_and_report(arguments: list[str]) -> int:
    """Run the command, and return its exit code. A failure becomes one line on stderr."""
    try:
        status = _run(arguments)
        if sys.stdout:
            sys.stdout.flush()
    except UsageError as error:
        Console().usage_error(str(error), arguments[0])
        return 2
    except Exception as error:
        Console().note(failure_line(error))
        return 1
    return status


def main() -> None:
    """Run knn on the process's arguments, and exit."""
    # The system's own handling of Ctrl-C and of a closed pipe ends the process at once and quietly, even
    # inside a kernel. A SIGINT that the caller has set to be ignored stays so.
    if _signal.getsignal(_signal.SIGINT) is _signal.default_int_handler:
        _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
    _signal.signal(_signal.SIGPIPE, _signal.SIG_DFL)
    hold_closed_streams()
    status = 1
    try:
        status = _run_and_report(quick_start.with_command(sys.argv[1:]))
    except MemoryError:  # too little was left even for the report, and this needs none
        os.write(2, b"knn: out of memory\n")
    except SystemError:  # Python can lose the MemoryError of a call that gets no frame
        os.write(2, b"knn: Python failed without a cause (out of memory?)\n")
    # Exit without tearing the interpreter down, which takes as long as solving a small input.
    os._exit(status)
