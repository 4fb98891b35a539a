"""An evaluation's scores as data that is ready for JSON."""

from collections import Counter
from math import fsum, sqrt
from typing import Any

from knn_cli.evaluate.accuracy import Accuracy
from knn_cli.evaluate.mean_errors import MeanErrors

Report = dict[str, Any]  # its keys, in their order, are what --json prints
MAX_CLASSES_IN_MATRIX = 1000


def build_report(scorer: Accuracy | MeanErrors, method_name: str) -> Report:
    """Return the score of each k, the best k, the method's name, and further details for the best k."""
    details = _classification_details(scorer) if isinstance(scorer, Accuracy) else _regression_details(scorer)
    return {
        "scores": details.pop("scores"),
        "best_k": scorer.ks[scorer.best_index()],
        "method": method_name,
        **details,
    }


def _fold_deviation(by_fold: list[float]) -> Report:
    """Return the entry "sd", the sample standard deviation of the folds' scores, or none for one fold."""
    if len(by_fold) < 2:
        return {}
    mean = fsum(by_fold) / len(by_fold)
    return {"sd": sqrt(fsum((score - mean) ** 2 for score in by_fold) / (len(by_fold) - 1))}


def _share(part: int, total: int) -> float | None:
    return part / total if total else None


def _regression_details(scorer: MeanErrors) -> Report:
    """Return the errors for each k, the number of unanswered rows, and the errors of the baseline."""
    folds = [fold.rmse() for fold in scorer.splits if fold.row_count]
    columns = zip(scorer.ks, scorer.overall.rmse(), scorer.overall.mae(), scorer.r_squared(), strict=True)
    return {
        "scores": [
            {
                "k": k,
                "rmse": rmse,
                "mae": mae,
                "total": scorer.total,
                "r2": r2,
                **_fold_deviation([fold[at] for fold in folds]),
            }
            for at, (k, rmse, mae, r2) in enumerate(columns)
        ],
        "unanswered": scorer.total - scorer.overall.row_count,
        "baseline": {"rmse": scorer.baseline.rmse()[0], "mae": scorer.baseline.mae()[0]},
    }


def _classification_details(scorer: Accuracy) -> Report:
    """Return the correct predictions for each k, the baseline's, and each class's figures at the best k."""
    rows, classes = scorer.confusion(), range(len(scorer.names))
    predicted: Counter[int] = Counter()
    for row in rows:
        predicted.update(row)
    matrix = None
    if len(rows) <= MAX_CLASSES_IN_MATRIX:
        matrix = [[row.get(prediction, 0) for prediction in classes] for row in rows]
    return {
        "scores": [
            {
                "k": k,
                "correct": correct,
                "total": scorer.total,
                **_fold_deviation([counts[at] / size for size, counts in scorer.splits]),
            }
            for at, (k, correct) in enumerate(zip(scorer.ks, scorer.correct_counts(), strict=True))
        ],
        "labels": [name.decode(errors="backslashreplace") for name in scorer.names],
        "confusion": matrix,
        "recall": [_share(row[truth], row.total()) for truth, row in enumerate(rows)],
        "precision": [_share(row[truth], predicted[truth]) for truth, row in enumerate(rows)],
        "f1": [_share(2 * row[truth], row.total() + predicted[truth]) for truth, row in enumerate(rows)],
        "unanswered": predicted[-1],
        "baseline": {"correct": scorer.baseline, "total": scorer.total},
    }
