"""Starts and ends the process. Simple command lines skip click."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` would import `enum`
import os
import sys

from knn_cli.cli.console import Console, failure_line
from knn_cli.cli.quick_start import quick_request
from knn_cli.cli.streams import hold_closed_streams, open_descriptor, open_input
from knn_cli.core.errors import UsageError


def _run(arguments: list[str]) -> int:
    if request := quick_request(arguments):
        from knn_cli.core.pool import Pool
        from knn_cli.solve.streaming import AnswerStream

        form, settings, path = request
        try:
            with Console() as console, Pool() as pool:
                AnswerStream(settings, pool, open_descriptor(1), console).solve_stream(open_input(path), form)
        except UsageError as error:
            return Console().usage_error(str(error), arguments)
        return 0
    from knn_cli.cli.group import run_command

    return run_command(arguments)


def main() -> None:
    # The system's own handling ends the process at once and quietly, even inside a kernel.
    if _signal.getsignal(_signal.SIGINT) is _signal.default_int_handler:
        _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
    _signal.signal(_signal.SIGPIPE, _signal.SIG_DFL)
    hold_closed_streams()
    try:
        status = _run(sys.argv[1:])
        if sys.stdout:
            sys.stdout.flush()
    except Exception as error:
        Console().note(failure_line(error))
        status = 1
    # Tearing the interpreter down takes as long as solving a small input.
    os._exit(status)
