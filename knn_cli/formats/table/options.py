"""The options that say how to read a table. Columns go by name, by number from 1, or by a range."""

from __future__ import annotations

import codecs
import os

from knn_cli.core.errors import quoted
from knn_cli.core.options import OUTPUT, TABLE_COLUMNS, TABLE_FORM, Options, integer_in, option

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

# The options that describe only a table of queries.
QUERY_OPTIONS = ("query_features", "query_id", "query_within", "query_encoding")
DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
DECIMAL_MARKS = {"point": ".", ".": ".", "comma": ",", ",": ","}


def _decimal_mark(text: str) -> str:
    """Check the value of --decimal, and return the mark itself."""
    if text.lower() not in DECIMAL_MARKS:
        raise ValueError(f"expected point or comma, found {quoted(text)}")
    return DECIMAL_MARKS[text.lower()]


def _delimiter(text: str) -> str:
    """Check the value of --delimiter, and return the sign itself."""
    sign = DELIMITERS.get(text.lower(), text)
    if len(sign) != 1 or sign not in "\t !#$%&*,/:;=@\\^_|~":
        raise ValueError(f"expected tab, space or one sign such as , or |, found {quoted(text)}")
    return sign


def _encoding(text: str) -> str:
    """Check the value of --encoding, and return the codec's standard name."""
    try:
        "a".encode(text)
    except LookupError:
        raise ValueError(f"{quoted(text)} is no known encoding; try gbk, utf-16 or cp1252") from None
    return codecs.lookup(text).name


def _table_option(*arguments: Any, **keywords: Any) -> Any:
    """Declare an option that is refused where there is no table for it to describe."""
    needs_table = (lambda self: not self.has_table(), "describes a table, and needs {table_flag}")
    return option(*arguments, refused_if=[needs_table], **keywords)


def _columns(flag: str, help: str) -> Sequence[str]:
    """Declare an option that takes a list of columns, and may be repeated."""
    return _table_option(flag, help, (), check=str, metavar="COLUMNS", repeats=True)  # type: ignore[no-any-return]


class TableOptions(Options):
    """The options of a command whose main input may be a table."""

    heading = TABLE_COLUMNS

    label: str | None = _table_option(
        "--label",
        "The column to predict.  [default: detected, if that is certain]",
        check=str,
        metavar="COLUMN",
    )
    features = _columns("--features", "Use only these columns, as in age,fare or 2-9.  [default: all others]")
    ignore = _columns("--ignore", "Columns to drop.")
    keep = _columns("--keep", "Columns to take as they are, although they look suspect.")
    id: str | None = _table_option(
        "--id", "The column that names the rows.  [default: detected]", check=str, metavar="COLUMN"
    )
    no_id: bool = _table_option("--no-id", "Number the rows from 1, instead of naming them.", default=False)
    query_features = _columns("--query-features", "The queries' own columns, in the order of the features.")
    query_id: str | None = _table_option(
        "--query-id", "The column that names the queries.", check=str, metavar="COLUMN"
    )
    within: str | None = _table_option(
        "--within",
        "Use only the rows that have the query's value in this column.",
        check=str,
        metavar="COLUMN",
    )
    query_within: str | None = _table_option(
        "--query-within", "The queries' own column for --within.", check=str, metavar="COLUMN"
    )
    group: str | None = _table_option(
        "--group",
        "Hold out together the rows that share a value in this column, such as a patient's visits.",
        check=str,
        metavar="COLUMN",
    )
    na: Sequence[str] = _table_option(
        "--na",
        "One more marker of a missing value, such as -9999.",
        (),
        check=str.strip,
        metavar="VALUE",
        repeats=True,
    )
    missing: str | None = _table_option(
        "--missing",
        "Drop rows and queries with missing values, or fill in the median or commonest value.",
        choices=["drop", "impute"],
    )
    delimiter: str | None = _table_option(
        "--delimiter",
        "What separates cells: a sign such as , or |, or tab or space.  [default: detected]",
        check=_delimiter,
        metavar="SIGN",
        heading=TABLE_FORM,
    )
    header: bool | None = _table_option(
        "--header/--no-header",
        "Whether each table's first row names its columns.  [default: detected]",
        heading=TABLE_FORM,
    )
    skip: int = _table_option(
        "--skip",
        "Lines to drop from the top of each table.",
        0,
        check=integer_in(0),
        metavar="N",
        heading=TABLE_FORM,
    )
    decimal: str | None = _table_option(
        "--decimal",
        "The decimal mark; the other then marks thousands.",
        check=_decimal_mark,
        metavar="point|comma",
        heading=TABLE_FORM,
    )
    encoding: str = _table_option(
        "--encoding",
        "The tables' text encoding.",
        "utf-8",
        check=_encoding,
        metavar="NAME",
        heading=TABLE_FORM,
    )
    query_encoding: str | None = _table_option(
        "--query-encoding",
        "The queries' own text encoding.",
        check=_encoding,
        metavar="NAME",
        heading=TABLE_FORM,
    )

    def has_table(self) -> bool:
        """Return whether there is a table for these options to describe."""
        return True


class TrainOptions(TableOptions):
    """The table options of `classify` and `regress`, which read a table only under --train."""

    table_flag = "--train"

    reference_path: str | None = option(
        "--train", "Learn from this table; FILE is then a table of queries.", check=os.fspath, metavar="TABLE"
    )

    def has_table(self) -> bool:
        """Return whether --train is given."""
        return self.reference_path is not None


class PointsOptions(TableOptions):
    """The table options of `closest`, which reads a table only under --points."""

    table_flag = "--points"

    reference_path: str | None = option(
        "--points",
        "Search this table's rows; FILE is then a table of queries.",
        check=os.fspath,
        metavar="TABLE",
    )
    is_self_search: bool = _table_option(
        "--self", "Give each row of --points its nearest other rows.", default=False
    )
    joins: bool = _table_option(
        "--join",
        "Also print every other column of the query and the neighbour.",
        default=False,
        heading=OUTPUT,
    )

    def has_table(self) -> bool:
        """Return whether --points is given."""
        return self.reference_path is not None
