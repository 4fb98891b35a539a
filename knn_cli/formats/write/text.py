"""Writes answers as the judge formats want them."""

from __future__ import annotations

from cython import Py_ssize_t as Size, cast, cclass, declare, final, nogil, p_uchar
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.neighbours import Neighbours
from cython.cimports.knn_cli.core.strings import Strings
from cython.cimports.knn_cli.formats.write.coordinates import Coordinates
from cython.cimports.knn_cli.formats.write.number_printer import NUMBER_BYTES, write_shortest, write_integer
from cython.cimports.knn_cli.formats.write.text import HEADING_BYTES
from cython.cimports.libc.math import isnan
from cython.cimports.libc.string import memcpy

from knn_cli.core.problem import Result, Case, Labels, Prediction

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

HEADING_START, HEADING_END = b"the closest ", b" points are:\n"
BEFORE_COUNT = declare(Strings, Strings.of([HEADING_START]))
AFTER_COUNT = declare(Strings, Strings.of([HEADING_END]))
assert len(HEADING_START) + NUMBER_BYTES + len(HEADING_END) <= HEADING_BYTES


def write_heading(out: p_uchar, count: Size) -> p_uchar:
    return AFTER_COUNT.write(write_integer(BEFORE_COUNT.write(out, 0), count), 0)


@final
@cclass
class PointLines:
    """A heading and the points for each query."""

    coordinates: Coordinates

    def __init__(self, case: Case) -> None:
        self.coordinates = Coordinates(case)

    def write(self, answers: Result) -> bytes:
        found: Neighbours = answers.found
        text: Buffer = Buffer(b"B", found.size * HEADING_BYTES + self.coordinates.room_for(found))
        out = text.chars
        with nogil:
            for query in range(found.size):
                out = self.coordinates.write(
                    write_heading(out, found.counts.ints[query]), found, query, False
                )
        return text.up_to(out)


@final
@cclass
class LabelLines:
    names: Strings
    none: Strings

    def __init__(self, labels: Labels, none: bytes) -> None:
        self.names, self.none = labels.names, Strings.of([none])

    def write(self, answers: Result) -> bytes:
        classes: Buffer = answers.predictions
        text: Buffer = Buffer(b"B", self.names.room_for(classes) + classes.size * (1 + self.none.length(0)))
        out = text.chars
        with nogil:
            for at in range(classes.size):
                voted = classes.ints[at]
                out = (self.names.write(out, voted) if voted >= 0 else self.none.write(out, 0)) + 1
                out[-1] = ord("\n")
        return text.up_to(out)


@final
@cclass
class MeanLines:
    none: bytes

    def __init__(self, none: bytes) -> None:
        self.none = none

    def write(self, answers: Result) -> bytes:
        means: Buffer = answers.predictions
        none, none_length = cast(p_uchar, self.none), len(self.none)
        text: Buffer = Buffer(b"B", means.size * (NUMBER_BYTES + none_length))
        out = text.chars
        with nogil:
            for at in range(means.size):
                if isnan(means.doubles[at]):
                    memcpy(out, none, none_length)
                    out += none_length + 1
                else:
                    out = write_shortest(out, means.doubles[at]) + 1
                out[-1] = ord("\n")
        return text.up_to(out)


def text_writer(problem: Case | Prediction, none: bytes) -> Callable[[Result], bytes]:
    """`none` is the answer to a query without neighbours."""
    if isinstance(problem, Case):
        return PointLines(problem).write
    outcomes = problem.training.outcomes
    return LabelLines(outcomes, none).write if isinstance(outcomes, Labels) else MeanLines(none).write
