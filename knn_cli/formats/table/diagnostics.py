"""Gathers all that is in doubt about some tables into one message, with the options that settle it."""

import re
from itertools import groupby
from shlex import quote

from knn_cli.core.errors import KnnError
from knn_cli.formats.table.columns import Column

MOST_SHOWN = 8


def option_name(column: Column) -> str:
    """Its name where that is plain and its own, else its number."""
    is_own = column.dialect.columns_named(column.name) == [column.number]
    is_plain = is_own and re.fullmatch(r"\w[\w .()/%-]{0,39}", column.name)
    return (
        column.name
        if is_plain or column.dialect.columns_named(str(column.number + 1))
        else str(column.number + 1)
    )


def option_list(columns: list[Column]) -> str:
    """Ready for a shell, with long runs as ranges."""
    ordered = sorted(set(columns), key=lambda column: column.number)
    parts: list[str] = []
    for _, run in groupby(enumerate(ordered), lambda pair: pair[1].number - pair[0]):
        members = [column for _, column in run]
        is_long = len(members) > 3
        parts += (
            [f"{members[0].number + 1}-{members[-1].number + 1}"] if is_long else map(option_name, members)
        )
    return quote(",".join(parts))


def described(columns: list[Column]) -> str:
    more = [f"{len(columns) - MOST_SHOWN} more"] * (len(columns) > MOST_SHOWN)
    return ", ".join([*map(str, columns[:MOST_SHOWN]), *more])


class Diagnostics:
    """`source` names the table that the next causes are about."""

    def __init__(self) -> None:
        self.source = ""
        self.causes: dict[str, list[str]] = {}
        self.options: dict[str, None] = {}
        self.ignored: list[Column] = []

    def add(self, cause: str, option: str = "") -> None:
        self.causes.setdefault(self.source, []).append(cause)
        if option:
            self.options[option] = None

    def about(self, column: Column, cause: str) -> None:
        """One that dropping the column, or taking it as it is, would settle."""
        if len(self.ignored) < MOST_SHOWN:
            self.add(cause)
        self.ignored.append(column)

    def raise_if_any(self) -> None:
        if not self.causes:
            return
        causes = [f"{source}: {'; '.join(own)}" for source, own in self.causes.items()]
        causes += [f"{len(self.ignored) - MOST_SHOWN} more columns are in doubt"] * (
            len(self.ignored) > MOST_SHOWN
        )
        options = [*self.options, *[f"--ignore {option_list(self.ignored)}"] * bool(self.ignored)]
        hint = "; --keep takes a column as it is" * bool(self.ignored)
        raise KnnError(f"{'; '.join(causes)}{hint}" + f". Try: {' '.join(options)}" * bool(options))
