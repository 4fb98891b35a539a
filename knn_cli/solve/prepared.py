"""A problem's coordinates, taken through the steps that come before the search.

The steps are: impute missing values, scale, embed for the metric, reduce each class to its centre,
convert to integer units, and append the tags. Most problems need none of them, and then nothing is copied.
"""

from __future__ import annotations

from knn_cli.core.buffer import Buffer
from knn_cli.core.dataset import Labels
from knn_cli.search.exact.arithmetic import choose_arithmetic
from knn_cli.search.searcher import build_searcher

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from knn_cli.core.dataset import Dataset, Problem, Targets
    from knn_cli.core.points import Points
    from knn_cli.core.pool import Pool
    from knn_cli.search.exact.arithmetic import Arithmetic
    from knn_cli.search.exact.error_models import ErrorModel
    from knn_cli.search.searcher import Searcher
    from knn_cli.solve.settings import Settings


class PointsAndQueries:
    """The reference points and the queries at one step. In a self-search they are the same object."""

    def __init__(self, points: Points, queries: Points) -> None:
        self.points = points
        self.queries = queries

    def map(self, convert: Callable[[Points], Points]) -> PointsAndQueries:
        """Return both, converted. Points that are their own queries are converted only once."""
        points = convert(self.points)
        return PointsAndQueries(points, points if self.queries is self.points else convert(self.queries))

    def tagged(self, reference: Dataset, queries: Dataset) -> PointsAndQueries:
        """Return both with the tags, if any, of the datasets that they were converted from."""
        points = reference.tagged(self.points)
        return PointsAndQueries(points, points if queries is reference else queries.tagged(self.queries))


class Prepared:
    """A problem that is ready to be searched.

    If the problem released its points, each step may have written over the one before, and only `ranked`
    may be read. Otherwise the problem is untouched, and all three stay valid.
    """

    is_searched = False  # whether preparing it did the search too

    def __init__(
        self,
        scaled: PointsAndQueries,
        embedded: PointsAndQueries,
        ranked: PointsAndQueries,
        outcomes: Labels | Targets | None,
        arithmetic: Arithmetic,
    ) -> None:
        self.scaled = scaled  # imputed and scaled, on the input's own axes
        # The other two have any tags.
        self.embedded = embedded  # as the metric measures them; with --centroid, the points are the centres
        self.ranked = ranked  # in the arithmetic's units, as the index sees them
        self.outcomes = outcomes  # of the ranked points
        self.arithmetic = arithmetic
        self.row_count = ranked.points.count
        self.has_subjects = ranked.points.tags is not None and ranked.points.tags.subject_axis >= 0

    def error_model(self, *, lenient: bool) -> ErrorModel:
        """Return the rule for the ties in knn's own arithmetic or, if lenient, in any float64 program's."""
        from knn_cli.search.ties import error_model_for

        return error_model_for(self.arithmetic, self.embedded.points, self.embedded.queries, lenient=lenient)

    def searcher(self, k: int | Buffer, settings: Settings, pool: Pool) -> Searcher:
        """Index the points, and return the searcher for that k."""
        return build_searcher(self.ranked.points, self.ranked.queries, k, self.arithmetic, settings, pool)


def prepare(problem: Problem, settings: Settings, pool: Pool) -> Prepared:
    """Take the problem through each step that it needs. Raise KnnError at a row that the metric refuses."""
    reference, queries, metric = problem.reference, problem.queries, settings.build_metric()
    if reference.has_missing or queries.has_missing:
        from knn_cli.predict.imputation import imputed

        reference, queries = imputed(reference, queries)
    scaled, outcomes = PointsAndQueries(reference.points, queries.points), reference.outcomes
    uncertainty = None
    if settings.scale != "none":
        from knn_cli.predict.scaling import fit_scaler

        scaler = fit_scaler(scaled.points, settings.scale, reference.one_hot_ranges)
        uncertainty = scaler.uncertainty(scaled.points, scaled.queries)
        scaled = scaled.map(scaler.apply)
    note = "" if settings.scale == "none" else ", once scaled"
    reference.validate(metric, scaled.points, note)
    if not problem.is_self_search:
        queries.validate(metric, scaled.queries, note)

    embedded = scaled.map(lambda points: metric.embed(points, pool))
    dims = embedded.points.dims
    if tolerance := metric.tie_tolerance(dims):
        from knn_cli.core.uncertainty import Uncertainty

        uncertainty = Uncertainty.of_length(tolerance, dims)
    if settings.centroid and isinstance(outcomes, Labels):
        from knn_cli.predict.centroids import class_centres

        centres, outcomes, uncertainty = class_centres(embedded.points, outcomes, metric, uncertainty, pool)
        embedded = PointsAndQueries(centres, embedded.queries)

    arithmetic = choose_arithmetic(
        embedded.points, embedded.queries, metric, uncertainty, settings.radius, pool, reference.categories
    )
    in_units = embedded.map(lambda points: arithmetic.to_units(points, pool))
    if problem.is_self_search and metric.is_signed:
        # A row need not be its own nearest, so it is kept from itself as a subject of its own.
        reference = queries = reference.replace(
            subjects=reference.subjects or Buffer.arange(reference.points.count)
        )
    ranked = in_units.tagged(reference, queries)
    is_unchanged = in_units.points is embedded.points and in_units.queries is embedded.queries
    embedded = ranked if is_unchanged else embedded.tagged(reference, queries)
    return Prepared(scaled, embedded, ranked, outcomes, arithmetic)
