"""Reads zips as people's computers make them."""

import posixpath
import struct
import zlib
from io import BytesIO
from lzma import LZMAError
from zipfile import BadZipFile, ZipFile, ZipInfo

from knn_cli.core.errors import KnnError
from knn_cli.core.limits import MAX_ZIP_FILES
from knn_cli.judge.files.listing import is_clutter, read_file, readable_name, unused_name

# What zipfile raises for a damaged zip, for one with a password, and for an unknown compression.
ZIP_ERRORS = (BadZipFile, zlib.error, LZMAError, EOFError, OSError, ValueError, struct.error, RuntimeError)
UTF8_FLAG = 1 << 11
END_RECORD, DIRECTORY_RECORD = b"PK\5\6", b"PK\1\2"
DIRECTORY_RECORD_BYTES = 46  # of its fixed part
DIRECTORY_FLAGS, LOCAL_FLAGS = 8, 6  # offsets in records


class Zip:
    """A zip, from its path or its bytes. `name` is for messages, and each fault raises KnnError.

    `members` holds all but the clutter by readable name, with `/` between folders and after a folder's name.
    No name has `..` in it, and one that repeats gets a number.
    """

    def __init__(self, source: str | bytes, name: str) -> None:
        self.name = name
        try:
            try:
                self._archive = ZipFile(source if isinstance(source, str) else BytesIO(source))
            except UnicodeDecodeError:
                self._archive = _without_utf8_flags(source)
        except ZIP_ERRORS as error:
            raise self._failure(error) from None
        if len(self._archive.infolist()) > MAX_ZIP_FILES:
            raise KnnError(f"{name} holds more than {MAX_ZIP_FILES} files")
        self.members: dict[str, ZipInfo] = {}
        taken: set[str] = set()
        for member in self._archive.infolist():
            path = _name_of(member)
            if not any(map(is_clutter, path.split("/"))):
                stem, ending = posixpath.splitext(path)
                self.members[path if member.is_dir() else unused_name(stem, taken, ending=ending)] = member

    def read(self, name: str) -> bytes:
        """Unpack the member with that name. The result is never longer than the member's `file_size`."""
        try:
            with self._archive.open(self.members[name]) as member:
                return member.read(self.members[name].file_size + 1)  # a plain read() unpacks without bound
        except ZIP_ERRORS as error:
            raise self._failure(error) from None

    def _failure(self, error: Exception) -> KnnError:
        cause = "it has a password" if "encrypted" in str(error) else error
        return KnnError(f"{self.name} cannot be unpacked: {cause}")


def _name_of(member: ZipInfo) -> str:
    name = member.orig_filename
    if not member.flag_bits & UTF8_FLAG:
        name = readable_name(name.encode("cp437"))  # which is how zipfile decoded it
    return name.replace("\\", "/").removeprefix("./")


def _without_utf8_flags(source: str | bytes) -> ZipFile:
    """Open a copy of a zip whose names are flagged as UTF-8 but are not, which zipfile refuses as it is."""
    if isinstance(source, str):
        source = read_file(source)
    copy = BytesIO(source)
    end = source.rfind(END_RECORD)
    (directory_bytes,) = struct.unpack_from("<I", source, end + 12)
    # A large zip has further records between the directory and its end, so the directory may start earlier.
    zip64_end = source.rfind(b"PK\6\6", end - 76, end)
    position = (end if zip64_end < 0 else zip64_end) - directory_bytes

    def clear_flag(offset: int) -> None:
        (flags,) = struct.unpack_from("<H", copy.getbuffer(), offset)
        struct.pack_into("<H", copy.getbuffer(), offset, flags & ~UTF8_FLAG)

    while source.startswith(DIRECTORY_RECORD, position):
        clear_flag(position + DIRECTORY_FLAGS)
        position += DIRECTORY_RECORD_BYTES + sum(struct.unpack_from("<3H", source, position + 28))
    archive = ZipFile(copy)
    for member in archive.infolist():
        clear_flag(member.header_offset + LOCAL_FLAGS)
    return archive
