"""Asks what to do about a table's missing values."""

from knn_cli.core.errors import quoted
from knn_cli.formats.table.columns import Column
from knn_cli.formats.table.diagnostics import Diagnostics, describe_columns, option_list


def report_missing_values(
    own_columns: dict[Column, Column], diagnostics: Diagnostics, *, may_impute: bool
) -> None:
    """Report the first missing value in those columns, if any has one, and name the others that have some.

    `own_columns` maps each reference column, which decides what counts as missing, to this table's column.
    """
    incomplete = {
        own: reference
        for reference, own in own_columns.items()
        if own.missing_count(as_text=reference.is_text)
    }
    if not incomplete:
        return
    first_rows = {
        own: own.first_row_with(own.missing_codes(as_text=reference.is_text))
        for own, reference in incomplete.items()
    }
    column = min(incomplete, key=lambda own: (first_rows[own], own.index))
    row = first_rows[column]
    cell = column.cell(row)
    cause = f"{quoted(cell)} marks a missing value" if cell else "the cell is empty"
    if cell and incomplete[column].is_text:
        cause += f" (--keep {option_list([incomplete[column]])} makes it a value)"
    if others := [other for other in incomplete if other is not column]:
        cause += f", and values are missing in {describe_columns(others)} too"
    if may_impute:
        diagnostics.add(f"{column.place(row)}: {cause} (--missing drop or impute)", "--missing impute")
    else:
        diagnostics.add(f"{column.place(row)}: {cause}", "--missing drop")
