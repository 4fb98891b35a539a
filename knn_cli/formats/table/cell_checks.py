"""The checks on single cells and rows of the columns in use, in either table. They too can only ask."""

import re
from itertools import starmap
from math import inf, isnan

from knn_cli.core.errors import InputError, quoted
from knn_cli.core.limits import EXACT_INTEGERS, ROUNDED_INTEGER
from knn_cli.formats.scan.number_parser import is_rounded_integer
from knn_cli.formats.scan.stream import token_fault
from knn_cli.formats.table.columns import BLOCK_ROWS, Column
from knn_cli.formats.table.doubts import MAX_SHOWN, Doubt, listed, option_list
from knn_cli.formats.table.lat_lon import failed_look_ups, named_lat_lon
from knn_cli.formats.table.matrix import rows_holding
from knn_cli.formats.table.names import RADIANS, names_any
from knn_cli.formats.table.options import TableOptions
from knn_cli.formats.table.roles import OutcomeKind, Roles, TableUse
from knn_cli.formats.write.number_printer import shortest

NINES = re.compile(r"-9[9.]*9|99+|999+\.9+")  # such as -9999, -99.9 and 999
SPELLED_NUMBER = re.compile(r"[<>≤≥=~]* ?[0-9][0-9.]*(\+|-[0-9.]+| ?(or )?more)?")  # such as 3+ and <5
FEW_LEVELS = 12  # so many integers can serve as categories
MAX_ODD_ROWS = 3  # text in more rows belongs to its column
MAX_LOST_SHARE = 0.2  # dropping more of a table's rows is not offered


def refuse_odd_row(columns: list[Column]) -> None:
    """Raise KnnError at a row, such as one of units, that has the first text of several columns of numbers.

    It would make every other check go wrong, and is no reason to give a column up.
    """
    first_rows = {each: _first_text_row(each) for each in columns if each.text_count and not each.is_text}
    for column, row in list(first_rows.items())[:MAX_SHOWN]:
        cells = [quoted(other.cell(row)) for other, other_row in first_rows.items() if other_row == row]
        if len(cells) > 1 and column.text_count <= MAX_ODD_ROWS:
            mending = "say --header" if row == 0 and not column.dialect.names else "remove it"
            ways = f"if it is no row of data, {mending}; --na names a missing value"
            raise InputError(
                column.grid.line_numbers.line_of(row), f"{listed(cells)} in place of numbers: {ways}"
            )


def cell_doubts(
    roles: Roles, reference: Roles, earlier: list[Doubt], options: TableOptions, use: TableUse
) -> list[Doubt]:
    """Return the doubts about one table's cells, but for columns that the `earlier` doubts may set aside."""
    suspects = {column for doubt in earlier if doubt.offer != "--keep" for column in doubt.columns}
    pairs = zip([roles.outcome, *roles.features], [reference.outcome, *reference.features], strict=True)
    references = {own: column for own, column in pairs if own and column and column not in suspects}
    numeric = [own for own in references if not own.is_text and own is not roles.outcome]
    may_keep = roles is reference and not use.is_lat_lon
    doubts = _stray_text([own for own in numeric if own.text_count], may_keep=may_keep)
    plain = {own: references[own] for own in numeric if not (own.text_count or own.is_kept)}
    doubts += filter(None, starmap(_rounded_integer, plain.items()))
    if (outcome := roles.outcome) in references and outcome:
        # A label may be any word once it is certain which column holds it, and a target never.
        is_certain = bool(options.label) or roles is not reference
        is_target = use.outcome_kind is OutcomeKind.TARGET
        must_be_numbers = (
            (is_certain or not outcome.is_text) if is_target else not (is_certain or outcome.is_text)
        )
        if outcome.text_count and must_be_numbers:
            doubts += _stray_text([outcome], may_keep=not is_target)
        elif not (outcome.text_count or outcome.is_kept):
            plain[outcome] = references[outcome]
    doubts += _nines(plain)
    if use.is_lat_lon:
        doubts += _lat_lon_doubts(roles.features, reference.features, options.missing)
    if options.missing is None:  # under either choice, a row without its scope or its subject is dropped
        references |= dict(zip(roles.groupings(), reference.groupings(), strict=True))
    return doubts + _missing_value_doubts(references, reference, options.missing, use)


def _missing_value_doubts(
    references: dict[Column, Column], reference: Roles, missing_option: str | None, use: TableUse
) -> list[Doubt]:
    """Doubt the missing values that --missing leaves. `references` maps each column to its reference."""
    incomplete = [own for own in references if own.missing_count]
    latitudes, longitudes = named_lat_lon(reference.features if incomplete else [])
    named = latitudes + longitudes if latitudes and longitudes else []
    unfillable = [
        own for own in incomplete if references[own] in (reference.features if use.is_lat_lon else named)
    ]
    blank = [
        own
        for own in incomplete
        if own.missing_count == own.row_count > 1
        and not (own.is_kept or use.is_lat_lon or references[own] not in reference.features)
    ]
    if blank:
        ignoring = f"--ignore {option_list([references[own] for own in blank])} does without"
        return [Doubt(f"{listed(blank)} has no value in any row; {ignoring}")]
    unsettled = {None: incomplete, "impute": unfillable, "drop": []}[missing_option]
    return [_first_missing_value(unsettled, references, may_impute=not unfillable)] if unsettled else []


def _first_text_row(column: Column) -> int:
    return column.first_row_with(range(len(column.markers.words), len(column.words.texts)))


def _stray_text(columns: list[Column], *, may_keep: bool) -> list[Doubt]:
    """Doubt the first word in each of those columns of numbers, once for all the columns that share it."""
    by_word: dict[str, list[Column]] = {}
    for column in columns:
        by_word.setdefault(column.cell(_first_text_row(column)), []).append(column)
    doubts = []
    for word, (first, *others) in by_word.items():
        row, keeping = _first_text_row(first), f"--keep {option_list([first, *others])}"
        ways = ["mend that line", "--na names it as a missing value"]
        ways += ["--header makes the row a header"] if row == 0 and not first.dialect.names else []
        ways += [f"{keeping} makes categories of the numbers"] if may_keep else []
        also = f", as in {listed(others)}" if others else ""
        cause = f"{first.place(row)}: {token_fault(word.encode(), 'a number')}{also} ({', or '.join(ways)})"
        words = (text for column in (first, *others) for _, text in column.categories())
        are_few = all(
            column.is_integer and column.distinct_count(FEW_LEVELS) <= FEW_LEVELS
            for column in (first, *others)
        )
        are_spellings = (
            may_keep and are_few and first.text_count > 1 and all(map(SPELLED_NUMBER.fullmatch, words))
        )
        doubts.append(Doubt(cause, [first, *others], "--keep" if are_spellings else ""))
    return doubts


def _nines(references: dict[Column, Column]) -> list[Doubt]:
    """Doubt each run of nines that is repeated far outside a column, once for all that share it."""
    found: dict[float, list[tuple[Column, int]]] = {}
    for column, reference in references.items():
        for end in _far_nines(column, reference):
            rows = rows_holding(column.grid.values, column.grid.width, [column.index], end)
            found.setdefault(end, []).extend([(column, rows[0])] if len(rows) > 1 else [])
    return [
        Doubt(
            f"{places[0][0].place(places[0][1])}: {shortest(end)} is repeated far outside the other numbers "
            f"(--na {shortest(end)} marks it as missing, and "
            f"--keep {option_list([references[column] for column, _ in places])} takes it as real)"
        )
        for end, places in found.items()
        if places
    ]


def _far_nines(column: Column, reference: Column) -> list[float]:
    """Return the extremes that are runs of nines, and lie farther from the rest than those lie apart.

    An array of one row, which stands for a base in blocks, does not show how far apart they lie.
    """
    if reference.dialect.is_array and reference.row_count == 1:
        return []
    ends = {end for end in (column.low, column.high) if abs(end) < inf and NINES.fullmatch(shortest(end))}
    low, high = (inf, -inf) if column is reference else (reference.low, reference.high)
    far = sorted(ends)
    for start in range(0, column.row_count, BLOCK_ROWS) if ends else ():
        rest = [value for value in set(column.values[start : start + BLOCK_ROWS]) - ends if not isnan(value)]
        low, high = min([low, *rest]), max([high, *rest])
        if low <= high and not (far := [end for end in far if not 2 * low - high <= end <= 2 * high - low]):
            break
    return far if low <= high else []


def _rounded_integer(column: Column, reference: Column) -> Doubt | None:
    """Doubt the first integer, written out in digits, that a float64 cannot hold."""
    if column.dialect.is_array or max(-column.low, column.high) < EXACT_INTEGERS:
        return None
    for row, value in enumerate(column.values):
        if abs(value) >= EXACT_INTEGERS and is_rounded_integer((cell := column.cell(row)).encode()):
            keeping = f"--keep {option_list([reference])} rounds it"
            return Doubt(f"{column.place(row)}: {quoted(cell)} {ROUNDED_INTEGER}, or {keeping}")
    return None


def _lat_lon_doubts(
    features: list[Column], references: list[Column], missing_option: str | None
) -> list[Doubt]:
    """Return the doubts about a latitude and a longitude: that they are radians, or 0,0 is unknown."""
    doubts, keeping = [], f"--keep {option_list(references)}"
    if radians := [column for column in features if names_any(column.name, RADIANS) and not column.is_kept]:
        doubts.append(
            Doubt(f"{listed(radians)} may hold radians: write degrees, or {keeping} if they are degrees")
        )
    if missing_option != "drop" and (rows := failed_look_ups(features)):
        ways = f"--missing drop drops them, and {keeping} takes them as real"
        doubts.append(Doubt(f"{features[0].place(rows[0])}: {len(rows)} rows lie at exactly 0,0 ({ways})"))
    return doubts


def _first_missing_value(
    columns: list[Column], references: dict[Column, Column], *, may_impute: bool
) -> Doubt:
    """Doubt the first missing value in those columns, which all have some, and name the other columns."""
    first_rows = {column: column.first_row_with(column.missing_codes) for column in columns}
    column = min(first_rows, key=lambda each: (first_rows[each], each.index))
    cell = column.cell(first_rows[column])
    cause = f"{quoted(cell)} marks a missing value" if cell else "the cell is empty"
    if others := [other for other in first_rows if other is not column]:
        cause += f", and values are missing in {listed(others)} too"
    ways = (
        "--missing drop or --missing impute"
        if may_impute
        else "--missing drop, as a latitude or a longitude is never filled in"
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
        f"{column.place(first_rows[column])}: {cause} ({ways})", (), "--missing drop" if is_sure else ""
    )
