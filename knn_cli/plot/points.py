"""Draws a scene."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from knn_cli.core.arrays import as_array
from knn_cli.core.errors import counted
from knn_cli.core.problem import Targets
from knn_cli.plot.canvas import new_figure, short_label
from knn_cli.plot.scene import Scene

MOST_VECTOR_POINTS = 5000
TREE_NAMES = {"kd": "kd-tree", "auto": "kd-tree", "ball": "ball tree"}


def _draw_points(figure: Figure, axes: Axes, scene: Scene, size: float) -> None:
    outcomes, many = scene.outcomes, len(scene.xy) > MOST_VECTOR_POINTS

    def dots(chosen: object, colour: object) -> Line2D:  # far quicker than a scatter plot
        x, y = scene.xy[chosen].T  # type: ignore[call-overload]
        return axes.plot(x, y, "o", color=colour, markersize=size, markeredgewidth=0, rasterized=many)[0]

    if outcomes is None:
        dots(slice(None), "C0")
    elif isinstance(outcomes, Targets):
        shaded = axes.scatter(
            scene.xy[:, 0],
            scene.xy[:, 1],
            size**2,
            as_array(outcomes.values),
            linewidths=0,
            rasterized=many,
            zorder=2,
        )
        figure.colorbar(shaded, label="target")
    else:
        palette = colormaps["tab10" if len(outcomes.names) <= 10 else "tab20"]
        shades = as_array(outcomes.values) % palette.N
        handles = [
            dots(shades == shade, palette(shade)) for shade in range(min(len(outcomes.names), palette.N))
        ]
        if len(outcomes.names) <= palette.N:
            labels = [short_label(name.decode(errors="replace")) for name in outcomes.names]
            figure.legend(
                handles, labels, loc="outside right upper", frameon=False, markerscale=6 / size, title="label"
            )


def _draw_query(axes: Axes, scene: Scene, number: int, size: float) -> str:
    point, rows, outline = scene.query(number - 1)
    axes.fill(
        outline[:, 0], outline[:, 1], facecolor=(0, 0, 0, 0.06), edgecolor="black", linestyle="--", zorder=3
    )
    axes.plot(
        *scene.xy[rows].T, "o", markersize=size + 4, markerfacecolor="none", markeredgecolor="black", zorder=4
    )
    axes.plot(*point, "*", color="black", markersize=12, zorder=5)
    caption = f"query {number} and its {counted(len(rows), 'neighbour')}"
    if scene.outcomes is not None:
        caption += ": " + short_label(scene.answer(number - 1))
    return caption


def points_figure(scene: Scene, query: int | None) -> Figure:
    figure = new_figure(8, 6)
    axes = figure.add_subplot()
    size = float(np.clip(100 / np.sqrt(len(scene.xy)), 0.8, 6))
    title = counted(len(scene.xy), "point")
    if scene.settings.index in TREE_NAMES:
        lines = scene.tree_lines()
        widths = [max(1.8 * 0.75**depth, 0.3) for depth, _ in lines]
        axes.add_collection(
            LineCollection([line for _, line in lines], linewidths=widths, colors="0.45", zorder=1)
        )
        title += f", {TREE_NAMES[scene.settings.index]} with leaves of up to {scene.leaf_size}"
    _draw_points(figure, axes, scene, size)
    if query:
        title += "\n" + _draw_query(axes, scene, query, size)
    dims = scene.points.dims
    axes.set_title(title + f" (2 of {dims} dimensions shown)" * (dims > 2))
    axes.set_xlabel(f"axis {scene.axes[0] + 1}")
    axes.set_ylabel(f"axis {scene.axes[1] + 1}" if dims > 1 else "")
    spans = np.ptp(scene.xy, axis=0)
    if spans.min() * 10 >= spans.max():  # circles stay round unless that would flatten the picture
        axes.set_aspect("equal", adjustable="datalim")
    return figure
