"""A training problem's coordinates as the search sees them: scaled, or one centre for each class."""

from __future__ import annotations

from sys import float_info

from knn_cli.core.buffer import Buffer
from knn_cli.core.errors import KnnError, quoted
from knn_cli.core.limits import MAGNITUDES
from knn_cli.core.metrics import SUM_OF_SIZES
from knn_cli.core.problem import Labels, Training, Uncertainty

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.core.metrics import Metric
    from knn_cli.core.points import Points
    from knn_cli.core.pool import Pool

SWAMPING_RATIO = 10
SWAMPING_VALUES = 1 << 19  # a sample this large shows the ranges well enough for a hint


def _checked(points: Points, what: str) -> Points:
    if not points.within_limits():
        raise KnnError(f"{what} is out of range: numbers must be {MAGNITUDES}")
    return points


def as_measured(
    points: Points, queries: Points, flags: list[range], has_missing: bool, method: str
) -> tuple[Points, Points, Uncertainty | None]:
    """With the gaps filled, and scaled by that method."""
    if has_missing:
        from knn_cli.predict.imputation import imputed

        points, queries = imputed(points, queries, flags)
    if method == "none":
        return points, queries, None
    return scaled(points, queries, method, [axis for axes in flags for axis in axes])


def centres_on_sphere(
    points: Points, queries: Points, labels: Labels, metric: Metric, pool: Pool
) -> tuple[Points, Points, Labels, Uncertainty]:
    """Each class's mean direction, and the queries, as unit vectors."""
    from knn_cli.core.sphere import Cosine
    from knn_cli.predict.centroids import class_means
    from knn_cli.search.placing import refuse_misfit, unit_vectors

    refuse_misfit(metric, points, "point")
    refuse_misfit(metric, queries, "query")
    points, queries, uncertainty = unit_vectors(metric, points, queries, pool, False)
    means, count = class_means(points, labels.values, len(labels.names)), len(labels.names)
    if first_invalid_row := Cosine().first_invalid_row(means):
        raise KnnError(
            f"the directions of class {quoted(labels.names[first_invalid_row[0]])} cancel, so it has no centre"
        )
    return (
        Cosine().unit_vectors(means, pool),
        queries,
        Labels(Buffer.arange(count), labels.names),
        uncertainty,
    )


def scaled(
    points: Points, queries: Points, method: str, flags: list[int]
) -> tuple[Points, Points, Uncertainty]:
    from knn_cli.predict.scaling import Scaler

    scaler = Scaler()
    scaler.fit(points, method, flags)
    new_points = _checked(scaler.apply(points), "a scaled coordinate")
    new_queries = new_points if queries is points else _checked(scaler.apply(queries), "a scaled query")
    return new_points, new_queries, scaler.uncertainty(points, queries)


def class_centres(
    points: Points, labels: Labels, metric: Metric, before: Uncertainty | None
) -> tuple[Points, Labels, Uncertainty]:
    """The means; or the medians, where they make the sum of the distances least."""
    from knn_cli.predict.centroids import class_means, class_medians

    by_median, count = metric.fold == SUM_OF_SIZES, len(labels.names)
    centres = (class_medians if by_median else class_means)(points, labels.values, count)
    before = before or Uncertainty([0.0] * points.dims, [0.0] * points.dims, True)
    # A plain sum's error grows with its terms.
    rounding = float_info.epsilon * (1 if by_median else 1 + points.count / 2)
    lows, highs = (end.view() for end in points.bounds())
    absolute = [
        earlier + rounding * max(-low, high)
        for earlier, low, high in zip(before.absolute, lows, highs, strict=True)
    ]
    return (
        _checked(centres, "a class centre"),
        Labels(Buffer.arange(count), labels.names),
        Uncertainty(absolute, before.relative, False),
    )


def without_gaps(training: Training, test: Training | None = None) -> tuple[Training, Training | None]:
    """For a look at all rows. Scoring fills the gaps afresh, from each fold's own training rows."""
    if not training.has_missing:
        return training, test
    from knn_cli.predict.imputation import imputed

    points, others = imputed(training.points, (test or training).points, training.flags)
    return Training(points, training.outcomes, flags=training.flags), test and Training(others, test.outcomes)


def swamping_axis(points: Points, text_axes: list[range], has_missing: bool) -> int | None:
    """One whose range so exceeds the median of the others' that it all but decides the distances."""
    from knn_cli.predict.scaling import column_ranges

    sample = points.sample(SWAMPING_VALUES // points.dims + 2)
    spans = column_ranges(as_measured(sample, sample, text_axes, has_missing, "none")[0])[1].view().tolist()
    widest, flags = spans.index(max(spans)), {axis for axes in text_axes for axis in axes}
    # A text column counts once, or its categories would outvote the measurements.
    others = [span for axis, span in enumerate(spans) if span > 0 and axis != widest and axis not in flags]
    others = sorted(others + [1.0] * len(text_axes))
    if others and 2 * spans[widest] > SWAMPING_RATIO * (
        others[len(others) // 2] + others[(len(others) - 1) // 2]
    ):
        return int(widest)
    return None
