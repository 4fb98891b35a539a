"""Writes numbers as the rows of an input file."""

from __future__ import annotations

from cython import bint, nogil
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.knn_cli.formats.write.number_printer import NUMBER_BYTES, write_shortest


def rows_text(rows: Points, last_on_own_line: bint = False) -> bytes:
    """Return a line for each row, with spaces between its numbers. Each reads back as exactly the same value.

    With `last_on_own_line`, each row's last number gets a line to itself, as an HDU query's `m` does.
    """
    text: Buffer = Buffer(b"B", rows.values.size * NUMBER_BYTES)
    out = text.chars
    with nogil:
        for row in range(rows.count):
            for column in range(rows.dims):
                out = write_shortest(out, rows.values.doubles[row * rows.dims + column])
                out[0] = ord("\n") if column >= rows.dims - (2 if last_on_own_line else 1) else ord(" ")
                out += 1
    return text.up_to(out)
