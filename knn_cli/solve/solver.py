"""What the solvers of both formats offer."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.core.problem import Result
    from knn_cli.search.searcher import Searcher


class Solver:
    """Making one builds its index. Its methods take a range of queries, and are safe across threads."""

    searcher: Searcher
    note = ""  # for the user, if more neighbours were asked for than there are points

    def batches(self) -> list[range]:
        return self.searcher.batches()

    def answers(self, numbers: range) -> Result:
        raise NotImplementedError

    def with_votes(self, numbers: range) -> Result:
        """If there are any."""
        return self.answers(numbers)

    def expect_ties(self) -> None:
        """Must precede the methods that look at ties, and the threads that call them."""
        from knn_cli.search.ties import TieFinder

        self.tie_finder = TieFinder(self.searcher, lenient=True)

    def explained(self, numbers: range, with_votes: bool = True) -> Result:
        """With the queries that have another answer as good."""
        raise NotImplementedError
