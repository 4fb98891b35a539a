"""Writes CSV that a spreadsheet reads as it was meant."""

from collections.abc import Iterable

from knn_cli.formats.scan.number_parser import read_number

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
LONE_SIGNS = ("=", "+", "-", "@")


def csv_cell(text: str) -> str:
    """Return the text as a CSV cell, in quotes if it needs them.

    Text that a spreadsheet would run as a formula gets an apostrophe in front. A sign alone is no formula.
    """
    is_formula = text.lstrip(" ").startswith(FORMULA_STARTS) and text not in LONE_SIGNS
    if is_formula and read_number(text.encode(errors="replace")) is None:
        text = "'" + text
    # A semicolon or a tab separates cells in many spreadsheets.
    return '"' + text.replace('"', '""') + '"' if any(mark in text for mark in ',";\t\r\n') else text


def csv_line(cells: Iterable[object]) -> str:
    """Return the values as one line of CSV, without a line break."""
    return ",".join(csv_cell(str(cell)) for cell in cells)
