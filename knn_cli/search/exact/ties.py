"""Searches with an eye to ties: what else could a query's neighbours be?"""

from __future__ import annotations

from knn_cli.core.buffer import listed
from knn_cli.core.cuts import Cuts
from knn_cli.search.exact.marking import CutMarker
from knn_cli.search.exact.rounding import DecimalRounding, LargeIntegerRounding, Rounding

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from knn_cli.core.buffer import Buffer
    from knn_cli.search.exact.arithmetic import Arithmetic
    from knn_cli.search.searcher import Searcher

RADIUS_ROUNDING = 2.0**-50  # from reading it, and from squaring it or taking a distance's root


def rounding_of(arithmetic: Arithmetic, lenient: bool) -> Rounding:
    """A `lenient` one allows for what another program may compute. The other sees only knn's own ties."""
    points, queries, metric = arithmetic.points, arithmetic.queries, arithmetic.metric
    integers = arithmetic.is_exact() and not arithmetic.places
    rounding: Rounding
    if arithmetic.outgrows_float64:
        rounding = LargeIntegerRounding(points, queries, metric)
    elif integers or (arithmetic.is_exact() and not lenient):
        rounding = Rounding(points, queries, metric)
    else:
        rounding = DecimalRounding(points, queries, metric, arithmetic.uncertainty, lenient)
    radius, low, high = arithmetic.settings.radius, arithmetic.limit, arithmetic.limit
    if (
        lenient
        and radius is not None
        and not (integers and radius == int(radius) and low == int(radius) ** metric.power)
    ):
        low, high = (metric.largest_within(radius * (1 + side * RADIUS_ROUNDING)) for side in (-1, 1))
    rounding.set_radius(low, arithmetic.limit, high, not lenient)
    return rounding


class TieFinder:
    """Safe across threads. An inexact index does not see all that lies at a cut, so it gives no bands."""

    def __init__(self, searcher: Searcher, lenient: bool) -> None:
        self.searcher = searcher
        self.rounding = rounding_of(searcher.arithmetic, lenient)
        self.bands = searcher.bands()

    def cuts(self, numbers: Buffer | range, leaves_out: bool = False) -> Iterator[Cuts]:
        """Yields the one `Cuts` of those queries again and again, until each has been ready once."""
        searcher, numbers = self.searcher, listed(numbers)
        has_radius = searcher.work.settings.radius is not None
        cuts = Cuts(searcher.search(numbers, 1, self.rounding.beyond_radius(numbers) if has_radius else None))
        marker = CutMarker(cuts, self.rounding, numbers, searcher.asked_by(numbers), leaves_out)
        doubtful, reaches = marker.mark_lists(searcher.work.settings.index_kind.exact)
        yield cuts
        if doubtful.size:
            for places, candidates in self.bands.within(
                searcher.work.queries.take(numbers.take(doubtful)), reaches
            ):
                marker.mark_bands(doubtful.take(places), candidates, self.bands.groups())
                yield cuts
