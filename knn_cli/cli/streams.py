"""Opens inputs and the standard streams so that they work in whatever state the caller left them."""

from __future__ import annotations

import os
import sys
from io import BufferedWriter, FileIO

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, BinaryIO

BUFFER_BYTES = 1 << 16


class BlockingFile(FileIO):
    """A raw file that waits even if its descriptor is non-blocking.

    A plain one would then fail to write, or take a pause in its input for the end.
    """

    def read(self, size: int | None = -1) -> bytes:
        """Wait for up to `size` bytes, or by default for all that are left. Only the end gives none."""
        if size is None or size < 0:
            return self.readall() if self.seekable() else b"".join(iter(lambda: self.read(BUFFER_BYTES), b""))
        while (data := super().read(size)) is None:
            self._wait([self], [])
        return data

    def write(self, data: Any) -> int:
        """Wait until some of the data can be written, and return how many bytes were."""
        while (written := super().write(data)) is None:
            self._wait([], [self])
        return written

    def _wait(self, reading: list[FileIO], writing: list[FileIO]) -> None:
        import select

        select.select(reading, writing, [])


def hold_closed_streams() -> None:
    """Fill the descriptor of each closed standard stream, so that no file opened later becomes that stream.

    It is opened the wrong way round, so that using the stream still fails.
    """
    for stream, wrong_way in ((sys.stdin, os.O_WRONLY), (sys.stdout, os.O_RDONLY), (sys.stderr, os.O_RDONLY)):
        if stream is None:
            descriptor = os.open(os.devnull, wrong_way)  # the lowest that is free, and so the closed one
            os.set_inheritable(descriptor, True)  # noqa: FBT003 (it takes no keywords)


def open_input(path: str) -> BinaryIO:
    """Open a file for reading, without a buffer. `-` is stdin, which stays open when this is closed."""
    return BlockingFile(0 if path == "-" else path, "r", closefd=path != "-")


def open_descriptor(descriptor: int) -> BinaryIO:
    """Return a buffered writer to the descriptor, which stays open when the writer is closed."""
    return BufferedWriter(BlockingFile(descriptor, "w", closefd=False), BUFFER_BYTES)


def write_error(text: str) -> None:
    """Write the text to stderr at once, in UTF-8. A failure is ignored."""
    try:
        with open_descriptor(2) as stream:
            stream.write(text.encode())
    except OSError:  # a closed stderr must not cost the answers
        pass
