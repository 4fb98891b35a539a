"""Finds the copies of a point that come too late to be anyone's neighbour."""

from __future__ import annotations

from cython import Py_ssize_t as Size, cast, cfunc, exceptval, inline, nogil, pointer, ulonglong as Bits
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.intrinsics import SCATTER
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.libc.string import memcmp


@inline
@cfunc
@nogil
@exceptval(check=False)
def _hash(words: pointer[Bits], count: Size) -> Bits:
    total: Bits = 0
    for at in range(count):  # a sum of independent terms, which vectorises
        word: Bits = (words[at] ^ words[at] >> 32) + at
        word *= SCATTER
        total += (word ^ word >> 29) * (2 * at + 1)
    return cast(Bits, total * SCATTER)


def rows_without_late_copies(points: Points, most: Size, outcomes: Buffer | None = None) -> Buffer:
    """Ascending rows, less each point's copies after the first `most`.

    If `outcomes` has a class or a target for each row, copies must share that too.
    """
    table_bits = 1
    while cast(Size, 1) << table_bits < 2 * points.count:
        table_bits += 1
    table: Buffer = Buffer.repeat(-1, cast(Size, 1) << table_bits)  # each distinct point's first row
    copies: Buffer = Buffer.zeros(b"i", points.count)
    kept: Buffer = Buffer(b"i", points.count)
    tags: Buffer = Buffer.zeros(b"d", points.count)
    if outcomes is not None:
        for row in range(points.count):
            tags.doubles[row] = outcomes.doubles[row] if outcomes.item_bytes == 8 else outcomes.ints[row]
    tag_words = cast(pointer[Bits], tags.doubles)
    dims, words = points.dims, cast(pointer[Bits], points.values.doubles)
    count: Size = 0
    with nogil:
        for row in range(points.count):
            code: Bits = _hash(words + row * dims, dims) + _hash(tag_words + row, 1) * SCATTER
            slot: Size = code >> (64 - table_bits)
            while table.ints[slot] >= 0 and (
                memcmp(words + row * dims, words + table.ints[slot] * dims, dims * 8) != 0
                or tag_words[row] != tag_words[table.ints[slot]]
            ):
                slot = (slot + 1) & (table.size - 1)
            if table.ints[slot] < 0:
                table.ints[slot] = row
            copies.ints[table.ints[slot]] += 1
            kept.ints[count] = row
            count += copies.ints[table.ints[slot]] <= most
    kept.resize(count)
    return kept
