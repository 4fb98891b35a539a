"""Each class's centre, for the nearest-centroid rule."""

from __future__ import annotations

from cython import Py_ssize_t as Size, cast, nogil, pointer, sizeof
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.knn_cli.core.sorting import select_middle_keys
from cython.cimports.knn_cli.predict.tie_sets import Sum, add_each, mean_of
from cython.cimports.libc.float import DBL_EPSILON

from knn_cli.core.dataset import Labels
from knn_cli.core.errors import KnnError, quoted
from knn_cli.core.metrics.metric import MEDIAN, Metric
from knn_cli.core.pool import Pool
from knn_cli.core.uncertainty import Uncertainty


def class_centres(
    points: Points, labels: Labels, metric: Metric, uncertainty: Uncertainty | None, pool: Pool
) -> tuple[Points, Labels, Uncertainty]:
    """Return each class's centre, the centres' labels, and their uncertainty, given that of the points.

    Row c is the centre of class c, which must have a point. The points must be embedded already, and so are
    the centres. Raise KnnError if a centre is one that the metric cannot measure.
    """
    by_median, count = metric.centre() == MEDIAN, len(labels.names)
    find_centres = _class_medians if by_median else _class_means
    centres = find_centres(points, labels.values, count)
    own_labels = Labels(Buffer.arange(count), labels.names, labels.title)
    uncertainty = uncertainty or Uncertainty.none(points.dims)
    if not metric.is_p_norm:  # its tie tolerance is the uncertainty already
        embedded_metric = metric.for_embedded_points()
        if invalid := embedded_metric.first_invalid_row(centres):
            name = quoted(labels.names[invalid[0]])
            raise KnnError(f"the points of class {name} cancel, so it has no centre under this metric")
        return embedded_metric.embed(centres, pool), own_labels, uncertainty
    centres.require_within_limits("a class centre")
    # Another program may use a plain sum, whose error grows with the number of its terms.
    rounding = DBL_EPSILON * (1 if by_median else 1 + points.count / 2.0)
    lows, highs = points.bounds()
    absolute = [
        earlier + rounding * max(-low, high)
        for earlier, low, high in zip(uncertainty.absolute, lows.view(), highs.view(), strict=True)
    ]
    return centres, own_labels, Uncertainty(absolute, uncertainty.relative, keeps_equals=False)


def _class_starts(classes: Buffer, class_count: Size) -> Buffer:
    """Return where each class would start if the rows were sorted by class, and then the number of rows."""
    starts: Buffer = Buffer.zeros(b"i", class_count + 1)
    for row in range(classes.size):
        starts.ints[classes.ints[row] + 1] += 1
    for class_index in range(class_count):
        starts.ints[class_index + 1] += starts.ints[class_index]
    return starts


def _class_means(points: Points, classes: Buffer, class_count: Size) -> Points:
    """Return the mean of each class's points, by compensated sums."""
    dims = points.dims
    starts: Buffer = _class_starts(classes, class_count)
    means: Buffer = Buffer(b"d", class_count * dims)
    sum_bytes: Buffer = Buffer.zeros(b"B", means.size * sizeof(Sum))
    sums = cast(pointer[Sum], sum_bytes.chars)
    for row in range(points.count):
        add_each(sums + classes.ints[row] * dims, points.values.doubles + row * dims, dims)
    for at in range(means.size):
        means.doubles[at] = mean_of(sums + at, starts.ints[at // dims + 1] - starts.ints[at // dims])
    return Points(means, dims)


def _class_medians(points: Points, classes: Buffer, class_count: Size) -> Points:
    """Return each class's median on each axis. For an even count it is halfway between the middle two."""
    dims = points.dims
    starts: Buffer = _class_starts(classes, class_count)
    medians: Buffer = Buffer(b"d", class_count * dims)
    keys: Buffer = Buffer(b"d", points.count)
    rows: Buffer = Buffer(b"i", points.count)
    next_positions: Buffer = starts.part(0, class_count)
    with nogil:
        for row in range(points.count):
            rows.ints[next_positions.ints[classes.ints[row]]] = row
            next_positions.ints[classes.ints[row]] += 1
        for class_index in range(class_count):
            members, count = (
                rows.ints + starts.ints[class_index],
                starts.ints[class_index + 1] - starts.ints[class_index],
            )
            for axis in range(dims):
                for at in range(count):
                    keys.doubles[at] = points.values.doubles[members[at] * dims + axis]
                lower = select_middle_keys(keys.doubles, members, count)
                medians.doubles[class_index * dims + axis] = (lower + keys.doubles[count // 2]) / 2
    return Points(medians, dims)
