"""Unpacks gzip, bzip2 and xz as they are read."""

from __future__ import annotations

import errno
from importlib import import_module
from io import BufferedReader, FileIO, RawIOBase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Each format's module in the standard library, and the module and the name of that reader's own exception.
READERS = {
    "gzip": ("gzip", "zlib", "error"),
    "bzip2": ("bz2", "builtins", "OSError"),
    "xz": ("lzma", "lzma", "LZMAError"),
}


class _PackedFile(BufferedReader):
    """A compressed file that records whether its reader has come to the end."""

    has_ended = False

    def read(self, size: int | None = -1) -> bytes:
        data = super().read(size)
        self.has_ended = not data
        return data


class UnpackedFile(RawIOBase):
    """The contents of a compressed file. Damage is an OSError that names the file, as a bad disk would be."""

    def __init__(self, file: FileIO, name: str, compression: str) -> None:
        reader, error_module, error_name = READERS[compression]
        self._name = name
        self._compression = compression
        self._packed = _PackedFile(file)
        self._reader = import_module(reader).open(self._packed)
        self._errors = OSError, getattr(import_module(error_module), error_name)

    def readable(self) -> bool:
        """Return True."""
        return True

    def fileno(self) -> int:
        """Return the descriptor of the compressed file."""
        return self._packed.fileno()

    def readinto(self, buffer: Any) -> int:
        """Fill the buffer, or as much of it as is left to read, and return the number of bytes."""
        try:
            size: int = self._reader.readinto(buffer)
        except EOFError:
            raise self._damage("it is cut short") from None
        except self._errors as error:
            raise self._damage(str(error)) from None
        # bz2 and lzma take a damaged stream after the first for the end, which would lose rows silently.
        if size < len(buffer) and not self._packed.has_ended:
            raise self._damage("what follows a complete stream is not another")
        return size

    def close(self) -> None:
        """Close the compressed file too."""
        self._packed.close()
        super().close()

    def _damage(self, cause: str) -> OSError:
        return OSError(errno.EIO, f"the {self._compression} data is damaged: {cause}", self._name)
