"""How closely an output must follow the answer."""

from typing import NamedTuple

from knn_cli.core.limits import MEAN_TOLERANCE


class CheckRules(NamedTuple):
    own_ties: bool = False  # only knn's way of breaking ties passes
    plain_integers: bool = False  # integer points must be spelled as a diff expects them
    absolute_tolerance: float = MEAN_TOLERANCE
    relative_tolerance: float = MEAN_TOLERANCE

    def allowance(self, mean: float) -> float:
        return max(self.absolute_tolerance, self.relative_tolerance * abs(mean))
