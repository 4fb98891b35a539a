"""A table's first rows, under the separator that splits them best."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from knn_cli.core.errors import InputError
from knn_cli.formats.table.cells import Splitter, cell_number

SEPARATORS = ["\t", ";", ",", " ", "|"]  # the first of equally good ones is taken
SAMPLE_ROWS, LEAST_SAMPLE_ROWS, SAMPLE_CELLS = 200, 30, 4000
TYPICAL_ROWS = 15  # from the sample's middle, below any titles
JUDGED_CELLS = 50  # of a row; more would tell no more about the separator


class SampleRow(NamedTuple):
    start: int
    end: int
    cells: list[str]  # without empty ones at the end
    padded_width: int


class Sample(NamedTuple):
    """The first rows that are not empty, and what stopped them if anything did."""

    separator: str
    rows: list[SampleRow]
    fault: InputError | None


def is_number(cell: str) -> bool:
    return cell_number(cell) is not None


def commonest(widths: Iterable[int]) -> int:
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width))


def best_sample(data: bytes, start: int, least_width: int, likely_separator: str) -> Sample:
    samples = [
        _sample(data, start, separator) for separator in dict.fromkeys([likely_separator, *SEPARATORS])
    ]
    return min(samples, key=lambda sample: _misfit(sample, least_width))


def _sample(data: bytes, start: int, separator: str) -> Sample:
    rows: list[SampleRow] = []
    splitter = Splitter(data, separator)
    while start < len(data) and len(rows) < SAMPLE_ROWS:
        try:
            cells, end = splitter.row(start)
        except InputError as error:
            return Sample(separator, rows, error)
        padded_width = len(cells)
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append(SampleRow(start, end, cells, padded_width))
        if len(rows) >= LEAST_SAMPLE_ROWS and len(rows) * padded_width > SAMPLE_CELLS:
            break
        start = end
    return Sample(separator, rows, None)


def _words(cell: str) -> int:
    """A cell that still holds other separators counts as several."""
    return 0 if not cell or is_number(cell) else 1 + sum(map(cell.count, ",;\t"))


def _misfit(sample: Sample, least_width: int) -> tuple[bool, bool, bool, bool, int]:
    """The right separator leaves typical rows wide enough and equally so, with numbers and with few words."""
    typical = sample.rows[len(sample.rows) // 2 :][:TYPICAL_ROWS]
    if not typical:
        return sample.fault is None, True, True, True, 0

    def median(counts: Iterable[int]) -> int:
        return sorted(counts)[(len(typical) - 1) // 2]

    widths = [row.padded_width for row in typical]
    ragged = len(typical) > 4 and 3 * widths.count(commonest(widths)) < 2 * len(widths)
    numbers = median(sum(map(is_number, row.cells[:JUDGED_CELLS])) for row in typical)
    words = median(sum(map(_words, row.cells[:JUDGED_CELLS])) for row in typical)
    return median(widths) < least_width, ragged, numbers == 0, sample.fault is not None, words
