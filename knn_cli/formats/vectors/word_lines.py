"""Reads lines of a word and its numbers, as GloVe, word2vec and fastText write them.

Nothing is quoted, and a word may be any bytes, so a line is split from its end: the numbers come after the
last spaces, and all before them is the word.
"""

from __future__ import annotations

from cython import (
    NULL,
    Py_ssize_t as Size,
    address,
    bint,
    cast,
    cfunc,
    declare,
    double,
    exceptval,
    int as int32,
    nogil,
    p_double,
    p_int,
    p_uchar,
    uchar,
)
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.knn_cli.formats.scan.number_parser import (
    NOT_A_NUMBER,
    OVER_READ,
    ROUNDED,
    read_numbers,
    read_token,
)
from cython.cimports.libc.limits import INT_MAX
from cython.cimports.libc.string import memchr

from knn_cli.core.pool import Pool
from knn_cli.core.strings import Strings

MIN_VALUES_PER_JOB = 50_000  # fewer are not worth a thread


def find_lines(data: bytes, start: Size) -> Buffer:
    """Return the start and the end of each line from that offset on, without the blanks at its end.

    Lines that are all blank are left out.
    """
    text, size = cast(p_uchar, data), len(data)
    edges: Buffer = Buffer(b"l")
    used: Size = 0
    while start < size:
        found = cast(p_uchar, memchr(text + start, 10, size - start))
        end: Size = size if found == NULL else found - text
        following = end + 1
        while end > start and text[end - 1] <= 32:
            end -= 1
        if end > start:
            if used == edges.size:
                edges.resize(2 * used + 1024)
            edges.longs[used], edges.longs[used + 1] = start, end
            used += 2
        start = following
    edges.resize(used)
    return edges


def read_lines(data: bytes, lines: Buffer, dims: Size, pool: Pool) -> tuple[Points, Strings] | int:
    """Return the vectors and the words of those lines, or the index of the first that has no such form."""
    count: Size = lines.size // 2
    # A number and its space take two bytes, so a short line is found before memory is set aside for it.
    for row in range(count):
        if lines.longs[2 * row + 1] - lines.longs[2 * row] < 2 * dims:
            earlier = read_lines(data, lines.part(0, 2 * row), dims, pool)
            return earlier if isinstance(earlier, int) else row
    points, word_ends = Points(Buffer(b"d", count * dims), dims), Buffer(b"l", count)
    faults = pool.over_range(
        lambda start, end: _read_rows(data, lines, points, word_ends, start, end),
        count,
        MIN_VALUES_PER_JOB // dims,
    )
    first_fault = min([fault for fault in faults if fault is not None], default=None)
    return (points, _words(data, lines, word_ends)) if first_fault is None else first_fault


def _read_rows(
    data: bytes, lines: Buffer, points: Points, word_ends: Buffer, row: Size, end: Size
) -> int | None:
    """Read the lines from `row` to `end`, and return the first that is faulty, or None."""
    text, size, dims = cast(p_uchar, data), len(data), points.dims
    edges: Buffer = Buffer(b"i", 2 * dims + 2)
    kinds: Buffer = Buffer(b"B", dims)
    with nogil:
        while row < end:
            start, stop = lines.longs[2 * row], lines.longs[2 * row + 1]
            if stop - start > INT_MAX or not _find_numbers(text + start, stop - start, dims, edges.ints + 1):
                break
            out = points.values.doubles + row * dims
            is_padded: bint = stop + OVER_READ <= size
            if not _read_vector(text + start, edges.ints + 1, dims, out, kinds.chars, is_padded):
                break
            word_ends.longs[row] = start + edges.ints[1] - 1
            if _ends_in_number(text + start, edges.ints[1] - 1):
                break
            row += 1
    return row if row < end else None


@cfunc
@nogil
@exceptval(check=False)
def _find_numbers(line: p_uchar, length: int32, dims: Size, edges: p_int) -> bint:
    """Write the edges of the tokens after the line's last `dims` spaces, or return False if it has fewer.

    There is no branch for each token. edges[-1] is overwritten.
    """
    edge: p_int = edges + 2 * dims - 2
    edge[1] = at = length
    while at > 0 and not edge < edges:
        at -= 1
        edge[0], edge[-1] = at + 1, at
        edge -= 2 * cast(Size, line[at] == 32)
    return edge < edges


@cfunc
@nogil
@exceptval(check=False)
def _read_vector(
    line: p_uchar, edges: p_int, dims: Size, out: p_double, kinds: p_uchar, is_padded: bint
) -> bint:
    """Read those tokens, and return whether all are coordinates. The text may end with an unpadded line."""
    if is_padded:
        read_numbers(line, edges, dims, out, kinds)
    else:
        for axis in range(dims):
            kinds[axis] = read_token(
                line + edges[2 * axis], edges[2 * axis + 1] - edges[2 * axis], out + axis
            )
    seen: uchar = 0
    for axis in range(dims):
        seen |= kinds[axis]
    return not seen & (NOT_A_NUMBER | ROUNDED)


@cfunc
@nogil
@exceptval(check=False)
def _ends_in_number(word: p_uchar, length: Size) -> bint:
    """Return whether a space and a number end the word, which means that its line has a number too many."""
    start, value = length, declare(double)
    while start > 0 and word[start - 1] != 32:
        start -= 1
    return 0 < start < length and not read_token(word + start, length - start, address(value)) & NOT_A_NUMBER


def _words(data: bytes, lines: Buffer, word_ends: Buffer) -> Strings:
    """Return a copy of the words, in UTF-8. Control bytes become spaces, as they do in a table's cells."""
    text = cast(p_uchar, data)
    edges: Buffer = Buffer(b"l", lines.size)
    size: Size = 0
    for row in range(word_ends.size):
        edges.longs[2 * row] = size
        size += word_ends.longs[row] - lines.longs[2 * row]
        edges.longs[2 * row + 1] = size
        size += 1
    copy: Buffer = Buffer(b"B", size)
    for row in range(word_ends.size):
        word, out = text + lines.longs[2 * row], copy.chars + edges.longs[2 * row]
        length = edges.longs[2 * row + 1] - edges.longs[2 * row]
        out[length] = 10  # so that no letter can be decoded across two words
        for at in range(length):
            out[at] = 32 if word[at] < 32 or word[at] == 127 else word[at]
    try:
        str(copy.view(), "utf-8")
    except UnicodeError:  # word2vec cuts long words at any byte
        return Strings.of([word.decode(errors="backslashreplace").encode() for word in Strings(copy, edges)])
    return Strings(copy, edges)
