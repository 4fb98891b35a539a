"""The two judge formats: HDU 4347's cases, and `n d k m` with its training rows and queries."""

from __future__ import annotations

from knn_cli.core.errors import counted, quoted
from knn_cli.core.limits import MAX_DIMENSIONS, MAX_ROWS
from knn_cli.core.problem import Case, Prediction, Training
from knn_cli.formats.scan.labels import number_classes
from knn_cli.formats.scan.rows import COUNT, LABEL, NOTHING, TARGET, Rows
from knn_cli.formats.scan.stream import TokenStream, is_binary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

CLOSEST, CLASSIFY = "closest", "classify"


def detect_format(stream: TokenStream) -> str | None:
    """From the first line, which stays unread. None for empty input."""
    if not stream.more():
        return None
    width = stream.tokens_left_on_line(4)
    if is_binary(stream.next_token()):
        raise stream.unexpected("a header")
    chunk = stream.chunk
    header = range(chunk.position, min(chunk.position + width, chunk.count))
    words = [chunk.token(at) for at in header[:5] if chunk.number(at) is None]
    if width in (2, 4) and not words:
        return CLOSEST if width == 2 else CLASSIFY
    found = quoted(words[0]) if words else counted(width, "number") if width < 5 else "over 4 numbers"
    raise stream.fault(
        "expected `n K` (the HDU 4347 format, for `knn closest`) or `n d k m` (the training format, "
        f"for `knn classify`), found {found}; a table is read with `knn classify --train`"
    )


def refuse_other_format(stream: TokenStream, form: str) -> None:
    """Line breaks are free, so a small file in one format can happen to read as the other.

    It is refused if its header, its rows and the line after them are all laid out as the other has them.
    """
    chunk, at = stream.chunk, stream.chunk.position
    header = chunk.tokens_to_line_end(at)
    if header != (4 if form == CLOSEST else 2):
        return
    count, dims = chunk.number(at) or 0, chunk.number(at + 1) or 0
    row_width, next_width = (dims + 1, dims) if form == CLOSEST else (dims, 1)
    at += header
    while count > 0 and chunk.tokens_to_line_end(at) == row_width > 0:
        at, count = at + int(row_width), count - 1
    if count == 0 and chunk.tokens_to_line_end(at) == next_width > 0:
        name, other = ("training", CLASSIFY) if form == CLOSEST else ("HDU 4347", CLOSEST)
        raise stream.fault(f"the input is laid out in the {name} format; use `knn {other}`")


def read_case(stream: TokenStream, starts_line: bool = True) -> Case:
    header_fills_line = starts_line and stream.tokens_left_on_line(2) == 2
    count = stream.read_count("n (the number of points)", 1, MAX_ROWS)
    dims = stream.read_count("K (the dimension)", 1, MAX_DIMENSIONS)
    lined = header_fills_line and stream.tokens_left_on_line(dims) == dims
    points = Rows(stream, count, dims, NOTHING, lined, "point", keeps_text=True)
    if lined and stream.tokens_left_on_line(1) > 1:
        raise stream.fault(
            f"expected the number of queries alone on its line, after {counted(count, 'point')}"
        )
    query_count = stream.read_count("t (the number of queries)", 0, MAX_ROWS)
    queries = Rows(stream, query_count, dims, COUNT, lined, "query")
    case = Case(points.points(), queries.points(), queries.tails)
    case.written, case.written_at = points.written, points.written_at
    return case


def read_cases(stream: TokenStream) -> Iterator[Case]:
    starts_line = True
    while stream.more():
        case = read_case(stream, starts_line)
        starts_line = stream.at_line_start()
        yield case


def read_prediction(stream: TokenStream, regress: bool) -> Prediction:
    header_fills_line = stream.tokens_left_on_line(4) == 4
    count = stream.read_count("n (the number of training rows)", 1, MAX_ROWS)
    dims = stream.read_count("d (the dimension)", 1, MAX_DIMENSIONS)
    k = stream.read_count("k (the number of neighbours)", 1, float("inf"))
    query_count = stream.read_count("m (the number of queries)", 0, MAX_ROWS)
    lined = header_fills_line and stream.tokens_left_on_line(dims + 1) == dims + 1
    rows = Rows(stream, count, dims, TARGET if regress else LABEL, lined, "training row")
    queries = Rows(stream, query_count, dims, NOTHING, lined, "query")
    if stream.more():
        raise stream.unexpected(f"the end of the input after {counted(query_count, 'query', 'queries')}")
    names, outcomes = (None, rows.tails) if regress else number_classes(rows.labels.tokens(), rows.tails)
    return Prediction(Training(rows.points(), outcomes, names), queries.points(), k)
