"""Puts all that is in doubt about some tables into one message."""

import re
from collections.abc import Sequence
from itertools import groupby
from shlex import quote
from typing import NamedTuple

from knn_cli.core.errors import KnnError
from knn_cli.formats.table.columns import Column

MAX_SHOWN, MAX_DOUBTS = 8, 24  # columns in one list, and doubts about one table


class Doubt(NamedTuple):
    """A reason to stop and ask. Its `cause` names every way to settle it."""

    cause: str
    columns: Sequence[Column] = ()  # whose own role it is about
    offer: str = ""  # an option that settles it and cannot be wrong; any `columns` are its value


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


def option_name(column: Column) -> str:
    """Return the column's number, unless its name is plain and unique, or that number is a name."""
    number = str(column.index + 1)
    is_unique = column.dialect.columns_named(column.name) == [column.index]
    is_plain = is_unique and re.fullmatch(r"\w[\w .()/%-]{0,39}", column.name)
    return column.name if is_plain or column.dialect.columns_named(number) else number


def listed(items: list[Column] | list[str], separator: str = ", ", max_count: int = MAX_SHOWN) -> str:
    """Return a list of columns or phrases for a message. Beyond the first few, they are only counted."""
    more = [f"{len(items) - max_count} more"] if len(items) > max_count else []
    return separator.join([*map(str, items[:max_count]), *more])


def raise_if_any(doubts_by_file: list[tuple[str, list[Doubt]]]) -> None:
    """Raise one KnnError with all the doubts, if there are any.

    It ends in options to paste only if every doubt has an offer, so that pasting them is right and is enough.
    """
    message = "; ".join(
        f"{name}: {listed([doubt.cause for doubt in doubts], '; ', MAX_DOUBTS)}"
        for name, doubts in doubts_by_file
        if doubts
    )
    offers: dict[str, list[Column]] = {}
    for _, columns, offer in (doubt for _, doubts in doubts_by_file for doubt in doubts):
        offers.setdefault(offer, []).extend(columns)
    if offers and "" not in offers:
        options = (
            f"{offer} {option_list(columns)}" if columns else offer for offer, columns in offers.items()
        )
        message += f". Try: {' '.join(options)}"
    if message:
        raise KnnError(message)
