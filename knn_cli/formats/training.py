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
    command = "classify"
    title = "training"
    header = "n d k m"
    has_outcomes = True

    def line_widths(self, dims: float) -> tuple[float, float]:
        return dims + 1, dims

    def read(self, stream: TokenStream, *, regress: bool) -> Iterator[Problem]:
        yield read_training(stream, regress=regress)


def read_training(stream: TokenStream, *, regress: bool) -> Problem:
    from knn_cli.formats.labels import number_classes
    from knn_cli.formats.scan.row_reader import LABEL, NOTHING, TARGET, RowReader

    header_fills_line = stream.tokens_left_on_line(4) == 4
    try:
        count = stream.read_count("n (the number of training rows)", 1, MAX_ROWS)
        dims = stream.read_count("d (the dimension)", 1, MAX_DIMENSIONS)
        k = stream.read_count("k (the number of neighbours)", 1, float("inf"))
        query_count = stream.read_count("m (the number of queries)", 0, MAX_ROWS)
    except InputError as error:
        raise InputError(error.line, f"{error.cause.removesuffix(SEPARATOR_HINT)}; {TABLE_HINT}") from None
    lined = header_fills_line and stream.tokens_left_on_line(dims + 1) == dims + 1
    rows = RowReader(count, dims, TARGET if regress else LABEL, lined)
    points = rows.read(stream, "training row")
    queries = RowReader(query_count, dims, NOTHING, lined).read(stream, "query")
    if stream.more():
        raise stream.unexpected(f"the end of the input after {counted(query_count, 'query', 'queries')}")
    outcomes = Targets(rows.tails) if regress else number_classes(rows.labels.tokens(), rows.tails)
    return Problem(Dataset(points, outcomes), Dataset(queries, describe_row=QUERY_BY_NUMBER), k)
