"""Opens what the user named: `-` is the standard stream, and an output file is whole or untouched."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import click

from knn_cli.cli.streams import open_descriptor, open_input
from knn_cli.core.errors import KnnError

PATH = click.Path(allow_dash=True, readable=False)
MOST_LINKS = 40  # as Linux allows in one path


def read_input(path: str) -> bytes:
    with open_input(path) as source:
        return source.read()


def refuse_to_overwrite(path: str | None, *inputs: str | None) -> None:
    if path and path != "-" and os.path.isfile(path):
        for source in filter(None, inputs):
            file = 0 if source == "-" else source
            if os.path.exists(file) and os.path.samestat(os.stat(path), os.stat(file)):
                raise KnnError(f"{path} is the input; write the output to another file")


@contextmanager
def open_output(path: str | None, *inputs: str | None) -> Iterator[BinaryIO]:
    refuse_to_overwrite(path, *inputs)
    path = "-" if path is None else path
    if (descriptor := _descriptor_named(path)) is not None:
        with open_descriptor(descriptor) as output:
            yield output
    elif os.path.basename(path) in ("", ".", "..") or os.path.isdir(path):
        raise KnnError(f"{path or 'an empty name'} is no name for a file; name the file to write")
    elif os.path.exists(path) and not os.path.isfile(path):  # a device or a pipe cannot be replaced
        with open(path, "wb") as output:
            yield output
    else:
        with _replacing(path) as output:
            yield output


def _descriptor_named(path: str) -> int | None:
    """/dev/stdout and its like name an open stream, which may be appending to a file that is not ours."""
    if path == "-":
        return 1
    for _ in range(MOST_LINKS):
        folder, name = os.path.split(path)
        if name.isdecimal() and os.path.realpath(folder) == os.path.realpath("/dev/fd"):
            return int(name)
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return None


@contextmanager
def _replacing(path: str) -> Iterator[BinaryIO]:
    """Gathers the output in a nameless file, which no way of dying can leave behind."""
    target = os.path.realpath(path)
    partial = os.path.join(os.path.dirname(target), f".knn-{os.urandom(6).hex()}")
    try:
        if os.path.exists(target) and not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        gathered = _nameless_file(os.path.dirname(target))
    except OSError as error:
        raise KnnError(f"{path}: {error.strerror}") from error
    with gathered:
        yield gathered
        gathered.flush()
        with uninterrupted():
            try:
                _give_name(gathered, partial)
                if os.path.exists(target):
                    os.chmod(partial, stat.S_IMODE(os.stat(target).st_mode))
                os.replace(partial, target)
            finally:
                if os.path.exists(partial):
                    os.remove(partial)


def _nameless_file(folder: str) -> BinaryIO:
    try:
        return open(os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o666), "r+b")
    except (AttributeError, OSError):  # this system, or this file system, has no such files
        import tempfile

        return tempfile.TemporaryFile(dir=folder)


def _give_name(file: BinaryIO, path: str) -> None:
    """Only a file that never had a name can be given one; any other is copied."""
    try:
        # Without a `src_dir_fd`, which an absolute path ignores, Python would link the link itself.
        os.link(f"/dev/fd/{file.fileno()}", path, src_dir_fd=file.fileno(), follow_symlinks=True)
    except OSError:
        import shutil

        file.seek(0)
        with open(path, "xb") as copy:
            shutil.copyfileobj(file, copy)


def write_new_files(contents: dict[str, bytes]) -> None:
    """Writes all of them or none, and overwrites nothing."""
    written = []
    with uninterrupted():
        try:
            for path, content in contents.items():
                os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
                with open(path, "xb") as output:
                    written.append(path)
                    output.write(content)
        except OSError:
            for path in written:
                os.remove(path)
            raise


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Holds back the signals that end a process until the block is over."""
    import signal

    caught: list[int] = []
    handlers = {
        number: signal.signal(number, lambda number, _: caught.append(number))
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for caught_number in caught:
            signal.raise_signal(caught_number)
