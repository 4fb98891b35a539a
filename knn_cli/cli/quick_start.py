"""Reads a solving command's line without click, which takes longer to import than most inputs take to solve.

It works from the same declarations as click does. Any other command, a request for help and every mistake
are left to click, which has the messages.
"""

from __future__ import annotations

import os

from knn_cli.cli import COMMANDS
from knn_cli.cli.streams import NO_FILE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from knn_cli.core.options import Option


def with_command(arguments: list[str]) -> list[str]:
    """Return the arguments with a command in front: `solve`, if they begin with an option or a file instead.

    With no arguments at all, stdin is solved, unless it is a terminal or the shell is asking for completions.
    """
    if not arguments:
        return ["--help"] if os.isatty(0) or "_KNN_COMPLETE" in os.environ else ["solve"]
    first = arguments[0]
    if first in ("-h", "--help", "--version") or first in COMMANDS:
        return arguments
    return ["solve", *arguments] if first.startswith("-") or os.path.exists(first) else arguments


def parse(arguments: list[str], options: dict[str, Option]) -> tuple[str, dict[str, Any]] | None:
    """Return the file and the given options' values by name, exactly as click would give them.

    Return None if the arguments are not plainly valid. Whether the options go together is not checked here.
    """
    name_of_flag = {
        flag: name
        for name, option in options.items()
        for flag in (*option.flag.split("/"), option.short)
        if flag
    }
    files: list[str] = []
    values: dict[str, Any] = {}
    words = iter(arguments)
    try:
        for word in words:
            if word == "--":
                files += words
            elif word == "-" or not word.startswith("-"):
                files.append(word)
            else:
                flag, attached = _split(word)
                name = name_of_flag[flag]
                value = _value(options[name], flag, attached, words)
                values[name] = (*values.get(name, ()), value) if options[name].repeats else value
        (file,) = files or [NO_FILE]
    except (
        KeyError,
        StopIteration,
        ValueError,
    ):  # an unknown flag, a missing value, a bad value or two files
        return None
    return file, values


def _split(word: str) -> tuple[str, str | None]:
    """Return the flag, and the value that is attached to it as in --metric=cosine or -k5, if one is."""
    if word.startswith("--"):
        flag, equals, value = word.partition("=")
        return flag, value if equals else None
    return word[:2], word[2:] or None


def _value(option: Option, flag: str, attached: str | None, following: Iterator[str]) -> Any:
    """Return the option's value, which is the next of the following words unless one is attached."""
    if option.is_switch:
        if attached is not None:
            raise ValueError("a switch takes no value")
        return (
            flag not in option.flag.split("/")[1:]
        )  # the second of two flags, as --no-header is, gives False
    text = next(following) if attached is None else attached
    return option.check(text) if option.check else option.choices[option.choices.index(text.casefold())]
