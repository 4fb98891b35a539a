"""Finds the line on which a table's row begins, without the table's text, which is long gone by then."""

from bisect import bisect_right

from knn_cli.core.buffer import Buffer


class LineNumbers:
    """The line of each row. Most rows are on the line after the one before, so only exceptions are kept.

    `jumps` holds pairs of a row and its line: for the first row, and for each that follows a blank line or
    a cell of several lines.
    """

    def __init__(self, jumps: Buffer) -> None:
        self.jumps = jumps

    def line_of(self, row: int) -> int:
        """Return the line, counted from 1, on which that row, counted from 0, begins."""
        rows, lines = self.jumps.view()[::2], self.jumps.view()[1::2]
        jump = bisect_right(rows, row) - 1
        return int(lines[jump] + row - rows[jump])
