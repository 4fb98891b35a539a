"""Opens inputs and the standard streams so that they work in whatever state the caller left them."""

from __future__ import annotations

import os
import sys
from io import BufferedWriter, FileIO

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, BinaryIO

BUFFER_BYTES = 1 << 16
SIGNATURE_BYTES = 10
# How each compressed format starts. `BZh` alone could begin a table, so the mark after it counts too.
SIGNATURES = {
    b"\x1f\x8b": "gzip",
    b"\xfd7zXZ\0": "xz",
    **{
        b"BZh%d%b" % (level, rest): "bzip2" for level in range(1, 10) for rest in (b"1AY&SY", b"\x17rE8P\x90")
    },
}


class _Default(str):
    """Text that differs from an equal argument only by its identity."""


NO_FILE = _Default("-")  # the FILE of a command line that names none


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


class InputFile(BlockingFile):
    """A file or pipe whose first bytes can be looked at before they are read."""

    _held: bytes | None = None  # taken from a pipe but not yet read; empty if that was the pipe's end

    def compression(self) -> str | None:
        """Return the compression that the first bytes show, if any. Call it before reading.

        It waits for more only while those bytes may begin a signature, as the writer may be waiting too.
        """
        if self.seekable() and not self.isatty():
            start = os.pread(self.fileno(), SIGNATURE_BYTES, self.tell())
        else:
            start = more = self.read(BUFFER_BYTES)
            while more and any(signature.startswith(start) for signature in SIGNATURES):
                more = self.read(BUFFER_BYTES - len(start))
                start += more
            self._held = start
        return next((name for signature, name in SIGNATURES.items() if start.startswith(signature)), None)

    def read(self, size: int | None = -1) -> bytes:
        """Read as a BlockingFile does, beginning with any bytes that `compression` took."""
        if self._held is None or size is None or size < 0:
            return super().read(size)
        data, self._held = self._held[:size], self._held[size:] or None
        return data

    def readinto(self, buffer: Any) -> int:
        """Read into the buffer, and return the number of bytes. A buffered reader calls this."""
        if self._held is None and (size := super().readinto(buffer)) is not None:
            return size
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def hold_closed_streams() -> None:
    """Fill the descriptor of each closed standard stream, so that no file opened later becomes that stream.

    It is opened the wrong way round, so that using the stream still fails.
    """
    for stream, wrong_way in ((sys.stdin, os.O_WRONLY), (sys.stdout, os.O_RDONLY), (sys.stderr, os.O_RDONLY)):
        if stream is None:
            descriptor = os.open(os.devnull, wrong_way)  # the lowest that is free, and so the closed one
            os.set_inheritable(descriptor, True)  # noqa: FBT003 (it takes no keywords)


def open_raw(path: str) -> InputFile:
    """Open a file for reading, without a buffer. `-` is stdin, which stays open when this is closed."""
    return InputFile(0 if path == "-" else path, "r", closefd=path != "-")


def open_input(path: str) -> BinaryIO:
    """Open a file as `open_raw` does. If it is compressed, unpack it as it is read."""
    file = open_raw(path)
    if compression := file.compression():
        from knn_cli.cli.compression import UnpackedFile

        return UnpackedFile(file, "stdin" if path == "-" else path, compression)  # type: ignore[return-value]
    return file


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
