"""A search that also finds what ties with the neighbours. core/boundary_ties.py defines the terms."""

from __future__ import annotations

from knn_cli.core.boundary_ties import BoundaryTies
from knn_cli.core.buffer import as_buffer
from knn_cli.core.metrics.metric import DOT, NO_NORM
from knn_cli.search.exact.error_models import (
    DecimalErrorModel,
    ErrorModel,
    LargeIntegerErrorModel,
    ProductErrorModel,
    RadiusBounds,
)
from knn_cli.search.exact.tie_marking import TieMarker
from knn_cli.search.index import UNLIMITED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from knn_cli.core.buffer import Buffer
    from knn_cli.core.points import Points, PointSet
    from knn_cli.search.exact.arithmetic import Arithmetic
    from knn_cli.search.searcher import Searcher

RADIUS_ROUNDING = 2.0**-50  # its relative error: from reading it, and from squaring it or taking a root


def error_model_for(
    arithmetic: Arithmetic, points: PointSet, queries: Points, *, lenient: bool
) -> ErrorModel:
    """Return the rule for which distances tie. The points are those from before any change of unit.

    A lenient model allows for whatever another float64 program may compute. A strict one sees only the ties
    that knn's own arithmetic cannot tell apart.
    """
    metric = arithmetic.metric
    are_integers = arithmetic.is_exact and not arithmetic.decimal_places
    radius = _radius_bounds(arithmetic, are_integers=are_integers, lenient=lenient)
    if arithmetic.outgrows_float64:
        return LargeIntegerErrorModel(points, queries, metric, radius)
    if are_integers or (not lenient and (arithmetic.is_exact or metric.norm == DOT)):
        return ErrorModel(points, queries, metric, radius)
    if metric.norm == DOT:
        return ProductErrorModel(points, queries, metric, radius)
    # Embedding changes the values of a text column's pair of axes, which the bounds by axis take to be 1.
    has_embedded_pairs = points.tags is not None and points.tags.pair_axes.size and not metric.is_p_norm
    by_axis = lenient and metric.norm != NO_NORM and not has_embedded_pairs
    return DecimalErrorModel(points, queries, metric, radius, arithmetic.uncertainty, by_axis=by_axis)


def _radius_bounds(arithmetic: Arithmetic, *, are_integers: bool, lenient: bool) -> RadiusBounds:
    """Return the radius's bounds, which differ only if lenient and another program could round the radius."""
    metric, radius, limit = arithmetic.metric, arithmetic.radius, arithmetic.limit
    low = high = limit
    if lenient and radius is not None:
        is_exact_radius = are_integers and radius == int(radius) and limit == int(radius) ** metric.power
        if not is_exact_radius:
            low = metric.largest_within(radius * (1 - RADIUS_ROUNDING))
            high = metric.largest_within(radius * (1 + RADIUS_ROUNDING))
    return RadiusBounds(low, limit, high, is_firm=not lenient)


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
        searcher, queries = self.searcher, as_buffer(queries)
        limit = None if searcher.limit == UNLIMITED else self.error_model.search_limit(queries)
        ties = BoundaryTies(searcher.search(queries, spare=1, limit=limit))
        k_per_query = searcher.k_per_query(queries)
        marker = TieMarker(ties, self.error_model, queries, k_per_query, is_self_search=is_self_search)
        pending, limits = marker.mark_lists(finds_tie_sets=searcher.work.options.index_kind.is_exact)
        yield ties
        if pending.size:
            for positions, candidates, groups in searcher.tie_candidates(queries.take(pending), limits):
                marker.mark_tie_sets(pending.take(positions), candidates, groups)
                yield ties
