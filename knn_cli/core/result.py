"""What solving gives for a batch of queries. Writers, the checker, evaluation and plots all read this."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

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
    """The answers to consecutive queries. Entry 0 of each field belongs to the query `first_query`."""

    def __init__(
        self,
        first_query: int,
        neighbours: Neighbours,
        predictions: Buffer | None = None,
        votes: Votes | None = None,
        ties: Buffer | None = None,
        *,
        ranks: Buffer | None = None,
        cut_ties: int = 0,
    ) -> None:
        self.first_query = first_query
        self.neighbours = neighbours
        # For each query an int32 class or a float64 mean, which is -1 or NaN if it has no neighbour.
        # None if the rows have neither labels nor targets.
        self.predictions = predictions
        self.votes = votes  # None unless they were asked for
        # For each query an int32 that is 0 unless another answer is as good. For a list of points it is the
        # first rank, counted from 1, that ties with the next. None unless ties were asked for.
        self.ties = ties
        # For each slot an int32 from 1, equal for neighbours that tie. None if each has a rank of its own.
        self.ranks = ranks
        self.cut_ties = cut_ties  # how many queries' last neighbours tie with a row that is not listed

    def withhold(self, queries: Sequence[int]) -> None:
        """Take their answers from any of those ascending queries, as if they had no neighbour."""
        from bisect import bisect_left

        first = self.first_query
        here = queries[bisect_left(queries, first) : bisect_left(queries, first + self.neighbours.size)]

        def overwrite(values: Buffer, value: float) -> None:
            view = values.view()
            for query in here:
                view[query - first] = value

        overwrite(self.neighbours.counts, 0)
        if self.predictions:
            overwrite(self.predictions, -1 if self.predictions.code == b"i" else float("nan"))
        if self.votes:
            overwrite(self.votes.counts, 0)
        if self.ties:
            overwrite(self.ties, 0)
