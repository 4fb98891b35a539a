"""Tells word vectors in text from a table, and reads them.

Each line is a word and its numbers, between single spaces. word2vec and fastText put a line with the numbers
of words and of dimensions first, and GloVe does not.
"""

import os
import re
from typing import NamedTuple

from knn_cli.core.errors import InputError, KnnError, counted, quoted
from knn_cli.core.limits import MAX_DIMENSIONS, MAX_ROWS, ROUNDED_INTEGER
from knn_cli.core.points import Points
from knn_cli.core.pool import Pool
from knn_cli.core.strings import Strings
from knn_cli.formats.scan.number_parser import is_rounded_integer, read_number
from knn_cli.formats.scan.stream import BYTE_ORDER_MARK, token_fault
from knn_cli.formats.vectors.registry import ending_of
from knn_cli.formats.vectors.word_lines import find_lines, read_lines

HEADER = re.compile(rb"([0-9]{1,18}) ([0-9]{1,18}) *\r?\n")
GLOVE_NAME = re.compile(r"(?i)glove([._-].*)?\.txt")
SAMPLE_LINES = 20
MIN_GLOVE_DIMS = 16  # the smallest published GloVe has 25, and a narrow file is more likely a table
AS_TABLE = "if this is a table and not word vectors, say --delimiter space"


class Layout(NamedTuple):
    """How a file of word vectors is laid out."""

    start: int  # the offset of the first word
    dims: int
    word_count: int | None  # if a header gives it


def word_layout(name: str, data: bytes, base_dims: int | None = None) -> Layout | None:
    """Return the layout if a header, the name or the first lines show word vectors, or else None.

    For queries among word vectors of `base_dims` numbers, one first line of the same form is enough.
    """
    start = len(BYTE_ORDER_MARK) if data.startswith(BYTE_ORDER_MARK) else 0
    header = HEADER.match(data, start)
    lines = _first_lines(data, header.end() if header else start)
    dims = _numbers_after_word(lines[0]) if lines else 0
    is_named_so = ending_of(name) == ".vec" or bool(GLOVE_NAME.match(os.path.basename(name)))
    if header:
        # With one dimension, the header would be as wide as the rows, like a table's first row.
        is_certain = dims == int(header[2]) > 1 or (is_named_so and dims > 0)
        return Layout(header.end(), int(header[2]), int(header[1])) if is_certain else None
    if dims == base_dims or (is_named_so and dims and any(read_number(line[0]) is None for line in lines)):
        return Layout(start, dims, None)
    return Layout(start, dims, None) if dims >= MIN_GLOVE_DIMS and _are_like_glove(lines, dims) else None


def _first_lines(data: bytes, start: int) -> list[list[bytes]]:
    """Return the tokens of the first lines that are not blank."""
    lines: list[list[bytes]] = []
    while start < len(data) and len(lines) < SAMPLE_LINES:
        end = data.find(b"\n", start) + 1 or len(data)
        if line := data[start:end].rstrip():
            lines.append(line.split(b" "))
        start = end
    return lines


def _numbers_after_word(tokens: list[bytes]) -> int:
    """Return how many numbers end the line. Its first token is a word, whatever it looks like."""
    numbers = (at for at, token in enumerate(reversed(tokens[1:])) if read_number(token) is None)
    return next(numbers, len(tokens) - 1)


def _are_like_glove(lines: list[list[bytes]], dims: int) -> bool:
    """Return whether each line is one word and so many numbers, with no sign of a table."""
    if not all(len(line) == dims + 1 and _numbers_after_word(line) == dims for line in lines):
        return False
    words, first_numbers = [line[0] for line in lines], [float(token) for token in lines[0][1:]]
    # A header may number the columns, or give their wavelengths or times in order.
    in_order = sorted(set(first_numbers))
    is_header = first_numbers in (in_order, in_order[::-1]) or not any(
        b"." in token for token in lines[0][1:]
    )
    are_quoted = all(len(word) > 1 and word.startswith(b'"') and word.endswith(b'"') for word in words)
    are_names = len(set(words)) == len(words) and any(read_number(word) is None for word in words)
    return are_names and not (is_header or are_quoted)


def read_word_vectors(data: bytes, layout: Layout, pool: Pool) -> tuple[Points, Strings]:
    """Return the vectors and their words, or raise KnnError."""
    lines = find_lines(data, layout.start)
    count = lines.size // 2
    if layout.word_count not in (None, count):
        question = "is it cut short?" if count < (layout.word_count or 0) else AS_TABLE
        cause = f"the header promises {counted(layout.word_count or 0, 'word')}, but the file has {count}"
        raise InputError(1, f"{cause}; {question}")
    if not (count <= MAX_ROWS and 1 <= layout.dims <= MAX_DIMENSIONS):
        raise KnnError(f"the limits are {MAX_ROWS} words and 1 to {MAX_DIMENSIONS} dimensions")
    found = read_lines(data, lines, layout.dims, pool)
    if isinstance(found, int):
        start, end = lines.view()[2 * found : 2 * found + 2]
        cause = _fault_in(data[start:end].split(b" "), layout.dims)
        raise InputError(data.count(b"\n", 0, start) + 1, f"{cause}; {AS_TABLE}")
    return found


def _fault_in(tokens: list[bytes], dims: int) -> str:
    """Return why those tokens are not a word and so many numbers."""
    if len(tokens) > dims:
        for token in tokens[-dims:]:
            if not token:
                return "the numbers must be separated by single spaces"
            if read_number(token) in (None, float("inf")):
                return token_fault(token, "a number")
            if is_rounded_integer(token):
                return f"{quoted(token)} {ROUNDED_INTEGER}"
    return f"expected a word and {counted(dims, 'number')}, found {_numbers_after_word(tokens)}"
