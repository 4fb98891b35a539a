"""The table of judge formats, and which of them an input is in."""

from __future__ import annotations

from knn_cli.core.errors import counted, quoted
from knn_cli.formats.hdu import HduFormat
from knn_cli.formats.scan.stream import is_binary
from knn_cli.formats.training import TABLE_HINT, TrainingFormat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.formats.input_format import InputFormat
    from knn_cli.formats.scan.stream import TokenStream

HDU, TRAINING = HduFormat(), TrainingFormat()
FORMATS: dict[str, InputFormat] = {form.command: form for form in (HDU, TRAINING)}
_BY_HEADER_WIDTH = {len(form.header.split()): form for form in FORMATS.values()}


def detect_format(stream: TokenStream) -> InputFormat:
    """From the first line, which stays unread. The input must have a token."""
    widest = max(_BY_HEADER_WIDTH)
    width = stream.tokens_left_on_line(widest)
    if is_binary(stream.next_token()):
        raise stream.unexpected("a header")
    chunk = stream.chunk
    header = range(chunk.position, min(chunk.position + width, chunk.count))
    words = [chunk.token(at) for at in header[: widest + 1] if chunk.number(at) is None]
    if width in _BY_HEADER_WIDTH and not words:
        return _BY_HEADER_WIDTH[width]
    found = (
        quoted(words[0])
        if words
        else counted(width, "number")
        if width <= widest
        else f"over {widest} numbers"
    )
    expected = [
        f"`{form.header}` (the {form.title} format, for `knn {form.command}`)" for form in FORMATS.values()
    ]
    raise stream.fault(f"expected {' or '.join(expected)}, found {found}; {TABLE_HINT}")


def refuse_other_format(stream: TokenStream, form: InputFormat) -> None:
    """Line breaks are free, so a small file in one format can happen to read as another.

    It is refused if its header, its rows and the line after them are all laid out as the other has them.
    """
    chunk, at = stream.chunk, stream.chunk.position
    header = chunk.tokens_to_line_end(at)
    other = _BY_HEADER_WIDTH.get(header, form)
    if other is form:
        return
    count = chunk.number(at) or 0
    row_width, next_width = other.line_widths(chunk.number(at + 1) or 0)
    at += header
    while count > 0 and chunk.tokens_to_line_end(at) == row_width > 0:
        at, count = at + int(row_width), count - 1
    if count == 0 and chunk.tokens_to_line_end(at) == next_width > 0:
        raise stream.fault(f"the input is laid out in the {other.title} format; use `knn {other.command}`")
