"""The format of the judge problem HDU 4347, "The Closest M Points".

An input holds any number of cases. Each is `n K`, then n points of K coordinates, then `t`, then t queries.
A query is a point followed by `m`, the number of neighbours that it asks for.
"""

from __future__ import annotations

from knn_cli.core.dataset import QUERY_BY_NUMBER, Dataset, Problem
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
    """Cases of points without outcomes, whose answers list the nearest points themselves."""

    command = "closest"
    title = "HDU 4347"
    header = "n K"
    has_outcomes = False

    def line_widths(self, dims: float) -> tuple[float, float]:
        """Return the number of tokens in a point's line, and in the line that counts the queries."""
        return dims, 1

    def read(self, stream: TokenStream, *, regress: bool) -> Iterator[Problem]:
        """Yield a problem for each case. `regress` has no effect, as there are no outcomes."""
        starts_line = True
        while stream.more():
            case = _read_case(stream, starts_line=starts_line)
            starts_line = stream.at_line_start()
            yield case


def _read_case(stream: TokenStream, *, starts_line: bool) -> Problem:
    """Read one case. If its header and its first point each fill a line, every later point must too."""
    from knn_cli.formats.scan.row_reader import COUNT, NOTHING, read_rows

    header_fills_line = starts_line and stream.tokens_left_on_line(2) == 2
    count = stream.read_count("n (the number of points)", 1, MAX_ROWS)
    dims = stream.read_count("K (the dimension)", 1, MAX_DIMENSIONS)
    row_per_line = header_fills_line and stream.tokens_left_on_line(dims) == dims
    rows = read_rows(stream, "point", count, dims, NOTHING, row_per_line=row_per_line, keep_spellings=True)
    if row_per_line and stream.tokens_left_on_line(1) > 1:
        raise stream.fault(
            f"expected the number of queries alone on its line, after {counted(count, 'point')}"
        )
    query_count = stream.read_count("t (the number of queries)", 0, MAX_ROWS)
    queries = read_rows(stream, "query", query_count, dims, COUNT, row_per_line=row_per_line)
    return Problem(
        Dataset(rows.points, spellings=rows.spellings),
        Dataset(queries.points, describe_row=QUERY_BY_NUMBER),
        k=queries.tails,
    )
