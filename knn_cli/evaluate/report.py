"""An evaluation's scores as data that is ready for JSON."""

from collections import Counter
from math import fsum, sqrt
from typing import Any

from knn_cli.evaluate.accuracy import Accuracy
from knn_cli.evaluate.mean_errors import MeanErrors
from knn_cli.evaluate.splits import Method

Report = dict[str, Any]  # its keys, in their order, are what --json prints
MAX_CLASSES_IN_MATRIX = 1000


def best_of(scorer: Accuracy | MeanErrors) -> tuple[int, float]:
    """Return the index of the best k, which of equals is the smallest, and its merit."""
    merits = scorer.merits().by_k
    return merits.index(max(merits)), max(merits)


def scores_of(scorer: Accuracy | MeanErrors, method: Method) -> list[Report]:
    """Return the figures of each k."""
    if isinstance(scorer, Accuracy):
        folds = [[count / size for count in counts] for size, counts in scorer.splits]
        scores = [
            {"k": k, "correct": correct, "total": scorer.total, "balanced": balanced}
            for k, correct, balanced in zip(
                scorer.ks, scorer.correct_counts(), scorer.balanced().by_k, strict=True
            )
        ]
    else:
        folds = [fold.rmse() for fold in scorer.splits if fold.row_count]
        columns = zip(scorer.ks, scorer.overall.rmse(), scorer.overall.mae(), scorer.r_squared(), strict=True)
        scores = [
            {"k": k, "rmse": rmse, "mae": mae, "total": scorer.total, "r2": r2}
            for k, rmse, mae, r2 in columns
        ]
    if not method.has_folds:
        return scores
    return [score | _fold_deviation([fold[at] for fold in folds]) for at, score in enumerate(scores)]


def build_report(scorer: Accuracy | MeanErrors, method: Method) -> Report:
    """Return the score of each k, the best k, the method's name, and further details for the best k."""
    best, merit = best_of(scorer)
    details = (
        _classification_details(scorer, best) if isinstance(scorer, Accuracy) else _regression_details(scorer)
    )
    return {
        "scores": scores_of(scorer, method),
        "best_k": scorer.ks[best],
        "method": method.name,
        **details,
        "beats_baseline": merit > scorer.merits().baseline,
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
    """Return the number of unanswered rows, and the errors of the baseline."""
    return {
        "unanswered": scorer.total - scorer.overall.row_count,
        "baseline": {"rmse": scorer.baseline.rmse()[0], "mae": scorer.baseline.mae()[0]},
    }


def _classification_details(scorer: Accuracy, k_index: int) -> Report:
    """Return each class's figures at that one of the ks, and the baseline's score."""
    rows, classes = scorer.confusion(k_index), range(len(scorer.names))
    predicted: Counter[int] = Counter()
    for row in rows:
        predicted.update(row)
    matrix = None
    if len(rows) <= MAX_CLASSES_IN_MATRIX:
        matrix = [[row.get(prediction, 0) for prediction in classes] for row in rows]
    return {
        "labels": [name.decode(errors="backslashreplace") for name in scorer.names],
        "confusion": matrix,
        "recall": [_share(row[truth], row.total()) for truth, row in enumerate(rows)],
        "precision": [_share(row[truth], predicted[truth]) for truth, row in enumerate(rows)],
        "f1": [_share(2 * row[truth], row.total() + predicted[truth]) for truth, row in enumerate(rows)],
        "unanswered": predicted[-1],
        "baseline": {
            "correct": scorer.baseline_correct(),
            "total": scorer.total,
            "balanced": scorer.balanced().baseline,
        },
    }
