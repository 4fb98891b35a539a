"""Works out a table's separator, its width, its title rows and its header from the first rows."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from knn_cli.core.errors import InputError, KnnError, counted, quoted
from knn_cli.formats.table.cells import Splitter, cell_number
from knn_cli.formats.table.header import is_header, is_text
from knn_cli.formats.table.names import LONGITUDES, folded, names_any
from knn_cli.formats.table.options import TableOptions
from knn_cli.formats.table.sample import (
    COMMENT_LINE,
    SEPARATORS,
    Sample,
    SampleRow,
    best_sample,
    commonest,
    is_number,
)


class Dialect:
    """The form in which a table was saved, with the names of its columns. Columns count from 0."""

    def __init__(
        self,
        separator: str,
        width: int,
        padded_width: int,
        *,
        data_start: int = 0,
        names: list[str] | None = None,
        header_line: int = 0,
        skipped_lines: Iterable[int] = (),
        preamble: str = "",
        is_array: bool = False,
    ) -> None:
        self.separator = separator
        self.width = width  # the number of columns; 0 for a file without rows
        self.padded_width = padded_width  # the cells in a usual row, counting empty ones at its end
        self.data_start = data_start  # the offset in the text at which the data rows begin
        self.names = names  # the header's cells, or None if there is no header
        self.header_line = header_line  # from 1, or 0 if there is no header
        self.skipped_lines = list(skipped_lines)  # titles, comments and repeated headers
        self.preamble = preamble  # the text above the header, or without one above the rows
        self.is_array = is_array  # whether the file is binary, so that only the width means anything
        self.is_word_vectors = False  # whether it is an array that was read from lines of word vectors

    @property
    def row_noun(self) -> str:
        """The word by which messages refer to a row's position."""
        return "row" if self.is_array else "line"

    def name_of(self, column: int) -> str:
        """Return the column's name in the header, or an empty string if it has none."""
        return self.names[column] if self.names and column < len(self.names) else ""

    def describe(self, column: int) -> str:
        """Return the column as messages name it, as in "column 2 ('age')"."""
        name = self.name_of(column)
        return f"column {column + 1} ({quoted(name)})" if name else f"column {column + 1}"

    def columns_named(self, name: str) -> list[int]:
        """Return the columns that have that name, whatever its letter case. Exact matches win, if any."""
        alike = self._by_name.get(folded(name.removeprefix("# ")), [])
        return [column for column in alike if self.name_of(column) == name] or alike

    def find(self, text: str, option: str) -> int:
        """Return the one column that the value of that option means, or raise KnnError."""
        matches = self._meant_by(text, option)
        if len(matches) > 1:
            raise KnnError(f"{option} takes one column, not {quoted(text)}")
        return matches[0]

    def find_all(self, lists: Sequence[str], option: str) -> list[int]:
        """Return the columns that the values of a repeatable option mean, in order and each once.

        A value is split at its commas, unless all of it is a column's name.
        """
        parts = [part for text in lists for part in ([text] if self.columns_named(text) else text.split(","))]
        return list(dict.fromkeys(column for part in parts for column in self._meant_by(part, option)))

    def _meant_by(self, text: str, option: str) -> list[int]:
        """Return the columns that a name, a number from 1 or a range such as 2-5 means. Names come first."""
        matches = self.columns_named(text) if text.strip() else []
        if len(matches) == 1:
            return matches
        ends = [int(end) if end.strip().isdecimal() and len(end) < 10 else 0 for end in text.split("-")]
        if not matches and len(ends) <= 2 and 1 <= ends[0] <= ends[-1] <= self.width:
            return list(range(ends[0] - 1, ends[-1]))
        cause = "names several columns" if matches else "is not one of the columns"
        raise KnnError(f"{option} {quoted(text)} {cause}; give a name, or a number from 1 to {self.width}")

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        columns: dict[str, list[int]] = {}
        for column, name in enumerate(self.names or []):
            columns.setdefault(folded(name), []).append(column)
        return columns


def wrong_width(cell_count: int, width: int) -> str:
    """Return the cause to report for a row that has so many cells, in a table of that width."""
    return f"the row has {counted(cell_count, 'cell')}, but the table has {counted(width, 'column')}"


def detect_dialect(data: bytes, options: TableOptions, reference: Dialect | None = None) -> Dialect:
    """Return the dialect that the text's first rows show, or raise InputError if they leave it in doubt.

    For a table of queries, `reference` is the reference table's dialect, which supplies hints.
    """
    start, comments = 0, []
    for _ in range(min(options.skip, len(data))):
        start = data.find(b"\n", start) + 1 or len(data)
    while found := COMMENT_LINE.match(data, start):
        start = found.end()
        comments.append(found)
    sample = _first_rows(data, start, options, reference)
    if not sample.rows:
        return Dialect(sample.separator, 0, 0, data_start=len(data))
    line_of = Splitter(data, sample.separator).line_of
    width, padded_width, top = _find_extent(sample.rows)
    titles, first = sample.rows[:top], sample.rows[top]
    cells = first.cells + [""] * (width - len(first.cells))
    below = [row.cells for row in sample.rows[top + 1 :]]

    has_header = is_header(cells, below, (reference and reference.names) or [])
    may_lie_above = options.header is not False and not has_header
    if (
        may_lie_above
        and titles
        and _heads_row_names(titles[-1], [cells, *below], is_declared=bool(options.header))
    ):
        first = titles.pop()
        cells, has_header = ["", *first.cells], True
    elif may_lie_above and titles and _lacks_only_its_last_name(titles[-1], width):
        first = titles.pop()
        cells, has_header = [*first.cells, ""], True
    elif (
        may_lie_above
        and comments
        and (names := _names_in(comments[-1][1], sample.separator, width, options, reference))
    ):
        first = SampleRow(comments[-1].start(1), comments.pop().end(), names, width)
        cells, has_header = names, True
    elif options.header is not None:
        has_header = options.header
    if has_header is None:
        raise InputError(line_of(first.start), "this row may name the columns; say --header or --no-header")

    for title in titles:
        if not _is_title(title, sample.separator, has_header=has_header):
            cause = f"{wrong_width(len(title.cells), width)}; if it is no part of the table, --skip drops it"
            raise InputError(line_of(title.start), cause)
    if reference and not has_header and width < padded_width == reference.padded_width == reference.width:
        width = padded_width  # an empty label cell at the end of each row is still a column
    return Dialect(
        sample.separator,
        width,
        padded_width,
        data_start=first.end if has_header else first.start,
        preamble=data[: first.start].decode(),
        names=cells if has_header else None,
        header_line=line_of(first.start) if has_header else 0,
        skipped_lines=map(line_of, [*(found.start(1) for found in comments), *(row.start for row in titles)]),
    )


def _lacks_only_its_last_name(row: SampleRow, width: int) -> bool:
    return row.padded_width == len(row.cells) + 1 == width > 2 and all(map(is_text, row.cells))


def _names_in(
    comment: bytes, separator: str, width: int, options: TableOptions, reference: Dialect | None
) -> list[str]:
    """Return the names in a comment that is a header as NumPy writes it, or an empty list for any other.

    Prose has spaces too, so between spaces some name must be known: from an option, from the reference table,
    or as a longitude.
    """
    text = comment.decode().lstrip("#").strip()
    names = [name.strip(' "') for name in text.split(None if separator == " " else separator)]
    given = [options.label, options.id, *options.features, *options.ignore, *options.query_features]
    known = {*",".join(filter(None, given)).split(","), *((reference and reference.names) or ())}
    is_meant = (
        separator != " "
        or options.header
        or any(name in known or names_any(name, LONGITUDES) for name in names)
    )
    return names if is_meant and len(names) == width > 1 and all(map(is_text, names)) else []


def _first_rows(data: bytes, start: int, options: TableOptions, reference: Dialect | None) -> Sample:
    """Return the rows from that offset on, under the separator that is given or that splits them best."""
    # Only queries, which need no label or identifier, can make do with one column.
    min_width = 1 if reference and (reference.width <= 3 or options.features or options.ignore) else 2
    separators = [reference.separator, *SEPARATORS] if reference else SEPARATORS
    sample = best_sample(data, start, min_width, [options.delimiter] if options.delimiter else separators)
    if sample.fault:
        raise sample.fault
    return sample


def _find_extent(rows: list[SampleRow]) -> tuple[int, int, int]:
    """Return the table's width, its padded width, and the index of its top row. Rows above that are titles.

    The table starts at the first row of the usual width, or at the incomplete data rows just above it. A
    header may be wider than the usual row, if the last columns are mostly empty.
    """
    usual_width = commonest(len(row.cells) for row in rows)
    padded_width = max(usual_width, commonest(row.padded_width for row in rows))
    width = max(len(row.cells) for row in rows if len(row.cells) <= padded_width)
    top = next(at for at, row in enumerate(rows) if usual_width <= len(row.cells) <= width)
    while top:
        above = rows[top - 1]
        if not (above.padded_width >= width >= len(above.cells) and _is_incomplete_data_row(above)):
            break
        top -= 1
    return width, padded_width, top


def _is_incomplete_data_row(row: SampleRow) -> bool:
    """Return whether a row that ends in empty cells is data, and not a title that a spreadsheet padded."""
    return 2 * sum(map(is_number, row.cells)) > len(row.cells) or (
        2 * len(row.cells) > row.padded_width > 2 and not all(map(is_text, row.cells))
    )


def _heads_row_names(row: SampleRow, below: list[list[str]], *, is_declared: bool) -> bool:
    """Return whether that row is a header as R writes it: one cell short, as row names get no heading.

    The first cells of the rows `below` must all differ, and be text or integers. `is_declared` says that
    --header was given, so that the header's cells need not be text.
    """
    firsts = [cells[0] for cells in below]
    are_names = len(set(firsts)) == len(firsts) and all(
        (cell_number(cell) or 0.0).is_integer() for cell in firsts
    )
    is_short = row.padded_width == len(row.cells) == len(below[0]) - 1 > 1
    return is_short and are_names and (is_declared or all(map(is_text, row.cells)))


def _is_title(row: SampleRow, separator: str, *, has_header: bool) -> bool:
    """Return whether a short row above the table may be skipped as a title.

    Above a header, anything but numbers alone will do. Without one, it must not look like a data row that
    has lost a cell.
    """
    numbers = sum(map(is_number, row.cells))
    if has_header:
        return numbers < len(row.cells)
    return (len(row.cells) == 1 or separator == " ") and 3 * numbers < len(row.cells)
