"""Deals rows at random into the stages of a sweep, so that each stage is a fair sample of those to come.

In any order, about k ln(n/k) points improve a list of k, and each must be measured. After a sample, the k-th
distance can be guessed instead, and little more than 2k points are. A wrong guess costs only time.
"""

from __future__ import annotations

from cython import Py_ssize_t as Size, cast, ulonglong as Bits
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.intrinsics import SCATTER

SHARES = (2.0**-5, 0.25, 1.0)  # of the rows, that have been met by the end of each stage
MIN_K, MIN_ROWS_PER_NEIGHBOUR = 16, 32  # with less, a guess saves next to nothing


def guesses(row_count: Size, k: Size) -> bool:
    """Return whether a sweep of so many rows, for that k, has more than one stage."""
    return k >= MIN_K and row_count >= MIN_ROWS_PER_NEIGHBOUR * k


def stages_of(rows: Buffer, k: Size) -> list[tuple[float, Buffer]]:
    """Return for each stage its entry in SHARES and its rows, in their order. A small k gets just one."""
    if not guesses(rows.size, k):
        return [(1.0, rows)]
    stages = []
    low: Bits = 0
    for share in SHARES:
        high: Bits = int(share * 2**32)
        own: Buffer = Buffer(b"i", rows.size + 1)
        own.size = 0
        for at in range(rows.size):
            hashed: Bits = cast(Bits, at + 1) * SCATTER
            hashed = (hashed ^ hashed >> 29) * SCATTER >> 32
            own.ints[own.size] = rows.ints[at]
            own.size += (low <= hashed) & (hashed < high)
        stages.append((share, own))
        low = high
    return stages
