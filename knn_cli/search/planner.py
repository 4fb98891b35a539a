"""Builds the index that was asked for, or under `auto` the exact one that is expected to finish first."""

from __future__ import annotations

import sys

from knn_cli.core.metrics.metric import DOT, NO_NORM
from knn_cli.core.points import Points
from knn_cli.search.registry import INDEXES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.search.index import Index, Workload

# Work is counted in coordinates that a plain scan would compare.
SCANNED_WORK = 20_000  # below this, a plain scan ends before any index is built
SMALL_WORK = 500_000  # below this, estimating costs more than any choice could save
BUILDING_IN_QUERIES = 50  # building a tree costs about as much as scanning for this many queries
# The kd-tree wins on any data up to this dimension, given enough queries and k well below n.
FEW_DIMENSIONS, MANY_QUERIES, POINTS_PER_NEIGHBOUR = 5, 1000, 20


def build_index(name: str, work: Workload) -> Index:
    """Import the index of that name in the registry, and build it: for points with tags, many times."""
    if work.points.tags is not None:
        from knn_cli.search.tagged.index import build_tagged

        return build_tagged(work, lambda part: build_index(name, part))
    kind = INDEXES[name]
    __import__(kind.module)  # waits if another thread is importing it
    index: Index = getattr(sys.modules[kind.module], kind.builder)(work)
    return index


def build_brute_force(work: Workload) -> Index:
    """Build brute force: behind a screen if the metric has a norm, and otherwise as a plain scan."""
    if work.metric.norm == NO_NORM:
        return _build_plain_scan(work)
    from knn_cli.search.brute.index import build_screened

    return build_screened(work)


def build_fastest(work: Workload) -> Index:
    """Choose between a plain scan, the kd-tree and brute force. Asking for --split asks for the kd-tree."""
    points, queries = work.points, work.queries
    if not isinstance(points, Points):  # only a screen reads points of other types
        return build_brute_force(work)
    if work.options.split != "auto":
        return build_index("kd", work)
    if work.metric.norm == NO_NORM or points.values.size * queries.count < SCANNED_WORK:
        return _build_plain_scan(work)
    if work.metric.norm == DOT:
        return build_brute_force(work)
    is_small = points.values.size * (queries.count + BUILDING_IN_QUERIES) < SMALL_WORK
    kd_always_wins = (
        points.dims <= FEW_DIMENSIONS
        and queries.count > MANY_QUERIES
        and work.k * POINTS_PER_NEIGHBOUR < points.count
    )
    if is_small or kd_always_wins:
        return build_index("kd", work)
    from knn_cli.search.cost_estimate import build_cheapest

    return build_cheapest(work)


def _build_plain_scan(work: Workload) -> Index:
    from knn_cli.search.brute.plain_scan import PlainScan

    return PlainScan(work.points.held(), work.metric)
