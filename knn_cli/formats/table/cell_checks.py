"""The checks on single cells and rows of the columns in use, in either table. They too can only ask."""

import re
from math import inf

from knn_cli.core.errors import quoted
from knn_cli.core.limits import EXACT_INTEGERS
from knn_cli.formats.scan.stream import token_fault
from knn_cli.formats.table.columns import Column
from knn_cli.formats.table.doubts import MAX_SHOWN, Doubt, listed, option_list
from knn_cli.formats.table.lat_lon import failed_look_ups
from knn_cli.formats.table.matrix import rows_holding
from knn_cli.formats.table.names import RADIANS, names_any
from knn_cli.formats.write.number_printer import shortest

NINES = re.compile(r"-9[9.]*9|99+|999+\.9+")  # such as -9999, -99.9 and 999
SPELLED_NUMBER = re.compile(r"[<>≤≥=~]* ?[0-9][0-9.]*(\+|-[0-9.]+| ?(or )?more)?")  # such as 3+ and <5
MAX_LOST_SHARE = 0.2  # dropping more of a table's rows is not offered


def odd_row_doubt(numeric: list[Column]) -> Doubt | None:
    """Doubt a row that holds the first text of several columns of numbers, as a row of units does."""
    first_rows = [(_first_text_row(column), column) for column in numeric if column.text_count]
    for row, column in first_rows[:MAX_SHOWN]:
        cells = [quoted(other.cell(row)) for other_row, other in first_rows if other_row == row]
        if len(cells) > 1 and column.text_count == 1:
            advice = "say --header" if row == 0 and not column.dialect.names else "remove it"
            line = column.place(row).partition(",")[0]
            return Doubt(f"{line} has {listed(cells)} in place of numbers; if it is no row of data, {advice}")
    return None


def number_doubt(column: Column, reference: Column) -> Doubt | None:
    """Doubt a column of numbers that holds text, a marker of its own, or an integer that would be rounded."""
    if column.text_count:
        return _stray_text(column, may_keep=column is reference)
    return None if column.is_kept else _nines(column, reference) or _rounded_integer(column, reference)


def _first_text_row(column: Column) -> int:
    return column.first_row_with(range(len(column.markers.words), len(column.words.texts)))


def _stray_text(column: Column, *, may_keep: bool) -> Doubt:
    row = _first_text_row(column)
    ways = ["mend that line", "--na names it as a missing value"]
    if row == 0 and not column.dialect.names:
        ways.append("--header makes the row a header")
    if may_keep:
        ways.append(f"--keep {option_list([column])} takes the column as text")
    cause = (
        f"{column.place(row)}: {token_fault(column.cell(row).encode(), 'a number')} ({', or '.join(ways)})"
    )
    are_spellings = column.text_count > 1 and all(
        SPELLED_NUMBER.fullmatch(word) for _, word in column.categories()
    )
    return Doubt(cause, column, "--keep" if may_keep and are_spellings else "")


def _nines(column: Column, reference: Column) -> Doubt | None:
    """Doubt a repeated run of nines that lies farther from the other numbers than they lie apart."""
    ends = {end for end in (column.low, column.high) if abs(end) < inf and NINES.fullmatch(shortest(end))}
    low, high = (inf, -inf) if column is reference else (reference.low, reference.high)
    suspects = set(ends)
    for block in column.number_blocks() if ends else ():
        low, high = min([low, *block - ends]), max([high, *block - ends])
        suspects = {end for end in suspects if low > high or not 2 * low - high <= end <= 2 * high - low}
        if not suspects:
            break
    for end in sorted(suspects) if low <= high else ():
        rows = rows_holding(column.grid.values, column.grid.width, [column.index], end)
        if len(rows) > 1:
            ways = f"--na {shortest(end)} marks it as missing, and --keep {option_list([reference])} as real"
            return Doubt(
                f"{column.place(rows[0])}: {shortest(end)} lies far out, in {len(rows)} rows ({ways})", column
            )
    return None


def _rounded_integer(column: Column, reference: Column) -> Doubt | None:
    """Doubt the first integer, written out in digits, that a float64 cannot hold."""
    if column.dialect.is_array or max(-column.low, column.high) < EXACT_INTEGERS:
        return None
    for row, value in enumerate(column.values):
        found = abs(value) >= EXACT_INTEGERS and re.fullmatch(r"([-+]?[0-9]+)(\.0*)?", column.cell(row))
        if found and int(found[1]) != value:
            ways = f"subtract a constant from the column, or --keep {option_list([reference])} rounds it"
            return Doubt(
                f"{column.place(row)}: the integer {found[1]} is too long to hold exactly ({ways})", column
            )
    return None


def lat_lon_doubts(
    features: list[Column], references: list[Column], missing_option: str | None
) -> list[Doubt]:
    """Return the doubts about a latitude and a longitude: that they are radians, or that 0,0 is no place."""
    doubts, keeping = [], f"--keep {option_list(references)}"
    if radians := [column for column in features if names_any(column.name, RADIANS) and not column.is_kept]:
        doubts.append(
            Doubt(f"{listed(radians)} may hold radians: write degrees, or {keeping} if they are degrees")
        )
    if missing_option != "drop" and (rows := failed_look_ups(features)):
        ways = f"--missing drop drops them, and {keeping} takes them as a place"
        doubts.append(Doubt(f"{features[0].place(rows[0])}: {len(rows)} rows lie at exactly 0,0 ({ways})"))
    return doubts


def missing_value_doubt(
    columns: list[Column], references: dict[Column, Column], *, may_impute: bool
) -> Doubt | None:
    """Doubt the first missing value in those columns, and name the others that have some."""
    first_rows = {
        column: column.first_row_with(column.missing_codes) for column in columns if column.missing_count
    }
    if not first_rows:
        return None
    column = min(first_rows, key=lambda each: (first_rows[each], each.index))
    cell = column.cell(first_rows[column])
    cause = f"{quoted(cell)} marks a missing value" if cell else "the cell is empty"
    if others := [other for other in first_rows if other is not column]:
        cause += f", and values are missing in {listed(others)} too"
    ways = (
        "--missing drop or --missing impute"
        if may_impute
        else "--missing drop, as a place is never filled in"
    )
    # Among text, NA and its like may be values, such as North America.
    unsure = [
        references[each]
        for each in first_rows
        if each.is_text and each.missing_count > each.words.counts.total(0, each.markers.count_if_kept)
    ]
    if unsure:
        ways += f"; but if such a word is a value, --keep {option_list(unsure)}"
    loses_few = sum(each.missing_count for each in first_rows) <= MAX_LOST_SHARE * column.row_count
    is_sure = not unsure and (loses_few or not may_impute)
    return Doubt(
        f"{column.place(first_rows[column])}: {cause} ({ways})", None, "--missing drop" if is_sure else ""
    )
