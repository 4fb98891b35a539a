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

QUIET_SECONDS = 1.0  # work that ends sooner shows no progress
REDRAW_SECONDS = 0.2
SPARE_BYTES = 8 << 20  # a process that cannot get so much more has run out of memory
# Linux caches a larger write in large pages, which a virtual machine can take ten times as long to supply.
WRITE_BYTES = 1 << 18
ERASE_LINE = "\r\x1b[K"


def printable(text: str) -> str:
    """Escape the characters that a terminal would act on, as a file's name or contents may hold them."""
    return text if text.isprintable() else "".join([c if c.isprintable() else ascii(c)[1:-1] for c in text])


def _is_memory_short() -> bool:
    try:
        bytes(SPARE_BYTES)
    except MemoryError:
        return True
    return False


def failure_line(error: Exception) -> str:
    """Return the line that tells the user of a failure. Anything unforeseen is a bug, and is raised again."""
    if isinstance(error, KnnError):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory"
    if isinstance(error, OSError):
        return f"{error.filename or 'cannot read or write'}: {error.strerror or error}"
    if type(error) is ImportError:  # unlike ModuleNotFoundError: it is installed, but could not be mapped
        return f"cannot load a library (out of memory?): {str(error).strip().splitlines()[-1]}"
    if _is_memory_short():  # libraries report a failed allocation as all kinds of error
        return "out of memory"
    raise error


class Console(Observer):
    """The observer that writes to stderr.

    Within a `with` block, and only on a terminal, a thread keeps one line of progress up to date once the
    work has taken a while.
    """

    def __init__(self) -> None:
        self._is_on_terminal = os.isatty(2)
        self._shares_terminal = self._is_on_terminal and os.isatty(1)  # whether answers go there too
        self._progress: tuple[str, int, int | None] | None = None  # the arguments of the latest `progress`
        self._is_drawn = False
        self._has_ended = False
        self._screen_lock = _thread.allocate_lock()

    def __enter__(self) -> Console:
        if self._is_on_terminal:
            _thread.start_new_thread(self._keep_drawing, (monotonic(),))
        return self

    def __exit__(self, *failure: object) -> None:
        self._has_ended = True
        self.clear()

    def note(self, text: str) -> None:
        """Write the text on a line of its own, after the program's name."""
        self.clear()
        write_error(f"knn: {printable(text)}\n")

    def usage_error(self, cause: str, command: str) -> None:
        """Report a mistake on the command line, and point to that command's help."""
        help_command = f"knn {command} --help" if command in COMMANDS else "knn --help"
        self.note(f"{cause} (see `{help_command}`)")

    def progress(self, activity: str, done: int, total: int | None = None) -> None:
        """Record how far the work has got, for the next redraw. This is cheap enough to call often."""
        self._progress = activity, done, total

    def write(self, output: BinaryIO, text: bytes | memoryview) -> None:
        """Write answers to the output, first erasing the progress if both go to a terminal."""
        if self._shares_terminal and output.isatty():
            self.clear()
            output.write(text)
            output.flush()
        else:
            view = memoryview(text)
            for start in range(0, len(view), WRITE_BYTES):
                output.write(view[start : start + WRITE_BYTES])

    def clear(self) -> None:
        """Erase the line of progress. It stays away until `progress` is called again."""
        with self._screen_lock:
            if self._is_drawn:
                write_error(ERASE_LINE)
            self._progress, self._is_drawn = None, False

    def _keep_drawing(self, started: float) -> None:
        sleep(QUIET_SECONDS)
        while not self._has_ended:
            with self._screen_lock:
                if self._progress:
                    activity, done, total = self._progress
                    share = f" of {total:,} ({done / total:.0%})" if total else ""
                    write_error(f"{ERASE_LINE}{monotonic() - started:.0f} s  {activity}: {done:,}{share}")
                    self._is_drawn = True
            sleep(REDRAW_SECONDS)


class PatientConsole(Console):
    """A console that holds its notes back until `release_notes`, so that a failure before gets one line."""

    def __init__(self) -> None:
        super().__init__()
        self._notes: list[str] = []

    def note(self, text: str) -> None:
        """Keep the text for later."""
        self._notes.append(text)

    def release_notes(self) -> None:
        """Write the notes that were kept."""
        while self._notes:
            super().note(self._notes.pop(0))
