"""Finds the column that names a table's rows in the output. Without one they are numbered from 1."""

from knn_cli.formats.table.columns import Column
from knn_cli.formats.table.doubts import Doubt, option_list
from knn_cli.formats.table.roles import Roles


def naming_column(roles: Roles, unused: list[Column], *, may_be_text: bool) -> Column | None:
    """Return the first identifier that never repeats or else, if allowed, the first unused text if it does not.

    Names are compared as they are written, and none is a missing value.
    """
    texts = [column for column in unused if column.is_text and column not in roles.identifiers]
    for column in roles.identifiers + (texts[:1] if may_be_text else []):
        roles.table.convert_to_words([column])
        if column.words.counts.largest() <= 1:
            return column
    return None


def numbering_doubts(unused: list[Column], flag: str) -> list[Doubt]:
    """Return a doubt for each column that row numbers could be mistaken for. `flag` would name rows by it."""
    return [
        Doubt(
            f"the rows would be numbered from 1, which could be mistaken for {column}: "
            f"{flag} {option_list([column])} names them by it, and --no-id numbers them"
        )
        for column in unused
        if 0 <= column.low <= column.row_count > 1
        and column.has_distinct_integers()
        and not (
            column.low == 1 and not column.is_converted and column.rows_counted_in_order() == column.row_count
        )
    ]
