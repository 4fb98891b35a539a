"""Writes answers as the judge formats want them."""

from __future__ import annotations

from cython import cast, cclass, final, nogil, p_char, p_uchar
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.neighbours import Neighbours
from cython.cimports.knn_cli.formats.write.number_printer import NUMBER_BYTES, write_shortest, write_whole
from cython.cimports.knn_cli.formats.write.pieces import Coordinates, Strings
from cython.cimports.libc.math import isnan
from cython.cimports.libc.string import memcpy

from knn_cli.core.problem import Answers, Case, Labels, Prediction

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

HEADING_START, HEADING_END = b"the closest ", b" points are:\n"


@final
@cclass
class PointLines:
    """A heading and the points for each query."""

    coordinates: Coordinates

    def __init__(self, case: Case) -> None:
        self.coordinates = Coordinates(case)

    def write(self, answers: Answers) -> bytes:
        found: Neighbours = answers.found
        before: bytes = HEADING_START
        after: bytes = HEADING_END
        start, end = cast(p_char, before), cast(p_char, after)
        start_length, end_length = len(before), len(after)
        room = found.size * (start_length + NUMBER_BYTES + end_length) + self.coordinates.room_for(found)
        text: Buffer = Buffer(b"B", room)
        out = text.chars
        with nogil:
            for query in range(found.size):
                memcpy(out, start, start_length)
                out = write_whole(out + start_length, found.counts.ints[query])
                memcpy(out, end, end_length)
                out = self.coordinates.write(out + end_length, found, query, False)
        return text.up_to(out)


@final
@cclass
class LabelLines:
    names: Strings

    def __init__(self, labels: Labels, none: bytes) -> None:
        self.names = Strings(labels.names, none)

    def write(self, answers: Answers) -> bytes:
        classes: Buffer = answers.predictions
        text: Buffer = Buffer(b"B", self.names.room_for(classes) + classes.size)
        out = text.chars
        with nogil:
            for at in range(classes.size):
                out = self.names.write(out, classes.ints[at]) + 1
                out[-1] = ord("\n")
        return text.up_to(out)


@final
@cclass
class MeanLines:
    none: bytes

    def __init__(self, none: bytes) -> None:
        self.none = none

    def write(self, answers: Answers) -> bytes:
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


def text_writer(problem: Case | Prediction, none: bytes) -> Callable[[Answers], bytes]:
    """`none` is the answer to a query without neighbours."""
    if isinstance(problem, Case):
        return PointLines(problem).write
    outcomes = problem.training.outcomes
    return LabelLines(outcomes, none).write if isinstance(outcomes, Labels) else MeanLines(none).write
