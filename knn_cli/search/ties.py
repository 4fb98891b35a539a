"""A search that also finds what ties with the neighbours, and so which other answers are as good."""

from __future__ import annotations

from knn_cli.core.boundary_ties import BoundaryTies
from knn_cli.core.buffer import listed
from knn_cli.core.metrics.metric import NO_NORM
from knn_cli.search.exact.error_models import DecimalErrorModel, ErrorModel, LargeIntegerErrorModel
from knn_cli.search.exact.tie_marking import TieMarker
from knn_cli.search.index import UNLIMITED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from knn_cli.core.buffer import Buffer
    from knn_cli.core.points import Points
    from knn_cli.search.exact.arithmetic import Arithmetic
    from knn_cli.search.searcher import Searcher

RADIUS_ROUNDING = 2.0**-50  # from reading it, and from squaring it or taking a distance's root


def error_model_for(arithmetic: Arithmetic, points: Points, queries: Points, *, lenient: bool) -> ErrorModel:
    """Return the rule for which distances tie. The points are those from before any change of unit.

    A lenient model allows for whatever another float64 program may compute. Any other sees only the ties
    that knn's own arithmetic cannot tell apart.
    """
    metric, radius = arithmetic.metric, arithmetic.radius
    are_integers = arithmetic.is_exact and not arithmetic.decimal_places
    model: ErrorModel
    if arithmetic.outgrows_float64:
        model = LargeIntegerErrorModel(points, queries, metric)
    elif are_integers or (arithmetic.is_exact and not lenient):
        model = ErrorModel(points, queries, metric)
    else:
        by_axis = lenient and metric.norm != NO_NORM
        model = DecimalErrorModel(points, queries, metric, arithmetic.uncertainty, by_axis)
    low = high = arithmetic.limit
    if lenient and radius is not None:
        is_exact_radius = are_integers and radius == int(radius) and low == int(radius) ** metric.power
        if not is_exact_radius:
            low, high = (metric.largest_within(radius * (1 + side * RADIUS_ROUNDING)) for side in (-1, 1))
    model.set_radius(low, arithmetic.limit, high, firm=not lenient)
    return model


class TieFinder:
    """Searches as `searcher` does, and marks the ties that `error_model` sees. It is thread-safe.

    An approximate index does not see all that ties with the last neighbour, so it gives no tie sets.
    """

    def __init__(self, searcher: Searcher, error_model: ErrorModel) -> None:
        self.searcher = searcher
        self.error_model = error_model

    def search(self, queries: Buffer | range, *, is_self_search: bool) -> Iterator[BoundaryTies]:
        """Find every point tied with the k-th neighbour of each of those queries, in bounded memory.

        Yields one object, which is overwritten at each step. Its `ready` lists the queries that the step
        completed, by their position in `queries`. In a self-search, each query's own row is left out.
        """
        searcher, queries = self.searcher, listed(queries)
        limit = None if searcher.limit == UNLIMITED else self.error_model.beyond_radius(queries)
        ties = BoundaryTies(searcher.search(queries, spare=1, limit=limit))
        marker = TieMarker(ties, self.error_model, queries, searcher.k_per_query(queries), is_self_search)
        tied, reaches = marker.mark_lists(searcher.work.options.index_kind.is_exact)
        yield ties
        if tied.size:
            tie_sets = searcher.tie_sets()
            for done, candidates in tie_sets.within(searcher.work.queries.take(queries.take(tied)), reaches):
                marker.mark_bands(tied.take(done), candidates, tie_sets.groups())
                yield ties
