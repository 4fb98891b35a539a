"""Lays out an evaluation's report as lines of text."""

from knn_cli.core.errors import counted
from knn_cli.evaluate.report import Report
from knn_cli.evaluate.settings import COMPARED
from knn_cli.formats.write.alignment import aligned

MAX_SHOWN_CLASSES = 30  # a confusion matrix of more classes is too wide to read


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.2%}"


def _figures(score: Report) -> dict[str, str]:
    """Return the cells of one k's line in the table of scores, by their headings."""
    if "correct" in score:
        figures = {"correct": str(score["correct"]), "accuracy": _percent(score["correct"] / score["total"])}
        figures |= {"sd": _percent(score["sd"])} if "sd" in score else {}
        return figures | {"balanced": _percent(score["balanced"])}
    figures = {"RMSE": f"{score['rmse']:.6g}", "MAE": f"{score['mae']:.6g}"}
    figures["R²"] = "-" if score["r2"] is None else f"{score['r2']:.4f}"
    return figures | ({"RMSE sd": f"{score['sd']:.3g}"} if "sd" in score else {})


def _summary(score: Report, report: Report) -> str:
    """Return one score as a phrase, such as "9 of 10, 90.00%"."""
    if "correct" in score:
        balanced = f", balanced {_percent(score['balanced'])}" if report["score"] == "balanced" else ""
        return (
            f"{score['correct']} of {score['total']}, {_percent(score['correct'] / score['total'])}{balanced}"
        )
    return f"RMSE {score['rmse']:.6g}, MAE {score['mae']:.6g}"


def _class_lines(report: Report) -> list[str]:
    """Return a table of each class's recall, precision and F1, with the confusion matrix if it fits."""
    labels = report["labels"]
    shown = labels if len(labels) <= MAX_SHOWN_CLASSES else []
    matrix = [["true \\ predicted" if shown else "class", *shown, "recall", "precision", "F1"]]
    for truth, label in enumerate(labels):
        counts = map(str, report["confusion"][truth]) if shown else []
        matrix.append(
            [label, *counts, *(_percent(report[name][truth]) for name in ("recall", "precision", "f1"))]
        )
    return aligned(matrix)


def _comparison_lines(report: Report) -> list[str]:
    """Return a table of each combination's best k, and a line that names the best of all."""
    combinations = report["combinations"]
    varied = [name for name in COMPARED if len({each[name] for each in combinations}) > 1]
    table = [[*varied, "best k", *_figures(report["scores"][0])]]
    for each in combinations:
        score = next(score for score in each["scores"] if score["k"] == each["best_k"])
        table.append([*(each[name] for name in varied), str(each["best_k"]), *_figures(score).values()])
    best = " ".join(f"--{name} {report[name]}" for name in varied)
    return [*aligned(table), "", f"best of all: {best}"]


def _verdict_lines(report: Report) -> list[str]:
    """Return the best k, or the news that none beats the baseline, and the baseline's score."""
    constant = "the commonest label" if "labels" in report else "the mean"
    lines = [f"best k: {report['best_k']}", f"always {constant}: {_summary(report['baseline'], report)}"]
    if not report["beats_baseline"]:
        lines[0] = f"no k beats {constant}, so none is recommended; k = {report['best_k']} comes closest"
        balanced = (score["balanced"] for score in report["scores"])
        if report["score"] == "accuracy" and max(balanced) > report["baseline"]["balanced"]:
            lines.append("if each class matters equally, --score balanced finds a k that beats it")
    return lines


def report_lines(report: Report, command_heading: str) -> list[str]:
    """Return the lines that `knn evaluate` prints. Labels are as they came, with any control characters."""
    scores = report["scores"]
    table = [["k", *_figures(scores[0])], *([str(score["k"]), *_figures(score).values()] for score in scores)]
    lines = [
        f"{report['predicts']} from {counted(report['features'], 'feature')}: "
        f"{report['method']}, {scores[0]['total']} rows",
        *(_comparison_lines(report) if len(report["combinations"]) > 1 else []),
        *aligned(table),
        "",
        *_verdict_lines(report),
    ]
    if report["unanswered"]:
        lines.append(f"rows with no neighbour: {report['unanswered']}")
    if report["copies"]:
        line = f"exact copies of a training row: {counted(report['copies'], 'row')}"
        if without := report["without_copies"]:
            line += f"; without them, k = {without['k']} gives {_summary(without, report)}"
        lines.append(line)
    lines += ["", *_class_lines(report)] if "labels" in report else []
    return lines + (["", command_heading, report["command"]] if report["command"] else [])
