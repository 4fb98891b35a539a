"""The files that people mean when they name a folder."""

import os
import re
from collections.abc import Iterator


def is_clutter(name: str) -> bool:
    """What systems and editors leave among a user's files."""
    return name.startswith(".") or name in ("__MACOSX", "__pycache__")


def natural_order(name: str) -> tuple[list[tuple[str, int]], str]:
    return [
        (text.casefold(), int(digits or -1)) for text, digits in re.findall(r"([^0-9]*)([0-9]*)", name)
    ], name


def files_under(folder: str, above: frozenset[str] = frozenset()) -> Iterator[str]:
    """At any depth, through links, though never round in a circle."""
    real = os.path.realpath(folder)
    for name in os.listdir(folder) if real not in above else []:
        path = os.path.join(folder, name)
        if not is_clutter(name):
            yield from files_under(path, above | {real}) if os.path.isdir(path) else [path]
