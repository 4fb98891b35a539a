"""What solving gives for a batch of queries. Writers, the checker, evaluation and plots all read this."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.core.buffer import Buffer
    from knn_cli.core.neighbours import Neighbours


class Votes:
    """How much weight each class got from each query's neighbours. Classes without a voter are left out.

    Query q's votes are the counts[q] entries of `classes` and `weights` that begin at starts[q].
    """

    def __init__(self, starts: Buffer, counts: Buffer, classes: Buffer, weights: Buffer) -> None:
        self.starts = starts
        self.counts = counts
        self.classes = classes
        self.weights = weights


class Result:
    """The answers to consecutive queries, from number `first_query` on. Entry 0 of each field is its own."""

    def __init__(
        self,
        first_query: int,
        neighbours: Neighbours,
        predictions: Buffer | None = None,
        votes: Votes | None = None,
        ties: Buffer | None = None,
    ) -> None:
        self.first_query = first_query
        self.neighbours = neighbours
        # An int32 class or a float64 mean, with -1 or NaN for no neighbour. None without labels or targets.
        self.predictions = predictions
        self.votes = votes  # None unless they were asked for
        # Not 0 where another answer is as good; for a list of points, the first rank from 1 that ties with
        # the next. None unless they were asked for.
        self.ties = ties
