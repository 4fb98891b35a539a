"""An evaluation's scores as JSON-ready data, and that data as text."""

from typing import Any
from unicodedata import combining, east_asian_width

from knn_cli.evaluate.scores import Accuracy, Errors

Report = dict[str, Any]
MOST_CLASSES_IN_MATRIX = 1000
MOST_COLUMNS = 30


def report_of(scores: Accuracy | Errors, method: str) -> Report:
    report: Report = {"scores": [], "best_k": scores.ks[scores.best()], "method": method}
    if isinstance(scores, Errors):
        for k, rmse, mae in zip(scores.ks, scores.rmse(), scores.mae(), strict=True):
            report["scores"].append({"k": k, "rmse": rmse, "mae": mae, "total": scores.total})
        return {**report, "unanswered": scores.total - scores.answered}
    for k, correct in zip(scores.ks, scores.correct.tolist(), strict=True):
        report["scores"].append({"k": k, "correct": correct, "total": scores.total})
    rows, classes = scores.confusion(), range(len(scores.names))
    return {
        **report,
        "labels": [name.decode(errors="backslashreplace") for name in scores.names],
        "confusion": [[row[guess] for guess in classes] for row in rows]
        if len(rows) <= MOST_CLASSES_IN_MATRIX
        else None,
        "recall": [row[truth] / row.total() if row.total() else None for truth, row in enumerate(rows)],
        "unanswered": sum(row[-1] for row in rows),
    }


def _columns(text: str) -> int:
    return sum(0 if combining(c) else 2 if east_asian_width(c) in "WF" else 1 for c in text)


def _aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(_columns, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(" " * (width - _columns(cell)) + cell for cell, width in zip(row, widths, strict=True))
        for row in rows
    ]


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.2%}"


def report_lines(report: Report) -> list[str]:
    scores, total = report["scores"], report["scores"][0]["total"]
    if "labels" in report:
        table = [["k", "correct", "accuracy"]]
        table += [
            [str(score["k"]), str(score["correct"]), _percent(score["correct"] / total)] for score in scores
        ]
    else:
        table = [
            ["k", "RMSE", "MAE"],
            *([str(score["k"]), f"{score['rmse']:.6g}", f"{score['mae']:.6g}"] for score in scores),
        ]
    lines = [f"{report['method']}, {total} rows", *_aligned(table), "", f"best k: {report['best_k']}"]
    if report["unanswered"]:
        lines.append(f"rows with no neighbour within the radius: {report['unanswered']}")
    if "labels" in report:
        labels = report["labels"]
        shown = labels if len(labels) <= MOST_COLUMNS else []
        matrix = [["true \\ predicted" if shown else "class", *shown, "recall"]]
        for truth, label in enumerate(labels):
            counts = map(str, report["confusion"][truth]) if shown else []
            matrix.append([label, *counts, _percent(report["recall"][truth])])
        lines += ["", *_aligned(matrix)]
    return lines
