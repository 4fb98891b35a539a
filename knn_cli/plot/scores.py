"""Draws an evaluation: the score against k, and the confusion matrix or the means against the truth."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from knn_cli.core.arrays import as_array
from knn_cli.evaluate.predicted_means import PredictedMeans
from knn_cli.evaluate.report import Report
from knn_cli.evaluate.report_text import MAX_SHOWN_CLASSES
from knn_cli.plot.canvas import NAMED_TICKS, new_figure, short_label


def _draw_curves(axes: Axes, report: Report) -> None:
    """Draw the accuracy, or the RMSE and the MAE, against k, and mark the best k if it is of any use."""
    scores = report["scores"]
    if "labels" in report:
        curves = {"accuracy (%)": [100 * score["correct"] / score["total"] for score in scores]}
        if report["score"] == "balanced":
            curves["balanced accuracy (%)"] = [100 * score["balanced"] for score in scores]
    else:
        curves = {name: [score[name.lower()] for score in scores] for name in ("RMSE", "MAE")}
    for name, values in curves.items():
        axes.plot([score["k"] for score in scores], values, marker="o", markersize=4, label=name)
    if report["beats_baseline"]:
        axes.axvline(report["best_k"], color="0.45", linestyle="--", label=f"best k: {report['best_k']}")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="k", ylabel=", ".join(curves), title=f"{report['method']}, {scores[0]['total']} rows")
    axes.legend(frameon=False)


def _draw_confusion(axes: Axes, report: Report) -> None:
    """Draw the confusion matrix, shaded by each cell's share of its row. A small one is labelled too."""
    matrix = np.array(report["confusion"])
    shares = matrix / np.maximum(matrix.sum(1, keepdims=True), 1)
    axes.figure.colorbar(axes.imshow(shares, cmap="Blues", vmin=0, vmax=1), label="share of the true class")
    axes.set(xlabel="predicted", ylabel="true", title=f"k = {report['best_k']}")
    if len(matrix) <= MAX_SHOWN_CLASSES:
        labels = list(map(short_label, report["labels"]))
        axes.set_xticks(range(len(labels)), labels, rotation=90 if sum(map(len, labels)) > 40 else 0)
        axes.set_yticks(range(len(labels)), labels)
        axes.xaxis.set_gid(NAMED_TICKS)
        axes.yaxis.set_gid(NAMED_TICKS)
        for truth, prediction in np.argwhere(matrix):
            colour = "white" if shares[truth, prediction] > 0.5 else "black"
            axes.text(
                prediction,
                truth,
                str(matrix[truth, prediction]),
                ha="center",
                va="center",
                color=colour,
                size=min(10, 110 / len(labels)),
            )


def _draw_means(axes: Axes, report: Report, predicted: PredictedMeans) -> None:
    """Draw each predicted mean against its true target, with the diagonal on which they are equal."""
    truths, means = (
        np.concatenate(list(map(as_array, parts))) for parts in (predicted.truths, predicted.means)
    )
    dot_size = float(np.clip(100 / np.sqrt(len(truths)), 1, 5))
    axes.plot(
        truths, means, "o", markersize=dot_size, markeredgewidth=0, alpha=0.5, rasterized=len(truths) > 5000
    )
    axes.axline((truths[0], truths[0]), slope=1, color="0.45", linestyle="--")
    axes.set(xlabel="true", ylabel="predicted", title=f"k = {report['best_k']}")
    axes.set_aspect("equal", adjustable="datalim")


def scores_figure(report: Report, predicted: PredictedMeans | None) -> Figure:
    """Return the picture of a report. A regression needs its `predicted` means for the second panel."""
    panels = 2 if predicted or report.get("confusion") else 1
    figure = new_figure(5.5 * panels, 4.5)
    _draw_curves(figure.add_subplot(1, panels, 1), report)
    if predicted:
        _draw_means(figure.add_subplot(1, 2, 2), report, predicted)
    elif panels == 2:
        _draw_confusion(figure.add_subplot(1, 2, 2), report)
    return figure
