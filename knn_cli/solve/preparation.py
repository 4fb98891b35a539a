"""A training problem's coordinates as the search sees them: scaled, or one centre for each class."""

from __future__ import annotations

from sys import float_info

from knn_cli.core.buffer import Buffer
from knn_cli.core.errors import KnnError
from knn_cli.core.limits import MAGNITUDES
from knn_cli.core.metrics import SUM_OF_SIZES
from knn_cli.core.points import spread_rows
from knn_cli.core.problem import Labels, Training, Uncertainty

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.core.metrics import Metric
    from knn_cli.core.points import Points

SWAMPING_RATIO = 10
SWAMPING_VALUES = 1 << 19  # a sample this large shows the ranges well enough for a hint


def _checked(points: Points, what: str) -> Points:
    if not points.within_limits():
        raise KnnError(f"{what} is out of range: numbers must be {MAGNITUDES}")
    return points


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
        Labels(Buffer.counting(count), labels.names),
        Uncertainty(absolute, before.relative, False),
    )


def without_gaps(training: Training, test: Training | None = None) -> tuple[Training, Training | None]:
    """For a look at all rows. Scoring fills the gaps afresh, from each fold's own training rows."""
    if not training.has_gaps:
        return training, test
    from knn_cli.predict.gaps import filled_in

    points, others = filled_in(training.points, (test or training).points, training.flags)
    return Training(points, training.outcomes, flags=training.flags), test and Training(others, test.outcomes)


def swamping_axis(training: Training) -> int | None:
    """One whose range so exceeds the median of the others' that it all but decides the distances."""
    from knn_cli.predict.scaling import column_ranges

    sample = training.take(spread_rows(training.points.count, SWAMPING_VALUES // training.points.dims + 2))
    spans = column_ranges(without_gaps(sample)[0].points)[1].view().tolist()
    widest, flags = spans.index(max(spans)), set(training.flag_axes())
    # A text column counts once, or its categories would outvote the measurements.
    others = [span for axis, span in enumerate(spans) if span > 0 and axis != widest and axis not in flags]
    others = sorted(others + [1.0] * len(training.flags))
    if others and 2 * spans[widest] > SWAMPING_RATIO * (
        others[len(others) // 2] + others[(len(others) - 1) // 2]
    ):
        return int(widest)
    return None
