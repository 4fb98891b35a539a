"""What the user sees besides the answers: notes, failures and progress, on stderr."""

from __future__ import annotations

import _thread
import os
from time import monotonic, sleep

from knn_cli.cli import COMMANDS
from knn_cli.cli.streams import write_error
from knn_cli.core.errors import KnnError
from knn_cli.core.observer import Observer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

QUIET_SECONDS = 1.0
REDRAW_SECONDS = 0.2
ERASE_LINE = "\r\x1b[K"


def printable(text: str) -> str:
    """Escapes what a terminal would act on."""
    return text if text.isprintable() else "".join([c if c.isprintable() else ascii(c)[1:-1] for c in text])


def failure_line(error: Exception) -> str:
    """What to tell the user. Anything unforeseen is a bug, and is raised again."""
    if isinstance(error, KnnError):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory"
    if isinstance(error, OSError):
        return f"{error.filename or 'cannot read or write'}: {error.strerror or error}"
    if type(error) is ImportError:  # it is installed, but could not be mapped
        return f"cannot load a library (out of memory?): {str(error).strip().splitlines()[-1]}"
    raise error


class Console(Observer):
    """On a terminal, a thread shows the latest progress once the work has taken a while."""

    def __init__(self) -> None:
        self.on_terminal = os.isatty(2)
        self.shares_terminal = self.on_terminal and os.isatty(1)
        self.latest: tuple[str, int, int | None] | None = None
        self.drawn = False
        self.ended = False
        self.screen = _thread.allocate_lock()

    def __enter__(self) -> Console:
        if self.on_terminal:
            _thread.start_new_thread(self._keep_drawing, (monotonic(),))
        return self

    def __exit__(self, *failure: object) -> None:
        self.ended = True
        self.clear()

    def note(self, text: str) -> None:
        self.clear()
        write_error(f"knn: {printable(text)}\n")

    def usage_error(self, cause: str, command: str) -> None:
        """Report a mistake on the command line, and point to that command's help."""
        is_listed = command in COMMANDS and command != "solve"
        self.note(f"{cause} (see `knn {command} --help`)" if is_listed else f"{cause} (see `knn --help`)")

    def progress(self, activity: str, done: int, total: int | None = None) -> None:
        self.latest = activity, done, total

    def write(self, output: BinaryIO, text: bytes) -> None:
        if self.shares_terminal and output.isatty():
            self.clear()
            output.write(text)
            output.flush()
        else:
            output.write(text)

    def clear(self) -> None:
        with self.screen:
            if self.drawn:
                write_error(ERASE_LINE)
            self.latest, self.drawn = None, False

    def _keep_drawing(self, started: float) -> None:
        sleep(QUIET_SECONDS)
        while not self.ended:
            with self.screen:
                if self.latest:
                    activity, done, total = self.latest
                    share = f" of {total:,} ({done / total:.0%})" if total else ""
                    write_error(f"{ERASE_LINE}{monotonic() - started:.0f} s  {activity}: {done:,}{share}")
                    self.drawn = True
            sleep(REDRAW_SECONDS)
