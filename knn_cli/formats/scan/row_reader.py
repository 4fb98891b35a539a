"""Copies rows of equal width from the token stream into arrays, and checks their tokens and their layout."""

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
from cython.cimports.knn_cli.core.strings import Strings
from cython.cimports.knn_cli.formats.scan.chunk import Chunk
from cython.cimports.knn_cli.formats.scan.label_table import LabelTable
from cython.cimports.knn_cli.formats.scan.number_parser import (
    DECIMAL,
    ENDS_LINE,
    NOT_A_NUMBER,
    ROUNDED,
    TOO_LONG,
)
from cython.cimports.libc.limits import INT_MAX
from cython.cimports.libc.math import floor
from cython.cimports.libc.string import memcpy

from knn_cli.core.dataset import Spellings
from knn_cli.core.errors import InputError, counted, quoted
from knn_cli.core.limits import ROUNDED_INTEGER
from knn_cli.formats.scan.stream import TokenStream, is_binary

GROWTH = declare(Size, 8)  # arrays grow by this factor: untouched memory costs nothing, but moving it does
LONG_RUN = declare(Size, 8)  # from so many coordinates on, it is faster to check and copy them together
# The kinds of tail, which is the token that follows a row's coordinates.
NOTHING, LABEL, TARGET, COUNT = range(4)
TAIL_NAMES = {LABEL: "a label", TARGET: "a target number", COUNT: "a neighbour count"}


class Rows:
    """What `read_rows` has read."""

    def __init__(
        self, points: Points, tails: Buffer, labels: Strings | None, spellings: Spellings | None
    ) -> None:
        self.points = points
        self.tails = tails  # each row's float64 target, int32 count or int32 index into `labels`, if any
        self.labels = labels  # the distinct label tokens, if the tails are labels
        self.spellings = spellings  # None unless they were asked for and some coordinate needs one


def read_rows(
    stream: TokenStream,
    noun: str,
    count: Size,
    dims: Size,
    tail: int32,
    *,
    row_per_line: bint,
    keep_spellings: bint = False,
) -> Rows:
    """Read `count` rows, each of `dims` coordinates and that kind of tail, or raise InputError.

    `noun` names a row in messages. With `row_per_line`, each row must fill exactly one line, except that a
    COUNT may have the next line to itself. `keep_spellings` is only for rows without a tail.
    """
    reader = _RowReader(count, dims, tail, row_per_line)
    recorder: _SpellingRecorder | None = _SpellingRecorder() if keep_spellings else None
    while reader.row < count:
        if not stream.more():
            raise stream.fault(f"the input ends at {noun} {reader.row + 1} of {count}")
        chunk: Chunk = stream.chunk
        reader.reserve(chunk)
        first_token = chunk.position
        with nogil:
            is_valid: bint = reader.copy_rows(chunk)
        if not is_valid:
            raise reader.fault(stream, noun)
        if recorder is not None:
            recorder.record(chunk, first_token)
    reader.values.size = count * dims
    reader.tails.size = count if tail else 0
    labels = reader.labels.tokens() if reader.has_label else None
    spellings = None if recorder is None else recorder.spellings()
    return Rows(Points(reader.values, dims), reader.tails, labels, spellings)


@final
@cclass
class _RowReader:
    """The arrays that `read_rows` fills, and how far it has come. A row may go on in the next chunk."""

    values: Buffer
    tails: Buffer
    labels: LabelTable  # None unless the tails are labels
    row_count: Size
    dims: Size
    row: Size  # that the next token belongs to
    column: Size  # of the next token; `dims` for the tail
    tail: int32
    row_per_line: bint
    has_label: bint
    has_count: bint

    def __init__(self, row_count: Size, dims: Size, tail: int32, row_per_line: bint) -> None:
        self.row_count = row_count
        self.dims = dims
        self.row = self.column = 0
        self.tail = tail
        self.row_per_line = row_per_line
        self.has_label = tail == LABEL
        self.has_count = tail == COUNT
        self.values = Buffer(b"d")
        self.tails = Buffer(b"d" if tail == TARGET else b"i")
        if self.has_label:
            self.labels = LabelTable()

    @cfunc
    def reserve(self, chunk: Chunk) -> None:
        """Make sure that the arrays can take the rest of the chunk.

        Memory follows the input that has arrived, and not the header's count, which may be absurd.
        """
        rows = min(self.row_count, self.row + (chunk.count - chunk.position) // self.dims + 2)
        if self.has_label:
            self.labels.reserve(rows - self.row, chunk.text.size)
        if rows * self.dims > self.values.capacity:
            rows = min(self.row_count, GROWTH * rows)
            self.values.reserve(rows * self.dims)
            self.tails.reserve(rows if self.tail else 0)

    @cfunc
    @nogil
    @exceptval(-1, check=False)
    def copy_rows(self, chunk: Chunk) -> bint:
        """Copy tokens until the chunk or the rows run out, and return True.

        At a token that does not belong, return False and leave the chunk's position on it.
        """
        kinds, numbers, dims = chunk.kinds.chars, chunk.values.doubles, self.dims
        at, row, column = chunk.position, self.row, self.column
        line_end: uchar = ENDS_LINE if self.row_per_line else 0
        # The last coordinate must end its line if there is no tail, must not if a label or a target
        # follows, and may if a count does.
        last_mask: uchar = NOT_A_NUMBER | ROUNDED | (0 if self.has_count else line_end)
        last_kind: uchar = 0 if self.tail else line_end
        out = self.values.doubles + row * dims + column
        is_valid: bint = True
        while at < chunk.count and row < self.row_count:
            run = min(dims - 1 - column, chunk.count - 1 - at)
            if run >= LONG_RUN:
                run_kinds: uchar = 0
                for token in range(at, at + run):
                    run_kinds |= kinds[token]
                if not run_kinds & (NOT_A_NUMBER | ROUNDED | line_end):
                    memcpy(out, numbers + at, run * 8)
                    out += run
                    at += run
                    column += run
            kind = kinds[at]
            if column < dims:
                if column < dims - 1:
                    is_valid = kind & (NOT_A_NUMBER | ROUNDED | line_end) == 0
                else:
                    is_valid = kind & last_mask == last_kind
                out[0] = numbers[at]
                out += 1
            elif kind & line_end != line_end:
                is_valid = False
            elif self.has_label:
                start, end = chunk.edges.ints[2 * at], chunk.edges.ints[2 * at + 1]
                self.tails.ints[row] = self.labels.intern(chunk.text.chars + start, end - start)
                is_valid = self.tails.ints[row] >= 0 and not kind & TOO_LONG
            elif self.has_count:
                is_valid = not kind & NOT_A_NUMBER and numbers[at] >= 1 and numbers[at] == floor(numbers[at])
                self.tails.ints[row] = cast(int32, min(numbers[at], INT_MAX)) if is_valid else 0
            else:
                is_valid = not kind & NOT_A_NUMBER
                self.tails.doubles[row] = numbers[at]
            if not is_valid:
                break
            at += 1
            column += 1
            if column == dims + (self.tail != 0):
                row, column = row + 1, 0
        chunk.position, self.row, self.column = at, row, column
        return is_valid

    def fault(self, stream: TokenStream, noun: str) -> InputError:
        """Return the error that explains why `copy_rows` refused the stream's next token."""
        chunk: Chunk = stream.chunk
        kind, token = chunk.kinds.chars[chunk.position], stream.next_token()
        in_tail = self.column == self.dims
        expected = TAIL_NAMES[self.tail] if in_tail else "a number"
        layout = counted(self.dims, "number") + (f" and {TAIL_NAMES[self.tail]}" if self.tail else "")
        width = self.dims + (self.tail != 0)
        found = self.column + stream.tokens_left_on_line(width)
        has_separator = (b"," in token or b";" in token) and not (in_tail and self.has_label)
        if is_binary(token) or kind & TOO_LONG or has_separator:  # these explain a wrong count of values too
            return stream.unexpected(expected)
        if self.row_per_line and found != width and not (self.has_count and found == self.dims):
            amount = counted(found, "value") if found < width else "more"
            return stream.fault(f"{noun} {self.row + 1} should have {layout}, but the line has {amount}")
        if kind & ROUNDED and not in_tail:
            return stream.fault(f"{quoted(token)} {ROUNDED_INTEGER}")
        if in_tail and self.has_count and not kind & NOT_A_NUMBER:
            return stream.fault(
                f"a neighbour count must be a whole number of at least 1, found {quoted(token)}"
            )
        return stream.unexpected(expected)


@final
@cclass
class _SpellingRecorder:
    """Collects the text of the coordinates that are not small integers, in the layout of `Spellings`."""

    text: Buffer
    starts: Buffer  # stays empty for as long as all coordinates are small integers
    coordinate_count: Size  # seen so far

    def __init__(self) -> None:
        self.text = Buffer.zeros(b"B", 1)  # so that no spelling starts at 0
        self.starts = Buffer(b"l")
        self.coordinate_count = 0

    @cfunc
    def record(self, chunk: Chunk, first_token: Size) -> None:
        """Take the chunk's tokens from `first_token` up to its position as the next coordinates."""
        first_coordinate = self.coordinate_count
        self.coordinate_count += chunk.position - first_token
        if not self.starts.size:
            kinds: uchar = 0
            for at in range(first_token, chunk.position):
                kinds |= chunk.kinds.chars[at]
            if not kinds & DECIMAL:
                return
            self.starts = Buffer.zeros(b"l", first_coordinate)
        self.starts.resize(self.coordinate_count)
        used = self.text.size
        self.text.resize(used + chunk.edges.ints[2 * chunk.position] - chunk.edges.ints[2 * first_token] + 1)
        for at in range(first_token, chunk.position):
            is_decimal: bint = chunk.kinds.chars[at] & DECIMAL
            self.starts.longs[first_coordinate + at - first_token] = used if is_decimal else 0
            if is_decimal:
                length = chunk.edges.ints[2 * at + 1] - chunk.edges.ints[2 * at]
                memcpy(self.text.chars + used, chunk.text.chars + chunk.edges.ints[2 * at], length)
                self.text.chars[used + length] = 0
                used += length + 1
        self.text.size = used

    def spellings(self) -> Spellings | None:
        """Return what was recorded, or None if every coordinate was a small integer."""
        return Spellings(self.text, self.starts) if self.starts.size else None
