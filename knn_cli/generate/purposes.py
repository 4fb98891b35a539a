"""What the suites of both formats share: the traps that suit an assignment, and their purposes."""

from knn_cli.core.errors import KnnError
from knn_cli.generate.assignment import Assignment
from knn_cli.generate.placement import reaches

SMALLEST = "the smallest input"
FEWEST_FOR_SHAPE = 10  # points


class NoLargestTest(KnnError):
    """The options allow no legal test of the largest sizes."""

    def __init__(self) -> None:
        super().__init__(
            "found no test of the largest sizes whose answers are free of ties and safe from rounding; "
            "use fewer points or more dimensions"
        )


def trap_purposes(assignment: Assignment) -> dict[str, str]:
    """Return the purpose of each trap, by its arrangement's name, that still works under the assignment."""
    settings = assignment.settings
    metric = settings.build_metric()
    if not metric.is_p_norm or settings.scale != "none" or settings.centroid:
        return {}
    purposes = {}
    if not reaches(settings) and settings.radius is None:
        purposes["opposite"] = "the largest distances, against too small an infinity"
    if assignment.largest.n > (settings.k or 1):
        mistakes = "single precision and eager pruning" if metric.power == 2 else "eager pruning"
        purposes["cramped"] = "a tiny grid, against pruning that is off by one"
        purposes["star"] = f"all but tied distances, against {mistakes}"
    return purposes


def shows_shape(shape: str, count: int, dims: int, assignment: Assignment) -> bool:
    """Return whether so many points, in so many dimensions, have the shape and can be ranked in it."""
    if shape == "line" and assignment.settings.metric == "cosine":
        return False  # its points have only two directions
    return count >= FEWEST_FOR_SHAPE and (dims > 1 or shape not in ("line", "sphere"))
