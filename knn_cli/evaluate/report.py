"""An evaluation's scores as data that is ready for JSON."""

from collections import Counter
from math import fsum, sqrt
from typing import Any

from knn_cli.evaluate.accuracy import Accuracy
from knn_cli.evaluate.mean_errors import MeanErrors

Report = dict[str, Any]
MOST_CLASSES_IN_MATRIX = 1000


def report_of(scores: Accuracy | MeanErrors, method: str) -> Report:
    details = _of_classes(scores) if isinstance(scores, Accuracy) else _of_means(scores)
    return {"scores": details.pop("scores"), "best_k": scores.ks[scores.best()], "method": method, **details}


def _spread(by_fold: list[float]) -> Report:
    """Their sample standard deviation, if there are several."""
    if len(by_fold) < 2:
        return {}
    mean = fsum(by_fold) / len(by_fold)
    return {"sd": sqrt(fsum((score - mean) ** 2 for score in by_fold) / (len(by_fold) - 1))}


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _of_means(scores: MeanErrors) -> Report:
    folds = [fold.rmse() for fold in scores.splits if fold.rows]
    columns = zip(scores.ks, scores.overall.rmse(), scores.overall.mae(), scores.r_squared(), strict=True)
    return {
        "scores": [
            {
                "k": k,
                "rmse": rmse,
                "mae": mae,
                "total": scores.total,
                "r2": r2,
                **_spread([fold[at] for fold in folds]),
            }
            for at, (k, rmse, mae, r2) in enumerate(columns)
        ],
        "unanswered": scores.total - scores.overall.rows,
        "baseline": {"rmse": scores.baseline.rmse()[0], "mae": scores.baseline.mae()[0]},
    }


def _of_classes(scores: Accuracy) -> Report:
    rows, classes = scores.confusion(), range(len(scores.names))
    predicted: Counter[int] = Counter()
    for row in rows:
        predicted.update(row)
    return {
        "scores": [
            {
                "k": k,
                "correct": correct,
                "total": scores.total,
                **_spread([right[at] / size for size, right in scores.splits]),
            }
            for at, (k, correct) in enumerate(zip(scores.ks, scores.right_answers(), strict=True))
        ],
        "labels": [name.decode(errors="backslashreplace") for name in scores.names],
        "confusion": [[row.get(guess, 0) for guess in classes] for row in rows]
        if len(rows) <= MOST_CLASSES_IN_MATRIX
        else None,
        "recall": [_share(row[truth], row.total()) for truth, row in enumerate(rows)],
        "precision": [_share(row[truth], predicted[truth]) for truth, row in enumerate(rows)],
        "f1": [_share(2 * row[truth], row.total() + predicted[truth]) for truth, row in enumerate(rows)],
        "unanswered": predicted[-1],
        "baseline": {"correct": scores.baseline, "total": scores.total},
    }
