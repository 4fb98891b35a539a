"""The standard streams, in whatever state the caller left them."""

from __future__ import annotations

import os
import sys
from io import BufferedWriter, FileIO

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, BinaryIO

BUFFER_BYTES = 1 << 16


class PatientFile(FileIO):
    """Waits where a non-blocking descriptor would fail, or pass off a pause as the end."""

    def read(self, size: int | None = -1) -> bytes:
        if size is None or size < 0:
            return self.readall() if self.seekable() else b"".join(iter(lambda: self.read(BUFFER_BYTES), b""))
        while (data := super().read(size)) is None:
            self._wait([self], [])
        return data

    def write(self, data: Any) -> int:
        while (written := super().write(data)) is None:
            self._wait([], [self])
        return written

    def _wait(self, reading: list[FileIO], writing: list[FileIO]) -> None:
        import select

        select.select(reading, writing, [])


def hold_closed_streams() -> None:
    """A file opened later must not become a standard stream. Using a closed one still fails."""
    for stream, wrong_way in ((sys.stdin, os.O_WRONLY), (sys.stdout, os.O_RDONLY), (sys.stderr, os.O_RDONLY)):
        if stream is None:
            os.set_inheritable(os.open(os.devnull, wrong_way), True)


def open_input(path: str) -> BinaryIO:
    """Unbuffered; `-` is stdin."""
    return PatientFile(0 if path == "-" else path, "r", closefd=path != "-")


def open_descriptor(descriptor: int) -> BinaryIO:
    """For writing; the descriptor stays open."""
    return BufferedWriter(PatientFile(descriptor, "w", closefd=False), BUFFER_BYTES)


def write_error(text: str) -> None:
    try:
        with open_descriptor(2) as stream:
            stream.write(text.encode())
    except OSError:  # a closed stderr must not cost the answers
        pass
