"""Lists the files that people mean when they name a folder."""

import os
import re
from collections.abc import Callable, Iterator
from itertools import count


def is_clutter(name: str) -> bool:
    """Return whether the name is one that systems and editors leave among a user's files."""
    return (
        name.startswith((".", "~$"))
        or name.endswith(("~", ".bak", ".swp"))
        or name in ("__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini")
    )


def readable_name(name: bytes) -> str:
    """Decode a name in UTF-8, or else in GBK as Chinese Windows writes it, with other bytes escaped."""
    try:
        return name.decode()
    except UnicodeDecodeError:
        return name.decode("gbk", "backslashreplace")


def readable_path(path: str) -> str:
    """Return a path on disk with each of its names made readable."""
    return path if path.isascii() else "/".join(map(readable_name, os.fsencode(path).split(b"/")))


def unused_name(name: str, taken: set[str], fold: Callable[[str], str] = str, ending: str = "") -> str:
    """Return the name, with (2) or a higher number after it if it is taken, and add the result to `taken`.

    Names are compared, and kept there, as `fold` gives them. The `ending` goes after the number.
    """
    names = (name + ending if number == 1 else f"{name} ({number}){ending}" for number in count(1))
    free = next(each for each in names if fold(each) not in taken)
    taken.add(fold(free))
    return free


def natural_order(name: str) -> tuple[list[tuple[str, int]], str]:
    """Return a sort key that puts 2 before 10, and heeds letter case only if all else is equal."""
    parts = re.findall(r"([^0-9]*)([0-9]*)", name)
    return [(text.casefold(), int(digits or -1)) for text, digits in parts], name


def files_under(folder: str, ancestors: frozenset[str] = frozenset()) -> Iterator[str]:
    """Yield the path of every file at any depth in the folder, except for clutter, in no fixed order.

    Links are followed, but never round in a circle: `ancestors` are the real paths of the folders above.
    """
    real_path = os.path.realpath(folder)
    if real_path in ancestors:
        return
    for entry in list(os.scandir(folder)):
        if is_clutter(entry.name):
            continue
        if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():
            yield from files_under(entry.path, ancestors | {real_path})
        else:
            yield entry.path


def read_file(path: str, size: int = -1) -> bytes:
    """Return the file's bytes, or only so many from its start."""
    with open(path, "rb", buffering=0) as file:
        return file.read(size)
