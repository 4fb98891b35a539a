"""Reads the commonest command lines without click, which takes longer to import than most inputs to solve.

It knows only the declared settings and a file. Anything else, a mistake included, is left to click.
"""

from __future__ import annotations

import os

from knn_cli.core.errors import UsageError
from knn_cli.formats.registry import FORMATS, TRAINING
from knn_cli.solve.settings import Settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.formats.input_format import InputFormat


def settings_of_command(command: str | None) -> list[str]:
    """The names of those that it takes."""
    lacking = {"classify": ["regress"], "regress": ["regress", "centroid"]}.get(command or "", [])
    return [
        name
        for name, option in Settings.declared.items()
        if name not in lacking and not (option.needs_outcomes and command == "closest")
    ]


def quick_request(arguments: list[str]) -> tuple[InputFormat | None, Settings, str] | None:
    """The format, the settings and the file."""
    if not arguments and (os.isatty(0) or "_KNN_COMPLETE" in os.environ):
        return None
    command = arguments[0] if arguments and not arguments[0].startswith("-") else None
    if command is not None and command not in FORMATS and command != "regress":
        return None
    names = {Settings.declared[name].flag: name for name in settings_of_command(command)}
    values: dict[str, object] = {"regress": True} if command == "regress" else {}
    files, words = [], iter(arguments[command is not None :])
    try:
        for word in words:
            if word.startswith("-"):
                option = Settings.declared[names[word]]
                values[names[word]] = (
                    (option.check or str)(next(words)) if option.check or option.choices else True
                )
            else:
                files.append(word)
        (file,) = files or ["-"]
        return FORMATS.get(command, TRAINING) if command else None, Settings(**values), file
    except (KeyError, StopIteration, ValueError, UsageError):
        return None
