"""The training format: `n d k m`, n rows of d numbers and an outcome, then m rows of d numbers."""

from __future__ import annotations

from knn_cli.core.dataset import QUERY_BY_NUMBER, Dataset, Problem, Targets
from knn_cli.core.errors import InputError, counted
from knn_cli.core.limits import MAX_DIMENSIONS, MAX_ROWS
from knn_cli.formats.input_format import InputFormat
from knn_cli.formats.scan.stream import SEPARATOR_HINT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from knn_cli.formats.scan.stream import TokenStream

TABLE_HINT = "a table is read with `knn classify --train TABLE QUERIES`, or scored with `knn evaluate TABLE`"


class TrainingFormat(InputFormat):
    """One problem, whose reference rows each end in a label or a target."""

    command = "classify"
    title = "training"
    header = "n d k m"
    has_outcomes = True

    def line_widths(self, dims: float) -> tuple[float, float]:
        """Return the number of tokens in a training row, and in a query."""
        return dims + 1, dims

    def read(self, stream: TokenStream, *, regress: bool) -> Iterator[Problem]:
        """Yield the input's only problem."""
        yield read_training(stream, regress=regress)


def read_training(stream: TokenStream, *, regress: bool) -> Problem:
    """Read the rest of the stream as one problem. With `regress`, its outcomes are targets and not labels.

    If the header and the first row each fill a line, every later row must too. A faulty header most likely
    means that the input is a table, so its error says how to read one.
    """
    from knn_cli.formats.labels import labels_from_tokens
    from knn_cli.formats.scan.row_reader import LABEL, NOTHING, TARGET, read_rows

    header_fills_line = stream.tokens_left_on_line(4) == 4
    try:
        count = stream.read_count("n (the number of training rows)", 1, MAX_ROWS)
        dims = stream.read_count("d (the dimension)", 1, MAX_DIMENSIONS)
        k = stream.read_count("k (the number of neighbours)", 1, float("inf"))
        query_count = stream.read_count("m (the number of queries)", 0, MAX_ROWS)
    except InputError as error:
        raise InputError(error.line, f"{error.cause.removesuffix(SEPARATOR_HINT)}; {TABLE_HINT}") from None
    row_per_line = header_fills_line and stream.tokens_left_on_line(dims + 1) == dims + 1
    tail = TARGET if regress else LABEL
    rows = read_rows(stream, "training row", count, dims, tail, row_per_line=row_per_line)
    queries = read_rows(stream, "query", query_count, dims, NOTHING, row_per_line=row_per_line)
    if stream.more():
        raise stream.unexpected(f"the end of the input after {counted(query_count, 'query', 'queries')}")
    outcomes = Targets(rows.tails) if rows.labels is None else labels_from_tokens(rows.labels, rows.tails)
    return Problem(Dataset(rows.points, outcomes), Dataset(queries.points, describe_row=QUERY_BY_NUMBER), k)
