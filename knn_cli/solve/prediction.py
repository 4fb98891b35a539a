"""Answers the queries of a training problem with labels or means."""

from __future__ import annotations

from knn_cli.core.buffer import Buffer
from knn_cli.core.errors import KnnError
from knn_cli.core.limits import MAGNITUDES
from knn_cli.core.problem import Training
from knn_cli.formats.write.text import LabelLines, number_lines
from knn_cli.predict.votes import Election
from knn_cli.predict.weights import Weighting
from knn_cli.search.searcher import Searcher
from knn_cli.solve.solver import Solver

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.core.neighbours import Neighbours
    from knn_cli.core.points import Points
    from knn_cli.core.pool import Pool
    from knn_cli.core.problem import Prediction
    from knn_cli.solve.settings import Settings


def _checked(points: Points, what: str) -> Points:
    if not points.within_limits():
        raise KnnError(f"{what} is out of range: numbers must be {MAGNITUDES}")
    return points


class PredictionSolver(Solver):
    """`training` and `queries` are as the search sees them: scaled, or one centroid for each class."""

    def __init__(self, problem: Prediction, settings: Settings, pool: Pool) -> None:
        self.settings = settings
        self.training, self.queries = problem.training, problem.queries
        self.hidden_reach = 0.0
        if settings.scale != "none":
            self._scale()
        if settings.centroid:
            self._reduce_to_centroids()
        points = self.training.points
        asked = 1 if settings.centroid else settings.k or problem.k
        self.k = min(asked, points.count)
        if asked > points.count:
            self.note = f"k exceeds n = {points.count}, so all training rows are used"
        self.weighting = Weighting(settings.weights, settings.offset, settings.sigma, settings.search.squared)
        self.searcher = Searcher(points, self.queries, self.k, settings.search, pool)
        self.label_lines = LabelLines(self.training.names or [], settings.none)

    def _scale(self) -> None:
        from knn_cli.predict.scaling import Scaler

        points = self.training.points
        scaler = Scaler(points, self.settings.scale)
        scaled = _checked(scaler.apply(points), "a scaled coordinate")
        self.queries = (
            scaled if self.queries is points else _checked(scaler.apply(self.queries), "a scaled query")
        )
        self.training = Training(scaled, self.training.outcomes, self.training.names)
        self.hidden_reach = scaler.hidden_reach()

    def _reduce_to_centroids(self) -> None:
        from knn_cli.predict.centroids import class_means

        names = self.training.names or []
        means = _checked(
            class_means(self.training.points, self.training.outcomes, len(names)), "a class mean"
        )
        self.training = Training(means, Buffer.counting(len(names)), names)

    def neighbours(self, start: int, end: int) -> Neighbours:
        return self.searcher.search(self.queries.part(start, end), Buffer.repeat(self.k, end - start))

    def election(self, found: Neighbours, ks: list[int]) -> Election:
        return Election(
            found, self.training.outcomes, len(self.training.names or []), self.weighting, Buffer.of(b"i", ks)
        )

    def outcomes(self, found: Neighbours, ks: list[int]) -> Buffer:
        """A class or a mean for each query and each of the ascending `ks`."""
        if self.training.names is not None:
            return self.election(found, ks).winners
        from knn_cli.predict.means import weighted_means

        return weighted_means(found, self.training.outcomes, self.weighting, Buffer.of(b"i", ks))

    def text(self, start: int, end: int) -> bytes:
        outcomes = self.outcomes(self.neighbours(start, end), [self.k])
        if self.training.names is None:
            return number_lines(outcomes, self.settings.none)
        return self.label_lines.write(outcomes)
