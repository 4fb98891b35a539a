"""Writes predictions as CSV: each query's name, its answer and, if asked, each class's share of the vote."""

from __future__ import annotations

from cython import Py_ssize_t as Size, bint, cast, cclass, cfunc, exceptval, final, p_uchar
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.strings import Strings
from cython.cimports.knn_cli.formats.write.number_printer import NUMBER_BYTES, write_shortest, write_integer
from cython.cimports.libc.math import isnan

from knn_cli.core.buffer import listed
from knn_cli.core.problem import Result, Labels, RowNames, Targets
from knn_cli.formats.write.csv_cells import csv_cell, csv_line


def csv_strings(texts: Strings) -> Strings:
    """As cells. Most need no change, which spares making an object of each."""
    plain: bint = True
    for number in range(texts.count):
        for at in range(texts.length(number)):
            byte = texts.at(number)[at]
            plain &= (
                ord("0") <= byte <= ord("9") or byte >= ord("A") or (at > 0 and ord("-") <= byte <= ord("/"))
            )
    if plain:
        return texts
    return Strings.of([csv_cell(text.decode(errors="backslashreplace")).encode() for text in texts])


@cfunc
@exceptval(check=False)
def _closed(out: p_uchar, byte: Size) -> p_uchar:
    out[0] = byte
    return out + 1


@final
@cclass
class CsvLines:
    """Without `row_names` the queries are numbered from 1."""

    heading: bytes
    row_names: Strings
    labels: Strings
    none: Strings
    has_shares: bint

    def __init__(
        self,
        outcomes: Labels | Targets,
        title: str,
        row_names: RowNames | None,
        none: bytes,
        has_shares: bint,
    ) -> None:
        self.none, self.has_shares = csv_strings(Strings.of([none])), has_shares
        titles = [row_names.title if row_names else "query", title or "prediction"]
        if row_names:
            self.row_names = csv_strings(row_names.names)
        if isinstance(outcomes, Labels):
            self.labels = csv_strings(outcomes.names)
            titles += [name.decode(errors="backslashreplace") for name in outcomes.names] * has_shares
        self.heading = csv_line(titles).encode() + b"\n"

    def header(self) -> bytes:
        return self.heading

    def write(self, answers: Result) -> bytes:
        predictions: Buffer = answers.predictions
        first: Size = answers.first
        shares: Buffer = Buffer.zeros(b"d", self.labels.count if self.has_shares else 0)
        room: Size = predictions.size * (2 * NUMBER_BYTES + self.none.length(0) + shares.size * NUMBER_BYTES)
        room += self.labels.room_for(predictions) if self.labels is not None else 0
        if self.row_names is not None:
            room += self.row_names.room_for(listed(range(first, first + predictions.size)))
        text: Buffer = Buffer(b"B", room)
        out = text.chars
        for query in range(predictions.size):
            number = first + query
            out = (
                write_integer(out, number + 1) if self.row_names is None else self.row_names.write(out, number)
            )
            out = _closed(out, ord(","))
            if isnan(predictions.doubles[query]) if self.labels is None else predictions.ints[query] < 0:
                out = self.none.write(out, 0)
            elif self.labels is None:
                out = write_shortest(out, predictions.doubles[query])
            else:
                out = self.labels.write(out, predictions.ints[query])
            if self.has_shares:
                out = self.write_shares(out, answers, query, shares)
            out = _closed(out, ord("\n"))
        return text.up_to(out)

    @cfunc
    def write_shares(self, out: p_uchar, answers: Result, query: Size, shares: Buffer) -> p_uchar:
        """Empty cells for a query without neighbours."""
        classes: Buffer = answers.votes.classes
        weights: Buffer = answers.votes.weights
        start = cast(Buffer, answers.votes.starts).longs[query]
        total = 0.0
        for at in range(start, start + cast(Buffer, answers.votes.counts).ints[query]):
            shares.doubles[classes.ints[at]] = weights.doubles[at]
        for voted in range(shares.size):
            total += shares.doubles[voted]
        for voted in range(shares.size):
            out = _closed(out, ord(","))
            out = write_shortest(out, shares.doubles[voted] / total) if total else out
            shares.doubles[voted] = 0
        return out
