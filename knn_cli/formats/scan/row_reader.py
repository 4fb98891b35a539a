"""Copies a section of equal rows from the token stream into arrays, checking its shape."""

from __future__ import annotations

from cython import (
    Py_ssize_t as Size,
    bint,
    cast,
    cclass,
    cfunc,
    declare,
    exceptval,
    final,
    int as int32,
    nogil,
    uchar,
)
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.knn_cli.formats.scan.chunk import Chunk
from cython.cimports.knn_cli.formats.scan.label_table import LabelTable
from cython.cimports.knn_cli.formats.scan.number_parser import DECIMAL, ENDS_LINE, NOT_A_NUMBER, TOO_LONG
from cython.cimports.libc.limits import INT_MAX
from cython.cimports.libc.math import floor
from cython.cimports.libc.string import memcpy

from knn_cli.core.errors import InputError, counted, quoted
from knn_cli.formats.scan.stream import TokenStream, is_binary

GROWTH = declare(Size, 8)  # untouched memory costs nothing, and moving a large array does
LONG_RUN = declare(Size, 8)  # so many coordinates are checked and copied faster together
# What follows the coordinates in a row.
NOTHING, LABEL, TARGET, COUNT = range(4)
TAIL_NAMES = {LABEL: "a label", TARGET: "a target number", COUNT: "a neighbour count"}


@final
@cclass
class RowReader:
    """With `lined`, every point must fill a line, which its tail shares; a count may also follow it.

    `tails` holds the labels' spellings, the targets or the counts.
    """

    values: Buffer
    tails = declare(Buffer, visibility="readonly")
    labels = declare(LabelTable, visibility="readonly")
    # Coordinates that are not small integers, as written and closed by NUL, if they are to be printed.
    written = declare(Buffer, visibility="readonly")
    written_at = declare(Buffer, visibility="readonly")  # each coordinate's place there, or 0
    total: Size
    dims: Size
    row: Size
    column: Size
    tail: int32
    lined: bint
    has_label: bint
    has_count: bint

    def __init__(self, total: Size, dims: Size, tail: int32, lined: bint) -> None:
        self.total, self.dims, self.tail, self.lined = total, dims, tail, lined
        self.has_label, self.has_count = tail == LABEL, tail == COUNT
        self.values = Buffer(b"d")
        self.tails = Buffer(b"d" if tail == TARGET else b"i")
        if self.has_label:
            self.labels = LabelTable()

    def read(self, stream: TokenStream, noun: str, keeps_text: bint = False) -> Points:
        """`noun` names a row in messages."""
        total, dims = self.total, self.dims
        while self.row < total:
            if not stream.more():
                raise stream.fault(f"the input ends at {noun} {self.row + 1} of {total}")
            chunk: Chunk = stream.chunk
            self._make_room(chunk)
            first = chunk.position
            first_column, first_row = self.column, self.row
            with nogil:
                sound: bint = self.take(chunk)
            if not sound:
                raise self._fault(stream, noun)
            if keeps_text:
                self._keep_text(chunk, first, first_row * dims + first_column)
        self.values.size = total * dims
        self.tails.size = total if self.tail else 0
        return Points(self.values, self.dims)

    @cfunc
    def _make_room(self, chunk: Chunk) -> None:
        """Memory follows the input that has arrived, not the header's promise."""
        rows = min(self.total, self.row + (chunk.count - chunk.position) // self.dims + 2)
        if self.has_label:
            self.labels.make_room(rows - self.row, chunk.text.size)
        if rows * self.dims > self.values.capacity:
            rows = min(self.total, GROWTH * rows)
            self.values.reserve(rows * self.dims)
            self.tails.reserve(rows if self.tail else 0)

    @cfunc
    @nogil
    @exceptval(-1, check=False)
    def take(self, chunk: Chunk) -> bint:
        """Reads on to the end of the chunk or the section. False leaves the chunk at a faulty token."""
        kinds, numbers, dims = chunk.kinds.chars, chunk.values.doubles, self.dims
        at, row, column = chunk.position, self.row, self.column
        line_rule: uchar = ENDS_LINE if self.lined else 0
        # Whether the last coordinate must end its line, must not, or may.
        last_mask: uchar = NOT_A_NUMBER | (0 if self.has_count else line_rule)
        last_kind: uchar = 0 if self.tail else line_rule
        out = self.values.doubles + row * dims + column
        sound: bint = True
        while at < chunk.count and row < self.total:
            run = min(dims - 1 - column, chunk.count - 1 - at)
            if run >= LONG_RUN:
                met: uchar = 0
                for token in range(at, at + run):
                    met |= kinds[token]
                if not met & (NOT_A_NUMBER | line_rule):
                    memcpy(out, numbers + at, run * 8)
                    out, at, column = out + run, at + run, column + run
            kind = kinds[at]
            if column < dims:
                if column < dims - 1:
                    sound = kind & (NOT_A_NUMBER | line_rule) == 0
                else:
                    sound = kind & last_mask == last_kind
                out[0] = numbers[at]
                out += 1
            elif kind & line_rule != line_rule:
                sound = False
            elif self.has_label:
                start, end = chunk.edges.ints[2 * at], chunk.edges.ints[2 * at + 1]
                self.tails.ints[row] = self.labels.intern(chunk.text.chars + start, end - start)
                sound = self.tails.ints[row] >= 0 and not kind & TOO_LONG
            elif self.has_count:
                sound = not kind & NOT_A_NUMBER and numbers[at] >= 1 and numbers[at] == floor(numbers[at])
                self.tails.ints[row] = cast(int32, min(numbers[at], INT_MAX)) if sound else 0
            else:
                sound = not kind & NOT_A_NUMBER
                self.tails.doubles[row] = numbers[at]
            if not sound:
                break
            at += 1
            column += 1
            if column == dims + (self.tail != 0):
                row, column = row + 1, 0
        chunk.position, self.row, self.column = at, row, column
        return sound

    @cfunc
    def _keep_text(self, chunk: Chunk, first: Size, coordinate: Size) -> None:
        kinds: uchar = 0
        for at in range(first, chunk.position):
            kinds |= chunk.kinds.chars[at]
        if self.written is None:
            if not kinds & DECIMAL:
                return
            self.written, self.written_at = Buffer.zeros(b"B", 1), Buffer.zeros(b"l", coordinate)
        self.written_at.resize(coordinate + chunk.position - first)
        used = self.written.size
        self.written.resize(used + chunk.edges.ints[2 * chunk.position] - chunk.edges.ints[2 * first] + 1)
        for at in range(first, chunk.position):
            self.written_at.longs[coordinate + at - first] = used if chunk.kinds.chars[at] & DECIMAL else 0
            if chunk.kinds.chars[at] & DECIMAL:
                length = chunk.edges.ints[2 * at + 1] - chunk.edges.ints[2 * at]
                memcpy(self.written.chars + used, chunk.text.chars + chunk.edges.ints[2 * at], length)
                self.written.chars[used + length] = 0
                used += length + 1
        self.written.size = used

    def _fault(self, stream: TokenStream, noun: str) -> InputError:
        chunk: Chunk = stream.chunk
        kind, token = chunk.kinds.chars[chunk.position], stream.next_token()
        in_tail = self.column == self.dims
        expected = TAIL_NAMES[self.tail] if in_tail else "a number"
        layout = counted(self.dims, "number") + (f" and {TAIL_NAMES[self.tail]}" if self.tail else "")
        width = self.dims + (self.tail != 0)
        found = self.column + stream.tokens_left_on_line(width)
        separated = (b"," in token or b";" in token) and not (in_tail and self.has_label)
        if is_binary(token) or kind & TOO_LONG or separated:  # these explain a wrong count of values too
            return stream.unexpected(expected)
        if self.lined and found != width and not (self.has_count and found == self.dims):
            amount = counted(found, "value") if found < width else "more"
            return stream.fault(f"{noun} {self.row + 1} should have {layout}, but the line has {amount}")
        if in_tail and self.has_count and not kind & NOT_A_NUMBER:
            return stream.fault(
                f"a neighbour count must be a whole number of at least 1, found {quoted(token)}"
            )
        return stream.unexpected(expected)
