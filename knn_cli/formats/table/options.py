"""The options that say how to read a table. Columns go by name, by number from 1, or by a range."""

import codecs
import os
from collections.abc import Sequence

from knn_cli.core.errors import quoted
from knn_cli.core.options import Options, option, integer_in

NEEDS_TABLE = [(lambda self: not self.has_table(), "describes a table, and needs {table_flag}")]
DECIMAL_MARKS = {"point": ".", ".": ".", "comma": ",", ",": ","}


def _decimal_mark(text: str) -> str:
    if text.lower() not in DECIMAL_MARKS:
        raise ValueError(f"expected point or comma, found {quoted(text)}")
    return DECIMAL_MARKS[text.lower()]


def _encoding(text: str) -> str:
    try:
        "a".encode(text)
    except LookupError:
        raise ValueError(f"{quoted(text)} is no known encoding; try gbk, utf-16 or cp1252") from None
    return codecs.lookup(text).name


def _columns(flag: str, help: str) -> Sequence[str]:
    return option(flag, help, (), check=str, metavar="COLUMNS", repeats=True, unless=NEEDS_TABLE)  # type: ignore[no-any-return]


class TableOptions(Options):
    label: str | None = option(
        "--label",
        "The column to predict.  [default: found, if that is certain]",
        check=str,
        metavar="COLUMN",
        unless=NEEDS_TABLE,
    )
    features = _columns("--features", "Use only these, as in age,fare or 2-9.  [default: all others]")
    ignore = _columns("--ignore", "Columns to drop.")
    keep = _columns("--keep", "Columns to take as they are, although they look suspect.")
    id: str | None = option(
        "--id",
        "The column that names the rows.  [default: found]",
        check=str,
        metavar="COLUMN",
        unless=NEEDS_TABLE,
    )
    missing: str | None = option(
        "--missing",
        "Drop training rows that have gaps, or fill in the median or commonest value.",
        choices=["drop", "impute"],
        unless=NEEDS_TABLE,
    )
    header: bool | None = option(
        "--header/--no-header",
        "Whether each table's first row names its columns.  [default: found]",
        unless=NEEDS_TABLE,
    )
    skip: int = option(
        "--skip",
        "Lines to drop from the top of each table.",
        0,
        check=integer_in(0),
        metavar="N",
        unless=NEEDS_TABLE,
    )
    decimal: str | None = option(
        "--decimal",
        "The decimal mark; the other then marks thousands.",
        check=_decimal_mark,
        metavar="point|comma",
        unless=NEEDS_TABLE,
    )
    encoding: str = option(
        "--encoding", "Of the tables.", "utf-8", check=_encoding, metavar="NAME", unless=NEEDS_TABLE
    )

    def has_table(self) -> bool:
        return True


class TrainOptions(TableOptions):
    table_flag = "--train"
    train: str | None = option(
        "--train", "Learn from this table; FILE is then a table of queries.", check=os.fspath, metavar="TABLE"
    )

    def has_table(self) -> bool:
        return self.train is not None


class PointsOptions(TableOptions):
    table_flag = "--points"
    points: str | None = option(
        "--points",
        "Search this table's rows; FILE is then a table of queries.",
        check=os.fspath,
        metavar="TABLE",
    )
    among_itself: bool = option(
        "--self", "Give each row of --points its nearest other rows.", False, unless=NEEDS_TABLE
    )

    def has_table(self) -> bool:
        return self.points is not None
