"""Sums a result's scores up, as an object for JSON and as lines of text."""

from fractions import Fraction
from typing import Any

import numpy as np

from knn_cli.core.dataset import RowNames
from knn_cli.core.errors import counted
from knn_cli.formats.write.alignment import aligned
from knn_cli.recall.judgement import Score

WORST_QUERIES = 5
Summary = dict[str, Any]


def recall_of(score: Score) -> Fraction:
    """Return the share of all the true neighbours that were found."""
    return Fraction(int(score.found.sum()), score.wanted * len(score.found))


def summary_of(scores: list[Score], query_names: RowNames | None, metric_name: str) -> Summary:
    """Return what --json prints. The worst queries are those with the most misses at the largest k."""
    last = scores[-1]
    worst = [
        query
        for query in np.argsort(last.found, kind="stable")[:WORST_QUERIES].tolist()
        if last.found[query] < last.wanted
    ]
    return {
        "recall": {str(score.k): float(recall_of(score)) for score in scores},
        "missed": {str(score.k): int((score.wanted - score.found).sum()) for score in scores},
        "ties": {str(score.k): score.ties for score in scores},
        "queries": len(last.found),
        "metric": metric_name,
        "worst": [
            {
                "query": query_names.names[query].decode(errors="backslashreplace")
                if query_names
                else query + 1,
                "recall": int(last.found[query]) / last.wanted,
                "missed": last.wanted - int(last.found[query]),
            }
            for query in worst
        ],
    }


def summary_lines(summary: Summary) -> list[str]:
    """Return the lines that `knn recall` prints. Names are as they came, with any control characters."""
    table = [["k", "recall", "missed", "ties"]] + [
        [k, _share(recall), str(summary["missed"][k]), str(summary["ties"][k])]
        for k, recall in summary["recall"].items()
    ]
    lines = [f"{counted(summary['queries'], 'query', 'queries')}, {summary['metric']}", *aligned(table)]
    if worst := [
        [str(each["query"]), _share(each["recall"]), str(each["missed"])] for each in summary["worst"]
    ]:
        lines += ["", f"worst at k = {table[-1][0]}", *aligned([["query", "recall", "missed"], *worst])]
    return lines


def _share(recall: float) -> str:
    """Return the recall to four places. Only a result without a miss gets 1."""
    return f"{recall if recall == 1 else min(recall, 0.9999):.4f}"
