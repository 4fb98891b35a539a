"""Spots a column whose range is so large that the others hardly count, so that scaling can be suggested."""

from knn_cli.core.dataset import Dataset
from knn_cli.core.points import spread_rows
from knn_cli.predict.scaling import column_ranges

SWAMPING_RATIO = 10
SAMPLE_VALUES = 1 << 19  # a sample this large shows the ranges well enough for a hint


def swamping_axis(rows: Dataset) -> int | None:
    """Return the axis whose range is over SWAMPING_RATIO times the median of the others', or None."""
    count = SAMPLE_VALUES // rows.points.dims + 2
    if rows.blocks:  # only the first block is at hand
        sample = Dataset(rows.blocks.points.sample(count))
    else:
        sample = rows.take(spread_rows(rows.points.count, count))
    if rows.has_missing:
        from knn_cli.predict.imputation import imputed

        sample, _ = imputed(sample, sample)
    ranges: list[float] = column_ranges(sample.points)[1].view().tolist()
    widest, one_hot = ranges.index(max(ranges)), {axis for axes in rows.one_hot_ranges for axis in axes}
    others = [
        extent for axis, extent in enumerate(ranges) if extent > 0 and axis != widest and axis not in one_hot
    ]
    # A text column counts once, or its categories would outvote the measurements.
    others = sorted(others + [1.0] * len(rows.one_hot_ranges))
    if not others:
        return None
    median = (others[len(others) // 2] + others[(len(others) - 1) // 2]) / 2
    return widest if ranges[widest] > SWAMPING_RATIO * median else None
