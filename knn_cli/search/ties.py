"""Searches with an eye to ties: what else could a query's neighbours be?"""

from __future__ import annotations

from knn_cli.core.buffer import listed
from knn_cli.core.boundary_ties import BoundaryTies
from knn_cli.search.exact.tie_marking import TieMarker
from knn_cli.search.exact.error_models import DecimalErrorModel, LargeIntegerErrorModel, ErrorModel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from knn_cli.core.buffer import Buffer
    from knn_cli.search.exact.arithmetic import Arithmetic
    from knn_cli.search.searcher import Searcher

RADIUS_ROUNDING = 2.0**-50  # from reading it, and from squaring it or taking a distance's root


def error_model_for(arithmetic: Arithmetic, lenient: bool) -> ErrorModel:
    """A `lenient` one allows for what another program may compute. The other sees only knn's own ties."""
    points, queries, metric = arithmetic.points, arithmetic.queries, arithmetic.metric
    integers = arithmetic.is_exact() and not arithmetic.places
    error_model: ErrorModel
    if arithmetic.outgrows_float64:
        error_model = LargeIntegerErrorModel(points, queries, metric)
    elif integers or (arithmetic.is_exact() and not lenient):
        error_model = ErrorModel(points, queries, metric)
    else:
        error_model = DecimalErrorModel(points, queries, metric, arithmetic.uncertainty, lenient)
    radius, low, high = arithmetic.settings.radius, arithmetic.limit, arithmetic.limit
    if (
        lenient
        and radius is not None
        and not (integers and radius == int(radius) and low == int(radius) ** metric.power)
    ):
        low, high = (metric.largest_within(radius * (1 + side * RADIUS_ROUNDING)) for side in (-1, 1))
    error_model.set_radius(low, arithmetic.limit, high, not lenient)
    return error_model


class TieFinder:
    """Safe across threads. An inexact index does not see all that lies at a cut, so it gives no bands."""

    def __init__(self, searcher: Searcher, lenient: bool) -> None:
        self.searcher = searcher
        self.error_model = error_model_for(searcher.arithmetic, lenient)
        self.bands = searcher.bands()

    def cuts(self, numbers: Buffer | range, leaves_out: bool = False) -> Iterator[BoundaryTies]:
        """Yields the one `BoundaryTies` of those queries again and again, until each has been ready once."""
        searcher, numbers = self.searcher, listed(numbers)
        has_radius = searcher.work.settings.radius is not None
        cuts = BoundaryTies(searcher.search(numbers, 1, self.error_model.beyond_radius(numbers) if has_radius else None))
        marker = TieMarker(cuts, self.error_model, numbers, searcher.asked_by(numbers), leaves_out)
        doubtful, reaches = marker.mark_lists(searcher.work.settings.index_kind.exact)
        yield cuts
        if doubtful.size:
            for places, candidates in self.bands.within(
                searcher.work.queries.take(numbers.take(doubtful)), reaches
            ):
                marker.mark_bands(doubtful.take(places), candidates, self.bands.groups())
                yield cuts
