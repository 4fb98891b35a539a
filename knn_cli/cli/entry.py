"""Starts and ends the process. A command line without options skips click, which is slow to import."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` would import `enum`
import os
import sys

from knn_cli.cli.console import Console, failure_line
from knn_cli.cli.streams import hold_closed_streams, open_descriptor, open_input
from knn_cli.formats.registry import FORMATS


def _is_plain(arguments: list[str]) -> bool:
    """`knn` on piped input, or `knn closest|classify [FILE]`."""
    if not arguments:
        return not os.isatty(0) and "_KNN_COMPLETE" not in os.environ
    return arguments[0] in FORMATS and len(arguments) <= 2 and not arguments[-1].startswith("-")


def _run(arguments: list[str]) -> int:
    if not _is_plain(arguments):
        from knn_cli.cli.group import run_command

        return run_command(arguments)
    from knn_cli.core.pool import Pool
    from knn_cli.solve.settings import Settings
    from knn_cli.solve.streaming import AnswerStream

    form, path = FORMATS[arguments[0]] if arguments else None, arguments[1] if arguments[1:] else "-"
    with Console() as console, Pool() as pool:
        AnswerStream(Settings(), pool, open_descriptor(1), console).solve_stream(open_input(path), form)
    return 0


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
