"""The table of indexes. Each is imported only when it is chosen."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.search.index import Index, Workload

INDEXES = {
    "auto": ("registry", "build_fastest"),
    "kd": ("tree.index", "build_kd"),
    "ball": ("tree.index", "build_ball"),
    "brute": ("brute.index", "BruteIndex"),
    "lsh": ("lsh.index", "LshIndex"),
}


def build_index(name: str, work: Workload) -> Index:
    module, builder = INDEXES[name]
    module = f"knn_cli.search.{module}"
    if module not in sys.modules:
        __import__(module)
    index: Index = getattr(sys.modules[module], builder)(work)
    return index


def build_fastest(work: Workload) -> Index:
    """The exact index expected to finish first. Asking for a split rule is asking for the kd-tree."""
    points, queries = work.points, work.queries
    tiny = points.count * points.dims * (queries.count + 50) < 500_000
    kd_is_sure = points.dims <= 5 and queries.count > 1000 and work.k * 20 < points.count
    if tiny or kd_is_sure or not queries.count or work.settings.split != "auto":
        return build_index("kd", work)
    from knn_cli.search.auto import build_forecast_winner

    return build_forecast_winner(work)
