"""What every input is read into: rows of points with what is known about them, and the question asked."""

from __future__ import annotations

from knn_cli.core.buffer import Buffer
from knn_cli.core.errors import KnnError
from knn_cli.core.points import TagAxes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from knn_cli.core.block_reader import BlockReader
    from knn_cli.core.metrics.metric import Metric
    from knn_cli.core.points import Points, PointSet
    from knn_cli.core.strings import Strings

# In place of a tag: a query's value that no reference row has, and a missing value.
UNSEEN, MISSING = -1, -2


class Labels:
    """Each row's class, as an int32 index into `names`, which ascend. `title` is the column's name."""

    def __init__(self, values: Buffer, names: Strings, title: str = "") -> None:
        self.values = values
        self.names = names
        self.title = title

    def take(self, rows: Buffer) -> Labels:
        """Return the labels of those rows, with the same classes."""
        return Labels(self.values.take(rows), self.names, self.title)


class Targets:
    """Each row's float64 value, which regression averages. `title` is the column's name."""

    def __init__(self, values: Buffer, title: str = "") -> None:
        self.values = values
        self.title = title

    def take(self, rows: Buffer) -> Targets:
        """Return the targets of those rows."""
        return Targets(self.values.take(rows), self.title)


class RowNames:
    """A table's identifier column: its title, and a name for each source row, dropped rows included."""

    def __init__(self, title: str, names: Strings) -> None:
        self.title = title
        self.names = names


class CopiedColumns:
    """The columns of a table that a join prints, as the text that they were read from.

    Source row r begins at text[row_starts[r]], and `separator` parts its cells. `titles` has the name of each
    copied column, by its index in the row.
    """

    def __init__(self, titles: dict[int, str], text: bytes, separator: str, row_starts: Buffer) -> None:
        self.titles = titles
        self.text = text
        self.separator = separator
        self.row_starts = row_starts


class Spellings:
    """The coordinates that are not small integers, as they were written, so that they print unchanged.

    Coordinate i is the NUL-terminated text at text[starts[i]]. A start of 0 stands for a small integer.
    """

    def __init__(self, text: Buffer, starts: Buffer) -> None:
        self.text = text
        self.starts = starts


def by_number(noun: str) -> Callable[[int], str]:
    """Return a function that describes a source row as the noun and its position from 1, as in "query 3"."""
    return lambda row: f"{noun} {row + 1}"


POINT_BY_NUMBER, QUERY_BY_NUMBER = by_number("point"), by_number("query")


class Dataset:
    """Points, with all else that is known about their rows. Only the points are always there.

    A *row* is a position in `points`. A *source row* is a position in the input, which differs once rows
    have been dropped. Both count from 0 here, and from 1 in output.
    """

    def __init__(
        self,
        points: Points,
        outcomes: Labels | Targets | None = None,
        *,
        source_rows: Buffer | None = None,
        describe_row: Callable[[int], str] = POINT_BY_NUMBER,
        names: RowNames | None = None,
        copied: CopiedColumns | None = None,
        spellings: Spellings | None = None,
        one_hot_ranges: Sequence[range] = (),
        scopes: Buffer | None = None,
        categories: dict[int, Buffer] | None = None,
        subjects: Buffer | None = None,
        has_missing: bool = False,
        unanswerable_rows: Sequence[int] = (),
        is_table: bool = False,
        blocks: BlockReader | None = None,
    ) -> None:
        self.points = points
        self.outcomes = outcomes  # what is predicted: a label or a target for each row
        self.source_rows = source_rows  # of each row; None if no row was dropped
        self.describe_row = describe_row  # from a source row to the place that a message gives for it
        self.names = names
        self.copied = copied
        self.spellings = spellings
        self.one_hot_ranges = one_hot_ranges  # the axes of each text column, which are never scaled
        # Each row's int32 tags, which `TagAxes` explains. Categories go by their column's first axis.
        self.scopes = scopes
        self.categories = categories or {}
        self.subjects = subjects
        self.has_missing = has_missing  # whether some coordinates are NaN, to be imputed
        # Queries that lack a value, ascending. Their points are stand-ins, and they get no answer.
        self.unanswerable_rows = unanswerable_rows
        self.is_table = is_table  # the order of a table's rows means nothing, unlike a judge format's
        self.blocks = blocks  # of a base that stays in its file; `points` then has only its first rows

    def replace(self, **changes: object) -> Dataset:
        """Return a copy with those fields changed. It shares its buffers with this one."""
        return Dataset(**{**vars(self), **changes})

    def take(self, rows: Buffer) -> Dataset:
        """Return a copy of those rows, in that order. They keep their source rows and their names."""
        return self.replace(
            points=self.points.take(rows),
            outcomes=self.outcomes and self.outcomes.take(rows),
            source_rows=self.source_rows.take(rows) if self.source_rows else rows,
            spellings=self.spellings
            and Spellings(self.spellings.text, self.spellings.starts.take(rows, self.points.dims)),
            scopes=self.scopes and self.scopes.take(rows),
            categories={axis: tags.take(rows) for axis, tags in self.categories.items()},
            subjects=self.subjects and self.subjects.take(rows),
        )

    def tagged(self, points: Points) -> Points:
        """Return `points`, a conversion of this dataset's own, with the rows' tags if they have any."""
        if not (self.scopes or self.categories or self.subjects):
            return points
        columns = [self.scopes or Buffer.zeros(b"i", points.count), *self.categories.values()]
        tags = TagAxes(points.dims, list(self.categories), has_subject=bool(self.subjects))
        return points.with_tags(tags, [*columns, self.subjects] if self.subjects else columns)

    def locate(self, row: int) -> str:
        """Return where that row stands in the input, for a message."""
        return self.describe_row(self.source_rows.view()[row] if self.source_rows else row)

    def validate(self, metric: Metric, points: PointSet, note: str = "", first_row: int = 0) -> None:
        """Raise KnnError at the first row that the metric cannot measure.

        `points` are this dataset's own, or a conversion of them that `note` describes after the row's place.
        They may also be a block that begins at `first_row`.
        """
        if invalid := metric.first_invalid_row(points):
            row, cause = invalid
            raise KnnError(f"{self.locate(first_row + row)}{note}: {cause}")


class Problem:
    """A request for the `k` nearest rows of `reference` to each row of `queries`, and for what they predict.

    `k` is one number, or an int32 buffer with a number for each query, or None for every row. The option -k
    overrides it. If `queries` is `reference` itself, no row is its own neighbour. Both have the same kinds of
    tag.
    """

    def __init__(self, reference: Dataset, queries: Dataset, k: int | Buffer | None = None) -> None:
        self.reference = reference
        self.queries = queries
        self.k = k

    @property
    def is_self_search(self) -> bool:
        """Whether each reference row is a query, which must not find itself."""
        return self.queries is self.reference

    def release_points(self) -> None:
        """Hand the coordinates over to the solver, which may then convert them in place to save memory."""
        self.reference.points.release()
        self.queries.points.release()
