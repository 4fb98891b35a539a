"""Chooses a table's separator, by splitting its first rows under each candidate and comparing the results."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from knn_cli.core.errors import InputError
from knn_cli.formats.table.cells import Splitter, cell_number

SEPARATORS = ["\t", ";", ",", " ", "|"]  # the first of equally good ones is taken
MAX_SAMPLE_ROWS, MIN_SAMPLE_ROWS, MAX_SAMPLE_CELLS = 200, 30, 4000  # a wide table gets fewer rows
TYPICAL_ROWS = 15  # the separator is judged on so many rows from the sample's middle, below any titles
JUDGED_CELLS = 50  # of a row; more would tell no more about the separator
# A line that starts with a lone # or with several, unless numbers alone follow, as they would in a row.
COMMENT = rb"#(?:[ \t#](?:[^0-9\n]*|.*[A-Za-z\x80-\xff]{2}.*))?\r?(?=\n|\Z)"
COMMENT_LINE = re.compile(rb"\s*(%b)" % COMMENT)  # with any blank lines before it


class SampleRow(NamedTuple):
    """One of a table's first rows, split into cells."""

    start: int  # its offset in the text
    end: int  # the offset of the next row
    cells: list[str]  # without empty ones at the end
    padded_width: int  # the number of cells, with those empty ones


class Sample(NamedTuple):
    """The first rows that are not empty, under one separator, and the error that ended them, if any."""

    separator: str
    rows: list[SampleRow]
    fault: InputError | None


def is_number(cell: str) -> bool:
    """Return whether the cell is a number, with either decimal mark."""
    return cell_number(cell) is not None


def commonest(widths: Iterable[int]) -> int:
    """Return the width that occurs most often, and of several such the largest."""
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width))


def best_sample(data: bytes, start: int, min_width: int, separators: list[str]) -> Sample:
    """Return the rows from offset `start` on, under the first of the separators that splits them best.

    Any separator that leaves rows of fewer than `min_width` cells comes last.
    """
    samples = [_sample(data, start, separator) for separator in dict.fromkeys(separators)]
    # Cells seldom hold a tab or a semicolon. If one splits every row alike, so must any rival.
    even = [sample for sample in samples if _is_even(sample)]
    if any(sample.separator in "\t;" for sample in even):
        samples = even
    return min(samples, key=lambda sample: _penalties(sample, min_width))


def _is_even(sample: Sample) -> bool:
    widths = {row.padded_width for row in sample.rows}
    return len(sample.rows) > 1 and len(widths) == 1 and 1 not in widths and not sample.fault


def _sample(data: bytes, start: int, separator: str) -> Sample:
    """Split rows from offset `start` on, until there are enough or some quotes do not pair up."""
    rows: list[SampleRow] = []
    splitter = Splitter(data, separator)
    while start < len(data) and len(rows) < MAX_SAMPLE_ROWS:
        if rows and data.startswith(b"#", start) and (comment := COMMENT_LINE.match(data, start)):
            start = comment.end()
            continue
        try:
            cells, end = splitter.row(start)
        except InputError as error:
            return Sample(separator, rows, error)
        padded_width = len(cells)
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append(SampleRow(start, end, cells, padded_width))
        if len(rows) >= MIN_SAMPLE_ROWS and len(rows) * padded_width > MAX_SAMPLE_CELLS:
            break
        start = end
    return Sample(separator, rows, None)


def _word_count(cell: str) -> int:
    """Return 0 for an empty cell or a number, and otherwise 1 plus the other separators left in the cell."""
    return 0 if not cell or is_number(cell) else 1 + sum(map(cell.count, ",;\t"))


def _penalties(sample: Sample, min_width: int) -> tuple[bool, bool, bool, bool, int]:
    """Return a key that is lowest for the right separator.

    From the gravest down, the penalties are: typical rows are too narrow, they differ in width, they have
    no numbers, some quotes do not pair up, and the number of words.
    """
    typical = sample.rows[len(sample.rows) // 2 :][:TYPICAL_ROWS]
    if not typical:
        return sample.fault is None, True, True, True, 0

    def median(counts: Iterable[int]) -> int:
        return sorted(counts)[(len(typical) - 1) // 2]

    widths = [row.padded_width for row in typical]
    is_ragged = len(typical) > 4 and 3 * widths.count(commonest(widths)) < 2 * len(widths)
    numbers = median(sum(map(is_number, row.cells[:JUDGED_CELLS])) for row in typical)
    words = median(sum(map(_word_count, row.cells[:JUDGED_CELLS])) for row in typical)
    return median(widths) < min_width, is_ragged, numbers == 0, sample.fault is not None, words
