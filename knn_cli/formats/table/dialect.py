"""Works out a table's separator, its width, its title rows and its header from the first rows."""

from collections.abc import Sequence
from functools import cached_property

from knn_cli.core.errors import InputError, KnnError, counted, quoted
from knn_cli.formats.table.cells import Splitter, cell_number
from knn_cli.formats.table.header import is_header, is_word
from knn_cli.formats.table.names import folded
from knn_cli.formats.table.options import TableOptions
from knn_cli.formats.table.sample import SampleRow, best_sample, commonest, is_number


class Dialect:
    """The data rows begin at byte `start`. `names` are the header's cells, if there is one."""

    def __init__(self, data: bytes, separator: str) -> None:
        self.splitter = Splitter(data, separator)
        self.separator = separator
        self.start = len(data)
        self.width = self.padded_width = self.header_line = 0
        self.names: list[str] | None = None
        self.title_lines: list[int] = []
        self.has_row_names = self.is_array = False

    def name_of(self, column: int) -> str:
        return self.names[column] if self.names and column < len(self.names) else ""

    def describe(self, column: int) -> str:
        return f"column {column + 1}" + (f" ({quoted(name)})" if (name := self.name_of(column)) else "")

    def wrong_width(self, cells: int) -> str:
        return f"the row has {counted(cells, 'cell')}, but the table has {counted(self.width, 'column')}"

    def columns_named(self, name: str) -> list[int]:
        """Letter case decides only between names that differ in nothing else."""
        alike = self._by_name.get(folded(name), [])
        return [column for column in alike if self.name_of(column) == name] or alike

    def find(self, wanted: str, option: str) -> int:
        matches = self._meant_by(wanted, option)
        if len(matches) > 1:
            raise KnnError(f"{option} takes one column, not {quoted(wanted)}")
        return matches[0]

    def find_all(self, lists: Sequence[str], option: str) -> list[int]:
        parts = [part for text in lists for part in ([text] if self.columns_named(text) else text.split(","))]
        return list(dict.fromkeys(column for part in parts for column in self._meant_by(part, option)))

    def _meant_by(self, wanted: str, option: str) -> list[int]:
        matches = self.columns_named(wanted) if wanted.strip() else []
        if len(matches) == 1:
            return matches
        ends = [int(end) if end.strip().isdecimal() and len(end) < 10 else 0 for end in wanted.split("-")]
        if not matches and len(ends) <= 2 and 1 <= ends[0] <= ends[-1] <= self.width:
            return list(range(ends[0] - 1, ends[-1]))
        problem = "names several columns" if matches else "is not one of the columns"
        raise KnnError(
            f"{option} {quoted(wanted)} {problem}; give a name, or a number from 1 to {self.width}"
        )

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        columns: dict[str, list[int]] = {}
        for column, name in enumerate(self.names or []):
            columns.setdefault(folded(name), []).append(column)
        return columns


def detect_dialect(data: bytes, options: TableOptions, reference: Dialect | None = None) -> Dialect:
    """A table of queries is read with the training table as its `reference`."""
    start = 0
    for _ in range(min(options.skip, len(data))):
        start = data.find(b"\n", start) + 1 or len(data)
    least_width = 1 if reference and (reference.width <= 3 or options.features or options.ignore) else 2
    sample = best_sample(data, start, least_width, reference.separator if reference else "\t")
    if sample.fault:
        raise sample.fault
    dialect = Dialect(data, sample.separator)
    if sample.rows:
        _take_top(dialect, sample.rows, options.header, reference.names or [] if reference else [])
    return dialect


def _take_top(dialect: Dialect, rows: list[SampleRow], header: bool | None, known_names: list[str]) -> None:
    """The table starts at the first row of the usual width. That may be a header over empty cells."""
    filled = commonest(len(row.cells) for row in rows)
    dialect.padded_width = max(filled, commonest(row.padded_width for row in rows))
    dialect.width = max(len(row.cells) for row in rows if len(row.cells) <= dialect.padded_width)
    top = next(at for at, row in enumerate(rows) if filled <= len(row.cells) <= dialect.width)
    while (
        top
        and rows[top - 1].padded_width >= dialect.width >= len(rows[top - 1].cells)
        and _is_gappy(rows[top - 1])
    ):
        top -= 1
    titles, first, below = rows[:top], rows[top], [row.cells for row in rows[top + 1 :]]
    cells = first.cells + [""] * (dialect.width - len(first.cells))
    heads = is_header(cells, below, known_names)
    if titles and header is not False and not heads and _heads_row_names(titles[-1], [cells, *below], header):
        first, dialect.has_row_names, heads = titles.pop(), True, True
        cells = ["", *first.cells]
    elif header is not None:
        heads = header
    if heads is None:
        raise InputError(_line(dialect, first), "this row may name the columns; say --header or --no-header")
    dialect.start = first.end if heads else first.start
    if heads:
        dialect.names, dialect.header_line = cells, _line(dialect, first)
    for title in titles:
        if not _is_title(dialect, title):
            cause = f"{dialect.wrong_width(len(title.cells))}; if it is no part of the table, --skip drops it"
            raise InputError(_line(dialect, title), cause)
        dialect.title_lines.append(_line(dialect, title))


def _line(dialect: Dialect, row: SampleRow) -> int:
    return dialect.splitter.line_of(row.start)


def _is_gappy(row: SampleRow) -> bool:
    """A data row whose last cells are empty, unlike a title that a spreadsheet has padded."""
    return 2 * sum(map(is_number, row.cells)) > len(row.cells) or (
        2 * len(row.cells) > row.padded_width > 2 and not all(map(is_word, row.cells))
    )


def _heads_row_names(row: SampleRow, below: list[list[str]], is_declared: bool | None) -> bool:
    """R writes no name above its row names, which all differ, so its header is one cell short."""
    firsts = [cells[0] for cells in below]
    are_names = len(set(firsts)) == len(firsts) and all(
        (cell_number(cell) or 0.0).is_integer() for cell in firsts
    )
    is_short = row.padded_width == len(row.cells) == len(below[0]) - 1 > 1
    return is_short and are_names and bool(is_declared or all(map(is_word, row.cells)))


def _is_title(dialect: Dialect, row: SampleRow) -> bool:
    """Without a header below it, a title must not look like a row that lost a cell."""
    numbers = sum(map(is_number, row.cells))
    if dialect.names:
        return numbers < len(row.cells)
    return (len(row.cells) == 1 or dialect.separator == " ") and 3 * numbers < len(row.cells)
