"""Checks that lists hold rows of the base, and notices those that count the rows from 1."""

import numpy as np

from knn_cli.core.arrays import NO_ROW, Array
from knn_cli.core.errors import KnnError
from knn_cli.recall.lists import Lists

SIGMAS = 3  # by so many standard deviations must one numbering beat the other, unless it wins every query


def from_zero(lists: Array, rows_from: int, row_count: int, way_if_from_one: str) -> Array:
    """Return the lists with rows from 0, or raise KnnError at a number that is no row and not NO_ROW."""
    last_row = rows_from + row_count - 1
    is_stray = (lists != NO_ROW) & ((lists < rows_from) | (lists > last_row))
    if is_stray.any():
        query, rank = np.argwhere(is_stray)[0]
        cause = f"{lists[query, rank]} is none of the base's rows, {rows_from} to {last_row}"
        if lists.max() == row_count and lists.min() >= NO_ROW and lists.all():
            cause += f"; the rows seem to count from 1: {way_if_from_one}"
        raise KnnError(f"query {query + 1}, rank {rank + 1}: {cause}")
    return np.where(lists == NO_ROW, NO_ROW, lists - 1) if rows_from else lists


def refuse_rows_from_one(result: Array, truth: Array, found: Array) -> None:
    """Raise KnnError if subtracting 1 from the rows plainly beats the count `found` for each query."""
    if not result.all():
        return
    both = Lists(np.hstack([np.maximum(result - 1, NO_ROW), truth]))
    gains = (both.first_places[:, result.shape[1] :] < result.shape[1]).sum(axis=1) - found
    better, worse = int((gains > 0).sum()), int((gains < 0).sum())
    if better == len(result) or better - worse > SIGMAS * (better + worse) ** 0.5:
        cause = f"the rows seem to count from 1, as that suits {better} of {len(result)} queries better"
        raise KnnError(f"{cause}; --rows-from 1 reads them so, and --rows-from 0 as they are")
