"""Searches one block after another for a set of queries, and takes what is found into their shortlists."""

from collections.abc import Callable, Iterator

from knn_cli.core.buffer import Buffer
from knn_cli.core.metrics.metric import Metric
from knn_cli.core.narrow_points import NarrowPoints
from knn_cli.core.points import Points, PointSet
from knn_cli.core.pool import Pipeline, Pool
from knn_cli.search.batches import is_small, plan_batches
from knn_cli.search.blocks.shortlists import Shortlists
from knn_cli.search.brute.screen_choice import bytes_may_serve
from knn_cli.search.exact.arithmetic import Arithmetic
from knn_cli.search.exact.tie_set_search import TieSetSearch
from knn_cli.search.index import UNLIMITED, Workload
from knn_cli.search.options import SearchOptions
from knn_cli.search.planner import build_index
from knn_cli.search.searcher import COUNT_FIRST_ABOVE

WIDENED_VALUES = 1 << 23  # a part of a block that is indexed in float64 has at most so many
LOOK_AHEAD = 3  # so many more show where most ties end, which spares a search for the rest


def widened(block: PointSet, rows: Buffer | range, metric: Metric, pool: Pool) -> Points:
    """Return those rows of a block in float64, as the metric measures them."""
    points = block.take(rows)
    points.release()
    return metric.embed(points, pool)


class BlockSearch:
    """One pass for the queries `chosen` among `queries`, which are in the arithmetic's units.

    Brute force reads a block in its own type. A tree needs float64, as do short decimals and some metrics. So
    for those, and if a `tree_may_win`, the block is widened and indexed a part at a time.
    """

    def __init__(
        self,
        queries: Points,
        chosen: Buffer,
        lists: Shortlists,
        arithmetic: Arithmetic,
        options: SearchOptions,
        pool: Pool,
        *,
        tree_may_win: bool,
    ) -> None:
        self._chosen = chosen
        self._lists = lists
        self._arithmetic = arithmetic
        self._options = options
        self._pool = pool
        self._metric = options.build_metric()
        self._stays_narrow = self._metric.embeds_by_dividing and not (
            tree_may_win or arithmetic.decimal_places
        )
        self._queries = queries if chosen.size == queries.count else queries.take(chosen)
        self.index_names: dict[str, None] = {}  # in order of first use

    def search(self, block: NarrowPoints, first_row: int, report: Callable[[int], None]) -> None:
        """Search a block, whose values are as they were read. `report` hears how many rows are done with."""
        for start, part in self._parts(block):
            self._search_part(part, first_row + start, report)
            del part  # before the next takes its memory

    def _parts(self, block: NarrowPoints) -> Iterator[tuple[int, PointSet]]:
        """Yield the block's points as an index must see them, in parts, each after its first row."""
        metric, pool = self._metric, self._pool
        step = block.count
        if not self._stays_narrow:
            step = WIDENED_VALUES // block.dims
        elif block.values.code in b"Bb" and not bytes_may_serve(metric, self._chosen.size):
            step = -(-block.count // 4)  # so that the float screen is no larger than the block
        for start in range(0, block.count, step):
            rows = range(start, min(start + step, block.count))
            if self._stays_narrow:
                values = block.values if len(rows) == block.count else block.values.take(rows, block.dims)
                yield start, NarrowPoints(values, block.dims, metric)
            else:
                yield start, self._arithmetic.to_units(widened(block, rows, metric, pool), pool)

    def _search_part(self, points: PointSet, first_row: int, report: Callable[[int], None]) -> None:
        lists, arithmetic, total = self._lists, self._arithmetic, self._chosen.size
        k = lists.k + (LOOK_AHEAD if lists.error_model else 0)
        if lists.limit != UNLIMITED and k >= points.count:
            k = COUNT_FIRST_ABOVE  # the radius alone decides, and may leave far fewer than all
        k = min(k, points.count)
        all_limits = lists.limits(self._chosen, arithmetic.metric, is_integer=arithmetic.is_integer)
        work = Workload(
            points,
            self._queries,
            k,
            arithmetic.metric,
            self._options,
            self._pool,
            limit=lists.limit,
            limits=all_limits,
            is_integer=arithmetic.is_integer,
        )
        index = build_index(self._options.index, work)
        self.index_names[index.name] = None
        tie_sets = TieSetSearch(index, work)

        def search(batch: range) -> None:
            queries, query_points = self._chosen.take(batch), self._queries.take(batch)
            found = index.search_within(query_points, Buffer.repeat(k, len(batch)), all_limits.take(batch))
            pending, limits = lists.add(queries, found, first_row, points.count)
            if pending.size:
                for positions, candidates in tie_sets.within(query_points.take(pending), limits):
                    lists.add_groups(
                        queries.take(pending.take(positions)), candidates, tie_sets.groups(), first_row
                    )

        pipeline = Pipeline(self._pool, lambda _, done: report(first_row + points.count * done // total))
        for batch in plan_batches(work, index, total, k):
            pipeline.add(search, batch, context=(batch.stop,), small=is_small(work))
        pipeline.drain()
