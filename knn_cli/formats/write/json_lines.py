"""Writes answers as JSON, one object a query, with what led to each."""

from __future__ import annotations

from json.encoder import encode_basestring_ascii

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
from cython.cimports.knn_cli.formats.write.coordinates import Coordinates
from cython.cimports.knn_cli.formats.write.number_printer import NUMBER_BYTES, write_shortest, write_integer
from cython.cimports.libc.math import isnan
from cython.cimports.libc.string import memcpy, strlen

from knn_cli.core.problem import Result, Case, Labels, Prediction

LINE_BYTES = declare(Size, 256)  # an object's keys, punctuation and single numbers


def json_strings(texts: Strings) -> Strings:
    return Strings.of(
        [encode_basestring_ascii(text.decode(errors="backslashreplace")).encode() for text in texts]
    )


@inline
@cfunc
@nogil
@exceptval(check=False)
def _put(out: p_uchar, text: p_const_char) -> p_uchar:
    memcpy(out, text, strlen(text))
    return out + cast(Size, strlen(text))


@final
@cclass
class JsonLines:
    """Without `has_rows` the neighbours are no rows of the input, but class centres."""

    case_number: Size
    has_rows: bint
    coordinates: Coordinates
    names: Strings

    def __init__(self, problem: Case | Prediction, case_number: Size, has_rows: bint) -> None:
        self.case_number, self.has_rows = case_number, has_rows
        if isinstance(problem, Case):
            self.coordinates = Coordinates(problem)
        elif isinstance(problem.training.outcomes, Labels):
            self.names = json_strings(problem.training.outcomes.names)

    def write(self, answers: Result) -> bytes:
        found: Neighbours = answers.found
        ties: Buffer = answers.ties
        first: Size = answers.first
        room: Size = found.size * LINE_BYTES + 2 * found.rows.size * NUMBER_BYTES
        # Each of these is read only where it applies.
        predictions: Buffer = ties
        starts: Buffer = ties
        counts: Buffer = ties
        classes: Buffer = ties
        weights: Buffer = ties
        if self.coordinates is not None:
            room += self.coordinates.room_for(found)
        else:
            predictions = answers.predictions
        if self.names is not None:
            votes = answers.votes
            starts, counts, classes, weights = votes.starts, votes.counts, votes.classes, votes.weights
            room += (
                self.names.room_for(predictions) + self.names.room_for(classes) + classes.size * NUMBER_BYTES
            )
        text: Buffer = Buffer(b"B", room)
        out = text.chars
        with nogil:
            for query in range(found.size):
                out += self.write_answer(out, found, predictions, query, first + query + 1)
                if self.has_rows:
                    out += self.write_neighbours(out, found, query, True)
                out += self.write_neighbours(out, found, query, False)
                if self.names is not None:
                    out = _put(out, b', "votes": {')
                    for at in range(starts.longs[query], starts.longs[query] + counts.ints[query]):
                        out = _put(out, b", ") if at > starts.longs[query] else out
                        out = _put(self.names.write(out, classes.ints[at]), b": ")
                        out = write_shortest(out, weights.doubles[at])
                    out = _put(out, b"}")
                out = _put(out, b', "tie": true}\n') if ties.ints[query] else _put(out, b', "tie": false}\n')
        return text.up_to(out)

    @cfunc
    @nogil
    @exceptval(-1, check=False)
    def write_answer(
        self, start: p_uchar, found: Neighbours, predictions: Buffer, query: Size, number: Size
    ) -> Size:
        """Returns the length, as does `write_neighbours`."""
        out = _put(start, b"{")
        if self.coordinates is not None:
            out = _put(write_integer(_put(out, b'"case": '), self.case_number), b", ")
        out = _put(write_integer(_put(out, b'"query": '), number), b', "answer": ')
        if self.coordinates is not None:
            return _put(self.coordinates.write(_put(out, b"["), found, query, True), b"]") - start
        if self.names is not None:
            voted = predictions.ints[query]
            return (self.names.write(out, voted) if voted >= 0 else _put(out, b"null")) - start
        mean = predictions.doubles[query]
        return (_put(out, b"null") if isnan(mean) else write_shortest(out, mean)) - start

    @cfunc
    @nogil
    @exceptval(-1, check=False)
    def write_neighbours(self, start: p_uchar, found: Neighbours, query: Size, as_rows: bint) -> Size:
        out = _put(start, b', "rows": [') if as_rows else _put(start, b', "distances": [')
        first = found.starts.longs[query]
        for slot in range(first, first + found.counts.ints[query]):
            out = _put(out, b", ") if slot > first else out
            if as_rows:
                out = write_integer(out, found.rows.ints[slot] + 1)
            else:
                out = write_shortest(out, found.metric.distance(found.distances.doubles[slot]))
        return _put(out, b"]") - start
