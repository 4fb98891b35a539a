"""What a solver's queries could get if ties were broken another way."""

from __future__ import annotations

from collections.abc import Iterator

from knn_cli.core.buffer import Buffer
from knn_cli.core.neighbours import Neighbours
from knn_cli.predict.attainable import possible_classes, possible_means
from knn_cli.search.exact.ties import Ranked, Ties
from knn_cli.solve.closest import ClosestSolver
from knn_cli.solve.prediction import PredictionSolver

NO_ANSWER = -1  # the class of a query without neighbours


class ClosestAlternatives:
    def __init__(self, solver: ClosestSolver) -> None:
        self.solver = solver
        self.ties = Ties(solver.case.points, solver.case.queries, solver.searcher.k, solver.settings.search)

    def search(self, start: int, end: int) -> tuple[Neighbours, dict[int, int]]:
        """The solver's neighbours, and for each query with a tie among them or at the cut, its first rank."""
        case, wanted = self.solver.case, self.solver.wanted.part(start, end)
        queries = case.queries.part(start, end)
        found = self.solver.searcher.search(queries, wanted.capped(case.points.count, 1))
        doubtful = Buffer.of(b"i", self.ties.doubtful(found, queries, 1))
        found.keep_nearest(wanted)
        numbers, counts = doubtful.view(), wanted.take(doubtful).view()
        ranks = {
            start + numbers[at]: self.ties.first_tie(queries.row(numbers[at]), ranked, counts[at])
            for at, ranked in self.ties.ranked(queries.take(doubtful), counts)
        }
        return found, {query: rank for query, rank in ranks.items() if rank is not None}


class PredictionAlternatives:
    def __init__(self, solver: PredictionSolver) -> None:
        self.solver = solver
        training, settings = solver.training, solver.settings
        self.outcomes = training.outcomes.view()
        self.ties = Ties(
            training.points, solver.queries, solver.k, settings.search, training.outcomes, solver.hidden_reach
        )

    def search(self, start: int, end: int) -> tuple[Neighbours, set[int]]:
        """The solver's neighbours, and the queries whose answer hangs on a tie."""
        solver, k = self.solver, self.solver.k
        if solver.settings.search.index == "lsh":  # it does not see everything at the cut
            found, doubtful = solver.neighbours(start, end), []
        else:
            queries = solver.queries.part(start, end)
            found = solver.searcher.search(
                queries, Buffer.repeat(min(k + 1, solver.training.points.count), queries.count)
            )
            doubtful = [start + query for query in self.ties.doubtful(found, queries, k)]
            found.keep_nearest(Buffer.repeat(k, queries.count))
        regress = solver.training.names is None
        hanging = (
            set() if regress else {start + query for query in solver.election(found, [k]).tied_queries()}
        )
        doubtful = [query for query in doubtful if query not in hanging]
        for at, ranked in self.ties.ranked(
            solver.queries.take(Buffer.of(b"i", doubtful)), [k] * len(doubtful)
        ):
            query = doubtful[at]
            answers = set(self.means(query, ranked)) if regress else self.classes(query, ranked)
            if len(answers) > 1:
                hanging.add(query)
        return found, hanging

    def classes(self, query: int, ranked: Ranked) -> set[int]:
        choices = self._choices(query, ranked)
        return {
            voted for choice in choices for voted in (possible_classes(*choice) if choice[0] else [NO_ANSWER])
        }

    def means(self, query: int, ranked: Ranked) -> list[float | None]:
        """The extreme means, and None if the query may have no neighbour."""
        choices = self._choices(query, ranked)
        return [mean for choice in choices for mean in (possible_means(*choice) if choice[0] else [None])]

    def _choices(self, query: int, ranked: Ranked) -> Iterator[tuple[list[float], list[int], list[int]]]:
        """For each possible number of neighbours: their weights, the sure outcomes and the tied ones."""
        point = self.solver.queries.row(query)
        for count in self.ties.counts(point, ranked, self.solver.k, self.solver.searcher.limit):
            if count == 0:
                yield [], [], []
                continue
            last = ranked[count - 1][0]
            tied = [self.ties.tied(point, distance, last) for distance, _ in ranked]
            outcomes = [self.outcomes[row] for _, row in ranked]
            weights = self.solver.weighting.weights([float(distance) for distance, _ in ranked[:count]])
            first, size = tied.index(True), sum(tied)
            first, size = (
                (first, size) if first + size > count else (count, 0)
            )  # a tie inside decides nothing
            yield weights, outcomes[:first], outcomes[first : first + size]
