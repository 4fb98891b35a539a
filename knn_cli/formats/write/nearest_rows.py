"""Writes a table's nearest rows: as CSV, a line for each neighbour, or as JSON, an object for each query."""

from __future__ import annotations

from cython import (
    Py_ssize_t as Size,
    bint,
    cast,
    cclass,
    cfunc,
    declare,
    exceptval,
    final,
    inline,
    nogil,
    p_const_char,
    p_uchar,
)
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.neighbours import Neighbours
from cython.cimports.knn_cli.core.strings import Strings
from cython.cimports.knn_cli.formats.write.number_printer import NUMBER_BYTES, write_shortest, write_integer
from cython.cimports.libc.string import memcpy, strlen

from knn_cli.core.problem import Result, Lookup

CSV_HEADER = b"query,rank,neighbour,distance\n"
PLAIN_BYTES = declare(Size, 100)  # a line's or an object's keys, punctuation and row numbers


@inline
@cfunc
@nogil
@exceptval(check=False)
def _put(out: p_uchar, text: p_const_char) -> p_uchar:
    return cast(p_uchar, memcpy(out, text, strlen(text))) + cast(Size, strlen(text))


@final
@cclass
class Names:
    """Rows go by their `names`, or else by their number from 1. With `numbers`, point i is that row."""

    names: Strings
    numbers: Buffer

    def __init__(self, names: Strings | None, numbers: Buffer | None, as_json: bint) -> None:
        self.numbers = cast(Buffer, numbers)
        if names is not None and as_json:
            from knn_cli.formats.write.json_lines import json_strings

            self.names = json_strings(names)
        elif names is not None:
            from knn_cli.formats.write.csv_lines import csv_strings

            self.names = csv_strings(names)

    @inline
    @cfunc
    @nogil
    @exceptval(-1, check=False)
    def row_of(self, point: Size) -> Size:
        return point if self.numbers is None else self.numbers.ints[point]

    @inline
    @cfunc
    @nogil
    @exceptval(-1, check=False)
    def length(self, point: Size) -> Size:
        """Beyond that of a number."""
        return 0 if self.names is None else self.names.length(self.row_of(point))

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def write(self, out: p_uchar, point: Size) -> p_uchar:
        row = self.row_of(point)
        return write_integer(out, row + 1) if self.names is None else self.names.write(out, row)


@final
@cclass
class NearestRows:
    points: Names
    queries: Names

    def __init__(self, lookup: Lookup, as_json: bint) -> None:
        self.points = Names(lookup.names, lookup.numbers, as_json)
        self.queries = (
            self.points if lookup.queries is lookup.points else Names(lookup.query_names, None, as_json)
        )

    @cfunc
    def room(self, found: Neighbours, first: Size, name_a_line: bint) -> Buffer:
        size: Size = 0
        with nogil:
            for query in range(found.size):
                start, count = found.starts.longs[query], found.counts.ints[query]
                size += (count if name_a_line else 1) * self.queries.length(first + query) + PLAIN_BYTES
                size += count * (PLAIN_BYTES // 2 + NUMBER_BYTES)
                for slot in range(start, start + count):
                    size += self.points.length(found.rows.ints[slot])
        return Buffer(b"B", size + PLAIN_BYTES)

    def csv(self, answers: Result) -> bytes:
        found: Neighbours = answers.found
        first: Size = answers.first
        text: Buffer = self.room(found, first, True)
        out = text.chars
        with nogil:
            for query in range(found.size):
                start = found.starts.longs[query]
                for rank in range(found.counts.ints[query]):
                    out = _put(
                        write_integer(_put(self.queries.write(out, first + query), b","), rank + 1), b","
                    )
                    out = _put(self.points.write(out, found.rows.ints[start + rank]), b",")
                    distance = found.metric.distance(found.distances.doubles[start + rank])
                    out = _put(write_shortest(out, distance), b"\n")
        return text.up_to(out)

    def json(self, answers: Result) -> bytes:
        found: Neighbours = answers.found
        ties: Buffer = answers.ties
        first: Size = answers.first
        text: Buffer = self.room(found, first, False)
        out = text.chars
        with nogil:
            for query in range(found.size):
                start = found.starts.longs[query]
                end = start + found.counts.ints[query]
                out = _put(self.queries.write(_put(out, b'{"query": '), first + query), b', "answer": [')
                for slot in range(start, end):
                    out = self.points.write(_put(out, b", ") if slot > start else out, found.rows.ints[slot])
                out = _put(out, b'], "rows": [')
                for slot in range(start, end):
                    out = _put(out, b", ") if slot > start else out
                    out = write_integer(out, self.points.row_of(found.rows.ints[slot]) + 1)
                out = _put(out, b'], "distances": [')
                for slot in range(start, end):
                    out = _put(out, b", ") if slot > start else out
                    out = write_shortest(out, found.metric.distance(found.distances.doubles[slot]))
                out = (
                    _put(out, b'], "tie": true}\n') if ties.ints[query] else _put(out, b'], "tie": false}\n')
                )
        return text.up_to(out)
