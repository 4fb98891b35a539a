"""Prints a case's points with exactly the values that were written."""

from __future__ import annotations

from cython import NULL, Py_ssize_t as Size, bint, cast, longlong, p_char, p_uchar
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.intrinsics import prefetch
from cython.cimports.knn_cli.core.neighbours import Neighbours
from cython.cimports.knn_cli.formats.write.number_printer import NUMBER_BYTES, write_canonical, write_integer
from cython.cimports.libc.string import strlen

from knn_cli.core.problem import Case


class Coordinates:
    def __init__(self, case: Case) -> None:
        self.values, self.dims = case.points.values, case.points.dims
        self.written, self.written_at = cast(Buffer, case.written), cast(Buffer, case.written_at)

    def room_for(self, found: Neighbours) -> Size:
        room: Size = found.rows.size * (self.dims + 1) * NUMBER_BYTES
        for query in range(found.size if self.written is not None else 0):
            for slot in range(
                found.starts.longs[query], found.starts.longs[query] + found.counts.ints[query]
            ):
                for at in range(found.rows.ints[slot] * self.dims, (found.rows.ints[slot] + 1) * self.dims):
                    room += strlen(cast(p_char, self.written.chars + self.written_at.longs[at]))
        return room

    def write(self, out: p_uchar, found: Neighbours, query: Size, as_json: bint) -> p_uchar:
        """The query's neighbours: a line each, or a JSON array each with commas between."""
        dims, values = self.dims, self.values.doubles
        places = self.written_at.longs if self.written is not None else NULL
        rows, count = found.rows.ints + found.starts.longs[query], found.counts.ints[query]
        for rank in range(count):
            prefetch(values + rows[rank + 8] * dims)
            if as_json:
                out[0] = ord("[")
                out += 1
            for at in range(rows[rank] * dims, (rows[rank] + 1) * dims):
                if places and places[at]:
                    out = write_canonical(out, self.written.chars + places[at])
                else:
                    out = write_integer(out, cast(longlong, values[at]))
                out[0] = ord(",")
                out += as_json
                out[0] = ord(" ")
                out += 1
            if as_json:
                out[-2], out[-1], out[0] = ord("]"), ord(","), ord(" ")
                out += 1 if rank + 1 < count else -1
            else:
                out[-1] = ord("\n")
        return out
