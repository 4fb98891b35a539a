"""Settles the largest sizes of an assignment, from those that the user names and the defaults."""

from collections.abc import Mapping

from knn_cli.core.errors import UsageError
from knn_cli.core.limits import HDU_DIMENSIONS, HDU_NEIGHBOURS, HDU_POINTS, HDU_QUERIES, MAX_DIMENSIONS
from knn_cli.generate.assignment import Assignment, Sizes, label_kind
from knn_cli.generate.legal_training import fewest_rows
from knn_cli.solve.settings import Settings

HDU_SIZES = Sizes(HDU_POINTS, HDU_DIMENSIONS, HDU_NEIGHBOURS, HDU_QUERIES)
TRAINING_SIZES = Sizes(150_000, 95, 131, 10_000)
MAX_TRAINING_SIZES = Sizes(5_000_000, MAX_DIMENSIONS, 1000, 1_000_000)  # as a suite is made in memory
WHOLE_DEGREE_POINTS = 2000  # many more crowd the Earth's 65000 places with whole degrees


def new_assignment(
    command: str, settings: Settings, labels: str | None, sizes: Mapping[str, int]
) -> Assignment:
    """Return the assignment for a command, or raise UsageError if there could be no tests for it.

    `sizes` holds any of the fields of Sizes. The settings' `regress` turns `classify` into `regress`.
    """
    metric = settings.build_metric()
    if command == "closest":
        settings.refuse_without_outcomes("needs labels or targets, so it does not go with closest")
        defaults = HDU_SIZES._replace(n=WHOLE_DEGREE_POINTS) if metric.is_lat_lon else HDU_SIZES
        ceilings, owner = HDU_SIZES, "the HDU 4347 statement"
    else:
        command = "regress" if settings.regress else command
        defaults = TRAINING_SIZES._replace(k=1 if settings.centroid else settings.k or TRAINING_SIZES.k)
        ceilings, owner = MAX_TRAINING_SIZES, "a generated test"
    largest = (defaults._replace(d=2) if metric.is_lat_lon else defaults)._replace(**sizes)
    for name, size, ceiling in zip(Sizes._fields, largest, ceilings, strict=True):
        if not 1 <= size <= ceiling:
            raise UsageError(f"-{name} is {size}, but {owner} allows 1 to {ceiling}")
    if metric.is_lat_lon and largest.d != 2:
        raise UsageError(f"-d must be 2 for --metric {settings.metric}: a latitude and a longitude")
    if not metric.is_p_norm and largest.d < 2:
        raise UsageError(f"-d must be at least 2 for --metric {settings.metric}, or nearly all distances tie")
    if largest.n < (fewest := fewest_rows(settings)):
        raise UsageError(f"-n must be at least {fewest} for {'-k' if fewest == settings.k else '--scale'}")
    labels = label_kind(command, labels)
    return Assignment(command, settings, labels, largest._replace(k=min(largest.k, largest.n)))
