"""Points as a metric takes them: checked, and for angles put on the sphere."""

from __future__ import annotations

from math import sqrt

from knn_cli.core.errors import KnnError
from knn_cli.core.problem import Uncertainty
from knn_cli.search.exact.arithmetic import chord_tolerance

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from knn_cli.core.metrics import Metric
    from knn_cli.core.points import Points
    from knn_cli.core.pool import Pool


def refuse_misfit(metric: Metric, points: Points, noun: str) -> None:
    if first_invalid_row := metric.first_invalid_row(points):
        raise KnnError(f"{noun} {first_invalid_row[0] + 1}: {first_invalid_row[1]}")


def unit_vectors(
    metric: Any, points: Points, queries: Points, pool: Pool, overwrites: bool
) -> tuple[Points, Points, Uncertainty]:
    """For a metric on the sphere."""
    placed = metric.unit_vectors(points, pool, overwrites)
    each_axis = chord_tolerance(placed.dims) / sqrt(placed.dims)
    uncertainty = Uncertainty([each_axis] * placed.dims, [0.0] * placed.dims, False)
    return (
        placed,
        placed if queries is points else metric.unit_vectors(queries, pool, overwrites),
        uncertainty,
    )
