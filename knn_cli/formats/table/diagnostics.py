"""Gathers all that is in doubt about some tables into one message, with the options that settle it."""

import re
from itertools import groupby
from shlex import quote

from knn_cli.core.errors import KnnError
from knn_cli.formats.table.columns import Column

MAX_SHOWN = 8  # columns in one message


def option_name(column: Column) -> str:
    """Return what to write in an option to select that column: its name if that is plain and unique.

    Otherwise it is the column's number from 1, unless some column has that number as its name.
    """
    number = str(column.index + 1)
    is_unique = column.dialect.columns_named(column.name) == [column.index]
    is_plain = is_unique and re.fullmatch(r"\w[\w .()/%-]{0,39}", column.name)
    return column.name if is_plain or column.dialect.columns_named(number) else number


def option_list(columns: list[Column]) -> str:
    """Return an option's value that selects those columns, quoted for a shell, with long runs as ranges."""
    ordered = sorted(set(columns), key=lambda column: column.index)
    parts: list[str] = []
    for _, run in groupby(enumerate(ordered), lambda pair: pair[1].index - pair[0]):
        members = [column for _, column in run]
        if len(members) > 3:
            parts.append(f"{members[0].index + 1}-{members[-1].index + 1}")
        else:
            parts += map(option_name, members)
    return quote(",".join(parts))


def describe_columns(columns: list[Column]) -> str:
    """Return a list of those columns for a message. Beyond the first few, they are only counted."""
    phrases = [str(column) for column in columns[:MAX_SHOWN]]
    if len(columns) > MAX_SHOWN:
        phrases.append(f"{len(columns) - MAX_SHOWN} more")
    return ", ".join(phrases)


class Diagnostics:
    """Collects the causes for doubt, so that the user can settle them all at one try."""

    def __init__(self, source_name: str) -> None:
        self.source_name = source_name  # the file that new causes are about; the loader moves it on
        self.causes: dict[str, list[str]] = {}  # by file
        self.options: dict[str, None] = {}  # to suggest, as a set that keeps its order
        self.suspect_columns: list[Column] = []  # to suggest for --ignore

    def add(self, cause: str, option: str = "") -> None:
        """Record a cause for doubt, with the option that would most likely settle it, if there is one."""
        self.causes.setdefault(self.source_name, []).append(cause)
        if option:
            self.options[option] = None

    def add_suspect(self, column: Column, cause: str) -> None:
        """Record a cause that --ignore or --keep on that column would settle. Only a few are shown."""
        if len(self.suspect_columns) < MAX_SHOWN:
            self.add(cause)
        self.suspect_columns.append(column)

    def raise_if_any(self) -> None:
        """Raise one KnnError with all the causes and the options to try, unless there are no causes."""
        if not self.causes:
            return
        phrases = [f"{source_name}: {'; '.join(causes)}" for source_name, causes in self.causes.items()]
        options = list(self.options)
        if len(self.suspect_columns) > MAX_SHOWN:
            phrases.append(f"{len(self.suspect_columns) - MAX_SHOWN} more columns are in doubt")
        if self.suspect_columns:
            phrases.append("--keep takes a column as it is")
            options.append(f"--ignore {option_list(self.suspect_columns)}")
        message = "; ".join(phrases)
        raise KnnError(f"{message}. Try: {' '.join(options)}" if options else message)
