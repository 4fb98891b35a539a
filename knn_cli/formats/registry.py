"""Lists the judge formats, and tells which of them an input is in."""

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
FORMATS = HDU, TRAINING
_BY_HEADER_WIDTH = {len(input_format.header.split()): input_format for input_format in FORMATS}


def detect_format(stream: TokenStream) -> InputFormat:
    """Return the format whose header has as many numbers as the first line, or raise InputError.

    The line stays unread. Requires that `stream.more()` has returned True.
    """
    max_width = max(_BY_HEADER_WIDTH)
    width = stream.tokens_left_on_line(max_width)
    if is_binary(stream.next_token()):
        raise stream.unexpected("a header")
    chunk = stream.chunk
    header = range(chunk.position, min(chunk.position + width, chunk.count))
    words = [chunk.token(at) for at in header[: max_width + 1] if chunk.number(at) is None]
    if words:
        found = quoted(words[0])
    elif width in _BY_HEADER_WIDTH:
        return _BY_HEADER_WIDTH[width]
    elif width <= max_width:
        found = counted(width, "number")
    else:
        found = f"over {max_width} numbers"
    expected = [
        f"`{known.header}` (the {known.title} format, for `knn {known.command}`)" for known in FORMATS
    ]
    raise stream.fault(f"expected {' or '.join(expected)}, found {found}; {TABLE_HINT}")


def refuse_other_format(stream: TokenStream, expected: InputFormat) -> None:
    """Raise InputError if the input's lines are laid out as another format has them. Nothing is consumed.

    Line breaks may fall anywhere, so a small file in one format can happen to be valid in another. It is
    refused only if its header, its rows and the line after them all have the other format's widths, and lie
    within the stream's current chunk.
    """
    chunk, at = stream.chunk, stream.chunk.position
    header_width = chunk.tokens_to_line_end(at)
    apparent = _BY_HEADER_WIDTH.get(header_width, expected)
    if apparent is expected:
        return
    rows_left = chunk.number(at) or 0
    row_width, next_width = apparent.line_widths(chunk.number(at + 1) or 0)
    at += header_width
    while rows_left > 0 and chunk.tokens_to_line_end(at) == row_width > 0:
        at += int(row_width)
        rows_left -= 1
    if rows_left == 0 and chunk.tokens_to_line_end(at) == next_width > 0:
        raise stream.fault(
            f"the input is laid out in the {apparent.title} format; use `knn {apparent.command}`"
        )
