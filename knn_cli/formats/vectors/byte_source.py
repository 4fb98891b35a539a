"""The bytes of a binary file, read straight into arrays."""

import weakref
from contextlib import ExitStack
from io import SEEK_END
from threading import Lock
from typing import Any, BinaryIO

import numpy as np

from knn_cli.core.arrays import Array

COPY_BYTES = 1 << 20


class ByteSource:
    """A file whose first bytes, `start`, have been read already. It is closed when this object is collected.

    A regular file has a `size`, and can be read anywhere and by several threads. For a pipe or a compressed
    file that is None, and each read must begin where the last one ended.
    """

    def __init__(self, name: str, start: bytes, file: BinaryIO) -> None:
        self.name = name
        self.size: int | None = None
        self._file = file
        self._start = start
        self._position_lock = Lock()
        weakref.finalize(self, file.close)
        if file.seekable():
            self._origin = file.tell() - len(start)  # stdin need not stand at the start of its file
            self.size = file.seek(0, SEEK_END) - self._origin

    def with_size(self) -> "ByteSource":
        """Return this source if it has a size, or else a copy in a temporary file. Call it before reading."""
        if self.size is not None:
            return self
        from shutil import copyfileobj
        from tempfile import TemporaryFile

        with ExitStack() as closing:
            copy = closing.enter_context(TemporaryFile())
            copy.write(self._start)
            copyfileobj(self._file, copy, COPY_BYTES)
            copy.seek(0)
            closing.pop_all()
        return ByteSource(self.name, b"", copy)

    def read(self, offset: int, count: int, dtype: np.dtype[Any]) -> Array:
        """Return `count` items from that byte on, as a new array. Only the end of the file gives fewer."""
        data = np.empty(count * dtype.itemsize, np.uint8)
        held = self._start[offset : offset + len(data)]
        filled, room = len(held), data.data
        room[:filled] = held
        while filled < len(data) and (more := self._read_into(room[filled:], offset + filled)):
            filled += more
        return data[: filled - filled % dtype.itemsize].view(dtype)

    def read_bytes(self, offset: int, count: int) -> bytes:
        """Return `count` bytes from that one on. Only the end of the file gives fewer."""
        return self.read(offset, count, np.dtype(np.uint8)).tobytes()

    def _read_into(self, room: memoryview, offset: int) -> int:
        with self._position_lock:
            if self.size is not None:
                self._file.seek(self._origin + offset)
            return self._file.readinto(room)  # type: ignore[attr-defined, no-any-return]
