"""Writes arrays of numbers: as rows of an input file, or as the insides of JSON arrays."""

from __future__ import annotations

from cython import bint, cast, declare, nogil, p_char
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.neighbours import Neighbours
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.knn_cli.formats.write.number_printer import NUMBER_BYTES, write_shortest, write_whole


def rows_text(rows: Points, last_on_own_line: bint = False) -> bytes:
    text: Buffer = Buffer(b"B", rows.values.size * NUMBER_BYTES)
    out = text.chars
    with nogil:
        for row in range(rows.count):
            for column in range(rows.dims):
                out = write_shortest(out, rows.values.doubles[row * rows.dims + column])
                out[0] = ord("\n") if column >= rows.dims - 1 - last_on_own_line else ord(" ")
                out += 1
    return text.up_to(out)


def neighbour_lists(found: Neighbours, of_rows: bint) -> list[bytes]:
    """For each query, its rows counted from 1 or else its true distances, with commas between."""
    text: Buffer = Buffer(b"B", found.rows.size * NUMBER_BYTES + found.size)
    out = text.chars
    with nogil:
        for query in range(found.size):
            start = found.starts.longs[query]
            for slot in range(start, start + found.counts.ints[query]):
                if slot > start:
                    out[0], out[1] = ord(","), ord(" ")
                    out += 2
                out = (
                    write_whole(out, found.rows.ints[slot] + 1)
                    if of_rows
                    else write_shortest(out, found.true_distance(slot))
                )
            out[0] = ord("\n")
            out += 1
    return text.up_to(out).splitlines()


def vote_lists(votes: Neighbours, keys: list[bytes]) -> list[bytes]:
    """For each query, the members of a JSON object. `votes` pairs each class with its votes."""
    number = declare("unsigned char[NUMBER_BYTES]")
    lists = []
    for query in range(votes.size):
        start = votes.starts.longs[query]
        members = [
            keys[votes.rows.ints[slot]]
            + cast(p_char, number)[: write_shortest(number, votes.distances.doubles[slot]) - number]
            for slot in range(start, start + votes.counts.ints[query])
        ]
        lists.append(b", ".join(members))
    return lists
