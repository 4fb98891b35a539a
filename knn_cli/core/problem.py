"""The problems that the formats are read into."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.core.buffer import Buffer
    from knn_cli.core.neighbours import Neighbours
    from knn_cli.core.points import Points
    from knn_cli.core.strings import Strings


class Case:
    """One case of the HDU format: each query asks for its own number of points."""

    def __init__(self, points: Points, queries: Points, asked: Buffer) -> None:
        self.points = points
        self.queries = queries
        self.asked = asked
        # Coordinates that are not small integers, as they were written; see formats.scan.rows.
        self.written: Buffer | None = None
        self.written_at: Buffer | None = None


class Labels:
    """Each row's class. Classes are numbered as their `names` ascend."""

    def __init__(self, values: Buffer, names: Strings) -> None:
        self.values = values
        self.names = names

    def take(self, rows: Buffer) -> Labels:
        return Labels(self.values.take(rows), self.names)


class Targets:
    """Each row's number, to be averaged."""

    def __init__(self, values: Buffer) -> None:
        self.values = values

    def take(self, rows: Buffer) -> Targets:
        return Targets(self.values.take(rows))


class Training:
    """If not `ordered`, the order of the rows means nothing.

    Each of `flags` is the axes of one text column, a 1 among 0s, which are never scaled.
    If it `has_missing`, these points or their queries hold NaNs, to be filled in from the training rows.
    """

    def __init__(
        self,
        points: Points,
        outcomes: Labels | Targets,
        ordered: bool = True,
        flags: list[range] | None = None,
        has_missing: bool = False,
    ) -> None:
        self.points = points
        self.outcomes = outcomes
        self.ordered = ordered
        self.flags = flags or []
        self.has_missing = has_missing

    def take(self, rows: Buffer) -> Training:
        return Training(
            self.points.take(rows), self.outcomes.take(rows), self.ordered, self.flags, self.has_missing
        )


class RowNames:
    """A table's identifiers, under their column's name."""

    def __init__(self, title: str, names: Strings) -> None:
        self.title = title
        self.names = names


class Prediction:
    """Training rows, the queries to predict for, and the number of neighbours to use."""

    def __init__(self, training: Training, queries: Points, k: int) -> None:
        self.training = training
        self.queries = queries
        self.k = k


class Lookup:
    """A table's points, and queries that want their nearest. If they are the points, none finds itself.

    `flags` and `has_missing` are as in Training. `numbers` has each point's row, if some were dropped.
    """

    def __init__(self, points: Points, queries: Points, flags: list[range], has_missing: bool) -> None:
        self.points = points
        self.queries = queries
        self.flags = flags
        self.has_missing = has_missing
        self.numbers: Buffer | None = None
        self.names: Strings | None = None  # by row, dropped ones included
        self.query_names: Strings | None = None


Problem = Case | Prediction | Lookup


class Uncertainty:
    """How far computed coordinates, scaled or averaged, may be from another program's.

    The gap between two of them on axis i may be off by absolute[i] + relative[i] * gap.
    If `keeps_equals`, a gap of zero is certain.
    """

    def __init__(self, absolute: list[float], relative: list[float], keeps_equals: bool) -> None:
        self.absolute = absolute
        self.relative = relative
        self.keeps_equals = keeps_equals


class Votes:
    """Query q's votes are the `classes` and `weights` at counts[q] places from starts[q] on."""

    def __init__(self, starts: Buffer, counts: Buffer, classes: Buffer, weights: Buffer) -> None:
        self.starts = starts
        self.counts = counts
        self.classes = classes
        self.weights = weights


class Result:
    """To the queries from number `first` on. The last two fields are there only if asked for."""

    predictions: Buffer  # a class or a mean for each query; -1 or NaN where it has no neighbour
    votes: Votes
    ties: Buffer  # not 0 where another answer is as good

    def __init__(self, first: int, found: Neighbours) -> None:
        self.first = first
        self.found = found
