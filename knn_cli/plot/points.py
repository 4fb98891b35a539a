"""Draws a scene: its points and, if asked, a tree, one query and the regions of each answer."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Colormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from knn_cli.core.arrays import as_array
from knn_cli.core.dataset import Labels, Targets
from knn_cli.core.errors import counted
from knn_cli.plot.canvas import new_figure, short_label
from knn_cli.plot.regions import region_answers
from knn_cli.plot.scene import Scene
from knn_cli.plot.trees import tree_lines

MAX_VECTOR_POINTS = 5000  # more are drawn as a bitmap, even in an SVG
TREE_NAMES = {"kd": "kd-tree", "auto": "kd-tree", "ball": "ball tree"}
REGION_CELLS = 400  # along each axis


def _palette(labels: Labels) -> Colormap:
    """Return a colour for each class. Beyond twenty classes, the colours repeat."""
    return colormaps["tab10" if len(labels.names) <= 10 else "tab20"]


def _draw_regions(axes: Axes, scene: Scene) -> None:
    """Shade the visible area by what would be predicted there. Call it once all else has been drawn."""
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    middles = (np.arange(REGION_CELLS) + 0.5) / REGION_CELLS
    answers = region_answers(scene, left + (right - left) * middles, bottom + (top - bottom) * middles)
    outcomes = scene.problem.reference.outcomes
    if isinstance(outcomes, Labels):
        palette = _palette(outcomes)
        answers, low, high = answers % palette.N, -0.5, palette.N - 0.5
    else:
        assert outcomes
        palette, targets = colormaps["viridis"], as_array(outcomes.values)
        low, high = targets.min(), targets.max()
    extent = (left, right, bottom, top)
    axes.imshow(
        answers,
        palette,
        vmin=low,
        vmax=high,
        alpha=0.25,
        extent=extent,
        origin="lower",
        aspect="auto",
        interpolation="nearest",
        zorder=0,
    )


def _draw_tree(axes: Axes, scene: Scene, *, balls: bool) -> None:
    """Draw the cuts of a kd-tree or the balls of a ball tree, with thinner lines for deeper ones."""
    lines = tree_lines(scene, balls=balls)
    widths = [max(1.8 * 0.75**depth, 0.3) for depth, _ in lines]
    axes.add_collection(
        LineCollection([line for _, line in lines], linewidths=widths, colors="0.45", zorder=1)
    )


def _draw_points(figure: Figure, axes: Axes, scene: Scene, dot_size: float) -> None:
    """Draw the reference points, coloured by their outcomes, with a legend or a colour bar."""
    outcomes = scene.problem.reference.outcomes
    is_rasterized = len(scene.xy) > MAX_VECTOR_POINTS

    def dots(chosen: object, colour: object) -> Line2D:  # far quicker than a scatter plot
        x, y = scene.xy[chosen].T  # type: ignore[call-overload]
        return axes.plot(
            x, y, "o", color=colour, markersize=dot_size, markeredgewidth=0, rasterized=is_rasterized
        )[0]

    if outcomes is None:
        dots(slice(None), "C0")
    elif isinstance(outcomes, Targets):
        shaded = axes.scatter(
            scene.xy[:, 0],
            scene.xy[:, 1],
            dot_size**2,
            as_array(outcomes.values),
            linewidths=0,
            rasterized=is_rasterized,
            zorder=2,
        )
        figure.colorbar(shaded, label=short_label(outcomes.title, 40) or "target")
    else:
        palette = _palette(outcomes)
        shades = as_array(outcomes.values) % palette.N
        handles = [
            dots(shades == shade, palette(shade)) for shade in range(min(len(outcomes.names), palette.N))
        ]
        if len(outcomes.names) <= palette.N:
            labels = [short_label(name.decode(errors="replace")) for name in outcomes.names]
            figure.legend(
                handles,
                labels,
                loc="outside right upper",
                frameon=False,
                markerscale=6 / dot_size,
                title=short_label(outcomes.title) or "label",
            )


def _draw_query(axes: Axes, scene: Scene, number: int, dot_size: float) -> str:
    """Draw query `number`, from 1, with its neighbours and its ball. Return a line for the title."""
    point, rows, outline = scene.view_of(number - 1)
    axes.plot(*outline.T, color="black", linestyle="--", linewidth=1, zorder=1.5)
    # The rings and the star go under the points, whose colours are the votes.
    axes.plot(
        *scene.xy[rows].T,
        "o",
        markersize=dot_size + 6,
        markerfacecolor="none",
        markeredgecolor="black",
        zorder=1.6,
    )
    axes.plot(*point, "*", color="black", markersize=14, zorder=1.7)
    neighbours = counted(len(rows), "neighbour")
    outcomes = scene.problem.reference.outcomes
    if outcomes is None:
        return f"query {number} and its {neighbours}"
    answer = scene.answer(number - 1)
    if not len(rows):
        return f"query {number} has no neighbour within the radius"
    if isinstance(outcomes, Targets):
        return f"query {number} is answered {float(answer):.6g}, the mean of its {neighbours}"
    return f"query {number} is labelled {short_label(answer)} by its {neighbours}"


def points_figure(scene: Scene, tree: str, query: int | None, regions: bool, titles: list[str]) -> Figure:
    """Return the picture of a scene.

    `tree` is the value of --index, and `query` the number from 1 of a query to show. With `regions`, the
    background is shaded by the answers. `titles` has a name for each of the problem's axes.
    """
    figure = new_figure(8, 6)
    axes = figure.add_subplot()
    dot_size = float(np.clip(100 / np.sqrt(len(scene.xy)), 0.8, 6))
    title = counted(len(scene.xy), "point")
    if tree in TREE_NAMES and scene.metric.is_p_norm:
        _draw_tree(axes, scene, balls=tree == "ball")
        title += f", {TREE_NAMES[tree]} with leaves of up to {scene.leaf_size}"
    if len(titles) > 2:
        title += f" (2 of {len(titles)} dimensions shown)"
    _draw_points(figure, axes, scene, dot_size)
    if query:
        title += "\n" + _draw_query(axes, scene, query, dot_size)
    for axis, side in zip(scene.axes, (axes.xaxis, axes.yaxis), strict=True):
        side.set_label_text(short_label(titles[axis], 60) if axis < len(titles) else "")
    extents = np.ptp(scene.xy, axis=0)
    if regions:
        _draw_regions(axes, scene)
        title += (
            f"\nshaded as these two axes alone would answer, with k = {scene.settings.k or scene.problem.k}"
        )
    elif extents.min() * 10 >= extents.max() and scene.settings.scale == "none":
        # Equal units keep circles round, but would flatten points that spread far more along one axis.
        axes.set_aspect("equal", adjustable="datalim")
    axes.set_title(title)
    return figure
