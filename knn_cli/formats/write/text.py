"""Writes batches of answers as text."""

from __future__ import annotations

from cython import (
    NULL,
    Py_ssize_t as Size,
    cast,
    cclass,
    cfunc,
    exceptval,
    final,
    inline,
    longlong,
    nogil,
    p_char,
    p_uchar,
)
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.intrinsics import prefetch
from cython.cimports.knn_cli.core.neighbours import Neighbours
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.knn_cli.formats.write.number_printer import (
    NUMBER_BYTES,
    write_canonical,
    write_shortest,
    write_whole,
)
from cython.cimports.libc.math import isnan
from cython.cimports.libc.string import memcpy, strlen

HEADING_START, HEADING_END = b"the closest ", b" points are:\n"


@inline
@cfunc
@nogil
@exceptval(check=False)
def _append(out: p_uchar, text: p_uchar, length: Size) -> p_uchar:
    memcpy(out, text, length)
    return out + length


def closest_text(
    points: Points, written: Buffer | None, written_at: Buffer | None, found: Neighbours
) -> bytes:
    """The heading and the points for each query. `written` is as `Rows` keeps it."""
    dims, values = points.dims, points.values.doubles
    spellings = cast(Buffer, written).chars if written is not None else NULL
    places = cast(Buffer, written_at).longs if written_at is not None else NULL
    before, after = HEADING_START, HEADING_END
    heading_start, heading_end = cast(p_uchar, before), cast(p_uchar, after)
    start_length, end_length = len(before), len(after)

    room: Size = (found.size * 2 + found.rows.size * dims) * NUMBER_BYTES
    for query in range(found.size if places else 0):
        for slot in range(found.starts.longs[query], found.starts.longs[query] + found.counts.ints[query]):
            for at in range(found.rows.ints[slot] * dims, (found.rows.ints[slot] + 1) * dims):
                room += strlen(cast(p_char, spellings + places[at]))
    text: Buffer = Buffer(b"B", room)
    out = text.chars
    with nogil:
        for query in range(found.size):
            out = write_whole(_append(out, heading_start, start_length), found.counts.ints[query])
            out = _append(out, heading_end, end_length)
            for slot in range(
                found.starts.longs[query], found.starts.longs[query] + found.counts.ints[query]
            ):
                prefetch(values + found.rows.ints[slot + 8] * dims)
                for at in range(found.rows.ints[slot] * dims, (found.rows.ints[slot] + 1) * dims):
                    if places and places[at]:
                        out = write_canonical(out, spellings + places[at])
                    else:
                        out = write_whole(out, cast(longlong, values[at]))
                    out[0] = ord(" ")
                    out += 1
                out[-1] = ord("\n")
    return text.up_to(out)


@final
@cclass
class LabelLines:
    """Writes class numbers as their names, one a line; -1 is written as `none`."""

    text: bytes
    starts: Buffer

    def __init__(self, names: list[bytes], none: bytes) -> None:
        lines = [none, *names]
        self.text = b"\n".join(lines) + b"\n"
        self.starts = Buffer.zeros(b"l", len(lines) + 1)
        for at in range(len(lines)):
            self.starts.longs[at + 1] = self.starts.longs[at] + len(lines[at]) + 1

    def write(self, classes: Buffer) -> bytes:
        starts, names = self.starts.longs + 1, cast(p_uchar, self.text)
        room: Size = 0
        for at in range(classes.size):
            room += starts[classes.ints[at] + 1] - starts[classes.ints[at]]
        text: Buffer = Buffer(b"B", room)
        out = text.chars
        with nogil:
            for at in range(classes.size):
                start = starts + classes.ints[at]
                out = _append(out, names + start[0], start[1] - start[0])
        return text.up_to(out)


def number_lines(values: Buffer, none: bytes) -> bytes:
    """One number a line; NaN is written as `none`."""
    none_text, none_length = cast(p_uchar, none), len(none)
    text: Buffer = Buffer(b"B", values.size * (NUMBER_BYTES + none_length))
    out = text.chars
    with nogil:
        for at in range(values.size):
            value = values.doubles[at]
            out = _append(out, none_text, none_length) if isnan(value) else write_shortest(out, value)
            out[0] = ord("\n")
            out += 1
    return text.up_to(out)
