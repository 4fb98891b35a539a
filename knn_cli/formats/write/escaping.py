"""Users' text, such as labels and row names, made safe for a CSV cell or a JSON string. It must be UTF-8."""

from __future__ import annotations

from collections.abc import Iterable

from cython import (
    Py_ssize_t as Size,
    address,
    bint,
    cast,
    cfunc,
    declare,
    double,
    exceptval,
    inline,
    nogil,
    p_uchar,
    uchar,
    uint,
)
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.strings import Strings
from cython.cimports.knn_cli.formats.scan.number_parser import TOO_LONG, WORD, read_token
from cython.cimports.knn_cli.formats.write.escaping import CSV_GROWTH, ESCAPING_EXTRA, JSON_GROWTH

HEX_DIGITS = declare(p_uchar, cast(p_uchar, b"0123456789abcdef"))
# For the bytes from backspace to carriage return, the letter of JSON's short escape, or `u` if it has none.
SHORT_ESCAPES = declare(p_uchar, cast(p_uchar, b"btnufr"))


@cfunc
@nogil
@exceptval(check=False)
def _is_number(text: p_uchar, length: Size) -> bint:
    """Return whether text that begins with a sign is a number, with either decimal mark."""
    digits: Size = 0
    marks: Size = 0
    for at in range(1, length):
        digits += ord("0") <= text[at] <= ord("9")
        marks += text[at] == ord(".") or text[at] == ord(",")
    value = declare(double)
    is_plain: bint = digits > 0 and 1 + digits + marks == length
    return is_plain or not read_token(text, length, address(value)) & (WORD | TOO_LONG)


@inline
@cfunc
@nogil
@exceptval(check=False)
def _is_formula(text: p_uchar, length: Size) -> bint:
    """Return whether a spreadsheet might run the text. A sign alone is no formula."""
    if length == 1 and text[0] in b"=+-@":
        return False
    at: Size = 0
    while at < length and text[at] == ord(" "):
        at += 1
    first: uchar = text[at] if at < length else 0
    if first == ord("-") or first == ord("+"):
        return at > 0 or not _is_number(text, length)
    return first == ord("=") or first == ord("@") or first == ord("\t") or first == ord("\r")


@inline
@cfunc
@nogil
@exceptval(check=False)
def _needs_quotes(text: p_uchar, length: Size) -> bint:
    """Return whether the text has a quote, a line break, or what separates cells in some spreadsheet."""
    found: uchar = 0
    for at in range(length):  # without a branch, so that it vectorises
        byte = text[at]
        found |= (byte == ord(",")) | (byte == ord('"')) | (byte == ord(";"))
        found |= (byte == ord("\t")) | (byte == ord("\r")) | (byte == ord("\n"))
    return found


def write_csv_cell(out: p_uchar, text: p_uchar, length: Size) -> p_uchar:
    """Write the text as a CSV cell, in quotes if it needs them, and return its end.

    Text that a spreadsheet would run as a formula gets an apostrophe in front. `CsvCells` skips this for
    plain cells, so a further rule must reach its test too.
    """
    needs_quotes = _needs_quotes(text, length)
    if needs_quotes:
        out[0] = ord('"')
        out += 1
    if _is_formula(text, length):
        out[0] = ord("'")
        out += 1
    for at in range(length):
        out[0] = out[1] = text[at]
        out += 1 + (text[at] == ord('"'))
    out[0] = ord('"')
    return out + 1 if needs_quotes else out


@inline
@cfunc
@nogil
@exceptval(check=False)
def _write_code_unit(out: p_uchar, unit: uint) -> p_uchar:
    """Write a backslash, a `u` and four hexadecimal digits, and return their end."""
    out[0], out[1] = ord("\\"), ord("u")
    for digit in range(4):
        out[2 + digit] = HEX_DIGITS[unit >> (12 - 4 * digit) & 15]
    return out + 6


def write_json_string(out: p_uchar, text: p_uchar, length: Size) -> p_uchar:
    """Write the text as a JSON string in ASCII, with its quotes, and return its end."""
    out[0] = ord('"')
    out += 1
    at: Size = 0
    while at < length:
        code: uint = text[at]
        at += 1
        if code >= 0xC0:
            continuations: Size = 1 + (code >= 0xE0) + (code >= 0xF0)
            code &= 0x3F >> continuations
            for _ in range(min(continuations, length - at)):
                code = code << 6 | text[at] & 0x3F
                at += 1
        if code == ord('"') or code == ord("\\"):
            out[0], out[1] = ord("\\"), code
            out += 2
        elif ord(" ") <= code <= ord("~"):
            out[0] = code
            out += 1
        elif 8 <= code <= 13 and SHORT_ESCAPES[code - 8] != ord("u"):
            out[0], out[1] = ord("\\"), SHORT_ESCAPES[code - 8]
            out += 2
        elif code < 0x10000:
            out = _write_code_unit(out, code)
        else:  # a surrogate pair
            out = _write_code_unit(_write_code_unit(out, 0xD7C0 + (code >> 10)), 0xDC00 + (code & 0x3FF))
    out[0] = ord('"')
    return out + 1


@cfunc
def _escaped(texts: Strings, as_json: bint) -> Strings:
    total: Size = 0
    for index in range(texts.count):
        total += texts.length(index)
    text: Buffer = Buffer(
        b"B", total * (JSON_GROWTH if as_json else CSV_GROWTH) + texts.count * ESCAPING_EXTRA
    )
    edges: Buffer = Buffer(b"l", 2 * texts.count)
    out = text.chars
    with nogil:
        for index in range(texts.count):
            edges.longs[2 * index] = out - text.chars
            if as_json:
                out = write_json_string(out, texts.at(index), texts.length(index))
            else:
                out = write_csv_cell(out, texts.at(index), texts.length(index))
            edges.longs[2 * index + 1] = out - text.chars
    text.size = out - text.chars
    return Strings(text, edges)


def csv_strings(texts: Strings) -> Strings:
    """Return each text as a CSV cell. If none needs a change, as is usual, `texts` itself is returned."""
    may_change: bint = _needs_quotes(texts.text.chars, texts.text.size)
    for index in range(texts.count):
        first: uchar = texts.text.chars[texts.edges.longs[2 * index]]
        if first <= ord("@") and not ord("0") <= first <= ord("9"):
            may_change |= _is_formula(texts.at(index), texts.length(index))
    return _escaped(texts, as_json=False) if may_change else texts


def json_strings(texts: Strings) -> Strings:
    """Return each text as a JSON string."""
    return _escaped(texts, as_json=True)


def csv_line(cells: Iterable[object]) -> str:
    """Return the values as one line of CSV, without a line break."""
    texts = Strings.of([str(cell).encode(errors="surrogatepass") for cell in cells])
    return b",".join(csv_strings(texts)).decode(errors="surrogatepass")
