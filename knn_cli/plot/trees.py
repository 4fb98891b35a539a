"""The lines that show a tree over a scene's points. The tree is built by the search's own code."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from knn_cli.core.arrays import Array
from knn_cli.plot.scene import Scene
from knn_cli.search.tree.ball import BallPartition, BallTree
from knn_cli.search.tree.kd import SPLIT_RULES
from knn_cli.search.tree.nodes import NodeLayout

MAX_LINES = 5000  # from the top of the tree down; more would only be ink


def tree_lines(scene: Scene, *, balls: bool) -> list[tuple[int, Array]]:
    """Return the depth and the line of each kd-tree cut, or with `balls` of each ball, from the top down."""
    return list(islice(_balls(scene) if balls else _cuts(scene), MAX_LINES))


def _cuts(scene: Scene) -> Iterator[tuple[int, Array]]:
    """Yield the depth and the two ends of each visible cut, breadth first.

    A cut across an axis that is not shown cannot be seen, and both of its halves keep the whole cell.
    """
    partition = SPLIT_RULES[scene.settings.split](scene.points, scene.leaf_size, traced=True)
    partition.run(scene.pool)
    cut_axes, positions = partition.cut_axes.view(), partition.cut_coordinates.view()
    axes, factors, offsets = scene.projection
    margin = 0.02 * (np.ptp(scene.xy / factors, axis=0).max() or 1) * factors
    # A part is its start, its end and its depth. Its cell is a rectangle, as its low and its high corner.
    whole_cell = np.array([scene.xy.min(axis=0) - margin, scene.xy.max(axis=0) + margin])
    queue = [((0, scene.points.count, 1), whole_cell)]
    for (start, end, depth), cell in queue:
        if halves := partition.halves(start, end, depth):
            middle = halves[1][0]
            before, after = cell.copy(), cell.copy()
            if cut_axes[middle] in axes:
                side = axes.index(cut_axes[middle])
                before[1, side] = after[0, side] = positions[middle] * factors[side] + offsets[side]
                yield depth, np.array([after[0], before[1]])
            queue += zip(halves, (before, after), strict=True)


def _balls(scene: Scene) -> Iterator[tuple[int, Array]]:
    """Yield the depth and the outline of each ball, breadth first. Depths count halvings, as for cuts."""
    layout = NodeLayout(BallPartition(scene.points, scene.leaf_size), scene.pool)
    tree = BallTree(layout, scene.metric, scene.pool)
    queue = [(0, 1)]
    for node, depth in queue:
        for centre, radius in tree.balls(node):
            yield 3 * depth, scene.outline(np.array(centre), radius)  # a node spans about three halvings
        queue += [(child, depth + 1) for child in tree.inner_children(node)]
