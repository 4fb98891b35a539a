"""The HDU 4347 format: cases of `n K`, n points, `t`, then t times a point and `m`."""

from __future__ import annotations

from knn_cli.core.dataset import QUERY_BY_NUMBER, Dataset, Problem, Spellings
from knn_cli.core.errors import counted
from knn_cli.core.limits import MAX_DIMENSIONS, MAX_ROWS
from knn_cli.formats.input_format import InputFormat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from knn_cli.formats.scan.stream import TokenStream

# Each answer begins with these words, which have the number of points between them.
HEADING_START, HEADING_END = b"the closest ", b" points are:\n"


class HduFormat(InputFormat):
    command = "closest"
    title = "HDU 4347"
    header = "n K"
    has_outcomes = False

    def line_widths(self, dims: float) -> tuple[float, float]:
        return dims, 1

    def read(self, stream: TokenStream, *, regress: bool) -> Iterator[Problem]:
        starts_line = True
        while stream.more():
            case = _read_case(stream, starts_line)
            starts_line = stream.at_line_start()
            yield case


def _read_case(stream: TokenStream, starts_line: bool) -> Problem:
    from knn_cli.formats.scan.row_reader import COUNT, NOTHING, RowReader

    header_fills_line = starts_line and stream.tokens_left_on_line(2) == 2
    count = stream.read_count("n (the number of points)", 1, MAX_ROWS)
    dims = stream.read_count("K (the dimension)", 1, MAX_DIMENSIONS)
    lined = header_fills_line and stream.tokens_left_on_line(dims) == dims
    point_rows = RowReader(count, dims, NOTHING, lined)
    points = point_rows.read(stream, "point", keeps_text=True)
    if lined and stream.tokens_left_on_line(1) > 1:
        raise stream.fault(
            f"expected the number of queries alone on its line, after {counted(count, 'point')}"
        )
    query_rows = RowReader(stream.read_count("t (the number of queries)", 0, MAX_ROWS), dims, COUNT, lined)
    queries = Dataset(query_rows.read(stream, "query"), describe_row=QUERY_BY_NUMBER)
    spellings = Spellings(point_rows.written, point_rows.written_at) if point_rows.written else None
    return Problem(Dataset(points, spellings=spellings), queries, query_rows.tails)
