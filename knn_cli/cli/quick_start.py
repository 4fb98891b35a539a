"""Reads a solving command's line without click, which takes longer to import than most inputs take to solve.

It works from the same declarations as click does. Any other command, a request for help and every mistake
are left to click, which has the messages.
"""

from __future__ import annotations

import os

from knn_cli.cli import COMMANDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from knn_cli.core.options import Option


def with_command(arguments: list[str]) -> list[str]:
    """Return the arguments, with `solve` in front if they begin with an option or a file instead of a command."""
    first = arguments[0] if arguments else "--help" if os.isatty(0) or "_KNN_COMPLETE" in os.environ else "-"
    if first in ("-h", "--help", "--version") or first in COMMANDS:
        return arguments or [first]
    return ["solve", *arguments] if first.startswith("-") or os.path.exists(first) else arguments


def parse(arguments: list[str], options: dict[str, Option]) -> tuple[str, dict[str, Any]] | None:
    """Return the file and the options' values by name, or None if the arguments are not plainly valid."""
    names = {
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
                option = options[names[flag]]
                value = _value(option, flag, attached, words)
                values[names[flag]] = (*values.get(names[flag], ()), value) if option.repeats else value
        (file,) = files or ["-"]
    except (KeyError, StopIteration, ValueError):
        return None
    return file, values


def _split(word: str) -> tuple[str, str | None]:
    """Return the flag, and the value that is attached to it as in --metric=cosine or -k5, if one is."""
    if word.startswith("--"):
        flag, equals, value = word.partition("=")
        return flag, value if equals else None
    return word[:2], word[2:] or None


def _value(option: Option, flag: str, attached: str | None, following: Iterator[str]) -> Any:
    if option.is_switch:
        if attached is not None:
            raise ValueError("a switch takes no value")
        return flag not in option.flag.split("/")[1:]
    text = next(following) if attached is None else attached
    return option.check(text) if option.check else option.choices[option.choices.index(text.casefold())]
