"""The metric of maximum inner product search, whose distance is the negated product."""

from __future__ import annotations

from cython import cclass, double
from cython.cimports.knn_cli.core.metrics.metric import DOT, Metric


@cclass
class InnerProduct(Metric):
    """Ranks the largest inner product first. A point need not be its own nearest, and no tree can prune."""

    is_signed = embeds_by_dividing = True

    def __init__(self, per_unit: double = 1) -> None:
        Metric.__init__(self, DOT, per_unit=per_unit)

    def in_units(self, per_unit: double) -> InnerProduct:
        """Return this metric for coordinates that have been multiplied by `per_unit`, as both factors are."""
        return InnerProduct(per_unit * per_unit)
