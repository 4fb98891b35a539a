"""The rounding error of coordinates that knn computed itself, by scaling, averaging or embedding."""

from __future__ import annotations


class Uncertainty:
    """How far computed coordinates may be from those that another program would compute.

    The difference between two points on axis i may be off by absolute[i] + relative[i] * |difference|.
    If `keeps_equals`, a difference of zero has no error: equal inputs gave equal coordinates.
    """

    def __init__(self, absolute: list[float], relative: list[float], *, keeps_equals: bool) -> None:
        self.absolute = absolute
        self.relative = relative
        self.keeps_equals = keeps_equals

    @staticmethod
    def none(dims: int) -> Uncertainty:
        """Return an uncertainty of zero, which is that of coordinates that are as they were read."""
        return Uncertainty([0.0] * dims, [0.0] * dims, keeps_equals=True)

    @staticmethod
    def of_length(tolerance: float, dims: int) -> Uncertainty:
        """Return an equal error on each axis, such that together they have the Euclidean length given."""
        from math import sqrt

        return Uncertainty([tolerance / sqrt(dims)] * dims, [0.0] * dims, keeps_equals=False)
