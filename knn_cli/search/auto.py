"""Picks the exact index that is expected to finish first."""

from __future__ import annotations

from knn_cli.search.registry import INDEXES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.search.index import Index, Workload

# Below this many coordinates compared, estimating costs more than any choice could save.
TINY_WORK = 500_000
BUILDING_IN_QUERIES = 50  # building a tree costs about as much as scanning for so many queries
# The tree wins on any data up to this dimension, given enough queries and k well below n.
FEW_DIMENSIONS, MANY_QUERIES, POINTS_PER_NEIGHBOUR = 5, 1000, 20


def build_fastest(work: Workload) -> Index:
    """Asking for a split rule is asking for the kd-tree."""
    points, queries = work.points, work.queries
    tiny = points.values.size * (queries.count + BUILDING_IN_QUERIES) < TINY_WORK
    kd_is_sure = (
        points.dims <= FEW_DIMENSIONS
        and queries.count > MANY_QUERIES
        and work.k * POINTS_PER_NEIGHBOUR < points.count
    )
    if tiny or kd_is_sure or not queries.count or work.settings.split != "auto":
        return INDEXES["kd"].build(work)
    from knn_cli.search.cost_estimate import build_cheapest

    return build_cheapest(work)
