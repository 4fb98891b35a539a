"""Splits a table into cells, and finds the separator that does so best."""

import csv
from io import BytesIO, TextIOWrapper
from statistics import median_low
from typing import Any, NamedTuple

from knn_cli.core.errors import InputError
from knn_cli.formats.scan.number_parser import read_number
from knn_cli.formats.scan.stream import NOT_TEXT

SEPARATORS = ["\t", ";", ",", " "]  # the first of equally good ones is taken
SAMPLE_ROWS, LEAST_SAMPLE_ROWS, SAMPLE_CELLS = 200, 30, 2000


class SampleRow(NamedTuple):
    line: int
    cells: list[str]  # stripped, and without empty ones at the end
    padded_width: int


class Sample(NamedTuple):
    """The first non-empty rows, and what stopped them if anything did."""

    separator: str
    rows: list[SampleRow]
    fault: InputError | None


def is_number(cell: str) -> bool:
    """With a decimal point or a decimal comma."""
    return not cell.endswith(",") and read_number(cell.replace(",", ".").encode()) is not None


def require_text(data: bytes) -> None:
    if data.startswith((b"\xff\xfe", b"\xfe\xff")) or b"\0" in data:
        raise InputError(data.count(b"\n", 0, max(data.find(b"\0"), 0)) + 1, NOT_TEXT)
    try:
        data.isascii() or data.decode()
    except UnicodeDecodeError as error:
        line = len(data[: error.start + 1].splitlines())
        raise InputError(line, "the text is not UTF-8; save the table as UTF-8") from None


def cell_reader(data: bytes, separator: str) -> Any:
    """A `csv.reader` from the top of the file. Where spaces separate, so do tabs."""
    text = TextIOWrapper(
        BytesIO(data.replace(b"\t", b" ") if separator == " " else data), "utf-8-sig", newline=""
    )
    return csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True)


def quoting_fault(line: int, error: csv.Error) -> InputError:
    return InputError(line, f"the quotes do not pair up, or a cell is too long ({error})")


def best_sample(data: bytes, least_width: int, likely_separator: str) -> Sample:
    samples = [_sample(data, separator) for separator in dict.fromkeys([likely_separator, *SEPARATORS])]
    return min(samples, key=lambda sample: _misfit(sample, least_width))


def _sample(data: bytes, separator: str) -> Sample:
    rows: list[SampleRow] = []
    reader, last_line = cell_reader(data, separator), 0
    try:
        for raw in reader:
            cells, last_line = [cell.strip() for cell in raw], reader.line_num
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                rows.append(SampleRow(last_line, cells, len(raw)))
            if len(rows) >= SAMPLE_ROWS or (
                len(rows) >= LEAST_SAMPLE_ROWS and len(rows) * len(raw) > SAMPLE_CELLS
            ):
                break
    except csv.Error as error:
        return Sample(separator, rows, quoting_fault(last_line + 1, error))
    return Sample(separator, rows, None)


def _words(cell: str) -> int:
    """A cell that still holds other separators counts as several."""
    return 0 if not cell or is_number(cell) else 1 + sum(map(cell.count, ",;\t"))


def _misfit(sample: Sample, least_width: int) -> tuple[bool, bool, bool, int]:
    """The right separator leaves a typical row with numbers, wide enough, and with the fewest words."""
    typical = sample.rows[len(sample.rows) // 2 :][:15]
    if not typical:
        return True, False, True, 0
    numbers = [sum(map(is_number, row.cells)) for row in typical]
    words = [sum(map(_words, row.cells)) for row in typical]
    narrow = median_low(len(row.cells) for row in typical) < least_width
    return median_low(numbers) == 0, narrow, sample.fault is not None, median_low(words)
