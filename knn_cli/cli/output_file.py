"""Opens the output that the user named. A regular file ends up either whole or untouched.

Solving imports this, so it does without `contextlib` and `signal`, which take long to import.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import errno
import os
import stat

from knn_cli.cli.streams import open_descriptor
from knn_cli.core.errors import KnnError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from contextlib import AbstractContextManager
    from typing import BinaryIO

MAX_LINKS = 40  # as many as Linux follows in one path


def refuse_to_overwrite(path: str | None, *inputs: str | None) -> None:
    """Raise KnnError if the output path is the same file as one of the inputs. `-` is a standard stream."""
    if path and path != "-" and os.path.isfile(path):
        for source in filter(None, inputs):
            file = 0 if source == "-" else source
            if os.path.exists(file) and os.path.samestat(os.stat(path), os.stat(file)):
                raise KnnError(f"{path} is the input; write the output to another file")


def open_output(path: str | None, *inputs: str | None) -> AbstractContextManager[BinaryIO]:
    """Open that path, which must be none of the inputs, for a `with` block. None and `-` are stdout."""
    refuse_to_overwrite(path, *inputs)
    path = "-" if path is None else path
    if (descriptor := _descriptor_named(path)) is not None:
        return open_descriptor(descriptor)
    if os.path.basename(path) in ("", ".", "..") or os.path.isdir(path):
        raise KnnError(f"{path or 'an empty name'} is no name for a file; name the file to write")
    if os.path.exists(path) and not os.path.isfile(path):  # a device or a pipe cannot be replaced
        return open(path, "wb")
    return _Replacement(path)


class Uninterrupted:
    """A `with` block that holds back the signals which end a process until it is over."""

    def __init__(self) -> None:
        self._caught: list[int] = []
        self._handlers: dict[int, object] = {}

    def __enter__(self) -> None:
        for signal_number in (_signal.SIGINT, _signal.SIGTERM, _signal.SIGHUP, _signal.SIGQUIT):
            self._handlers[signal_number] = _signal.signal(
                signal_number, lambda caught, _: self._caught.append(caught)
            )

    def __exit__(self, *failure: object) -> None:
        for signal_number, handler in self._handlers.items():
            _signal.signal(signal_number, handler)
        for signal_number in self._caught:
            _signal.raise_signal(signal_number)


class _Replacement:
    """A `with` block that replaces a file if it ends without an error, and otherwise leaves it untouched.

    The output is collected in a nameless file, which no way of dying can leave behind.
    """

    def __init__(self, path: str) -> None:
        self._target = os.path.realpath(path)
        try:
            if os.path.exists(self._target) and not os.access(self._target, os.W_OK):
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
            self._file = _nameless_file(os.path.dirname(self._target))
        except OSError as error:
            raise KnnError(f"{path}: {error.strerror}") from error

    def __enter__(self) -> BinaryIO:
        return self._file

    def __exit__(self, failure: object, *details: object) -> None:
        with self._file:
            if failure is None:
                self._file.flush()
                with Uninterrupted():
                    self._replace_target()

    def _replace_target(self) -> None:
        """Give the output a temporary name beside the target, and then rename it, which is atomic."""
        partial = os.path.join(os.path.dirname(self._target), f".knn-{os.urandom(6).hex()}")
        try:
            _give_name(self._file, partial)
            if os.path.exists(self._target):
                os.chmod(partial, stat.S_IMODE(os.stat(self._target).st_mode))
            os.replace(partial, self._target)
        finally:
            if os.path.exists(partial):
                os.remove(partial)


def _descriptor_named(path: str) -> int | None:
    """Return the open descriptor that a path such as `-` or /dev/stdout stands for, or else None.

    Such a stream must be written as it is: it may be appending to a file that is not ours to replace.
    """
    if path == "-":
        return 1
    for _ in range(MAX_LINKS):
        folder, name = os.path.split(path)
        if name.isdecimal() and os.path.realpath(folder) == os.path.realpath("/dev/fd"):
            return int(name)
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return None


def _nameless_file(folder: str) -> BinaryIO:
    """Open a file on the folder's file system that goes away once it is closed."""
    try:
        return open(os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o666), "r+b")
    except (AttributeError, OSError):  # this system, or this file system, has no such files
        import tempfile

        return tempfile.TemporaryFile(dir=folder)


def _give_name(file: BinaryIO, path: str) -> None:
    """Make a nameless file's contents appear at a new path: by a link if that works, or else by a copy.

    Only a file that never had a name can be linked.
    """
    try:
        # Without a `src_dir_fd`, which an absolute path ignores, Python would link the link itself.
        os.link(f"/dev/fd/{file.fileno()}", path, src_dir_fd=file.fileno(), follow_symlinks=True)
    except OSError:
        import shutil

        file.seek(0)
        with open(path, "xb") as copy:
            shutil.copyfileobj(file, copy)
