"""How closely an output must follow knn's own answer."""

from typing import NamedTuple

from knn_cli.core.limits import MEAN_TOLERANCE


class CheckRules(NamedTuple):
    """What a check demands. By default, ties may be broken in any way, and numbers spelled in any way."""

    own_ties: bool = False  # whether only knn's own way of breaking ties passes
    plain_integers: bool = False  # whether integer points must be spelled as a diff expects: 4, not 4.0 or +4
    # A printed mean passes if it is within either of these.
    absolute_tolerance: float = MEAN_TOLERANCE
    relative_tolerance: float = MEAN_TOLERANCE

    def tolerance_at(self, mean: float) -> float:
        """Return how far another mean may be from this one, and still count as equal."""
        return max(self.absolute_tolerance, self.relative_tolerance * abs(mean))
