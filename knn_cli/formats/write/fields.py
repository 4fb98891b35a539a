"""The pieces that an output record is made of. Each field prints one thing about a query or a neighbour.

Fields hold what is fixed for a problem, and read the rest from a `Draft`, so threads can share them.
Every `write` takes the position to write at, `out`, and returns the end of what it wrote. At least
NUMBER_BYTES are free at `out`, and it must ask the draft to reserve any more. NULL stands for an exception.
fields.pxd declares the classes' attributes.
"""

from __future__ import annotations

from cython import (
    NULL,
    Py_ssize_t as Size,
    cast,
    gil,
    longlong,
    nogil,
    p_char,
    p_uchar,
    p_void,
    pointer,
    sizeof,
    void,
)
from cython.cimports.knn_cli.core.buffer import AHEAD, Buffer
from cython.cimports.knn_cli.core.intrinsics import prefetch
from cython.cimports.knn_cli.core.neighbours import Neighbours
from cython.cimports.knn_cli.core.strings import Strings
from cython.cimports.knn_cli.formats.write.fields import SHORT_TEXT, Step
from cython.cimports.knn_cli.formats.write.number_printer import (
    NUMBER_BYTES,
    write_canonical,
    write_integer,
    write_integers,
    write_shortest,
)
from cython.cimports.libc.math import isnan
from cython.cimports.libc.string import memcpy, memset, strlen

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.core.dataset import Dataset
    from knn_cli.core.result import Result


class Draft:
    """The text of one result while it is written, with the query and the neighbour whose turn it is."""

    def __init__(self, result: Result, capacity: Size) -> None:
        self.text, self.scratch = Buffer(b"B", capacity), Buffer(b"d")
        self.end = self.text.chars + capacity
        self.query = self.slot = 0
        self.first_query, self.neighbours = result.first_query, result.neighbours
        self.predictions, self.ties = cast(Buffer, result.predictions), cast(Buffer, result.ties)
        self.ranks = cast(Buffer, result.ranks)
        self.vote_starts = self.vote_counts = self.vote_classes = self.vote_weights = cast(Buffer, None)
        if votes := result.votes:
            self.vote_starts, self.vote_counts = votes.starts, votes.counts
            self.vote_classes, self.vote_weights = votes.classes, votes.weights

    def reserve(self, out: p_uchar, size: Size) -> p_uchar:
        """Make sure that `size` bytes and a number fit at `out`, and return `out`, which may have moved."""
        return out if size + NUMBER_BYTES <= self.end - out else self.grow(out, size + NUMBER_BYTES)

    def grow(self, out: p_uchar, size: Size) -> p_uchar:
        """Enlarge the text to hold `size` more bytes at `out`, and return where `out` has moved to."""
        used = out - self.text.chars
        with gil:
            self.text.resize(used + size)
        self.end = self.text.chars + self.text.capacity
        return self.text.chars + used

    def put(self, out: p_uchar, text: p_uchar, length: Size) -> p_uchar:
        """Copy text to `out` and return its end, where a number will still fit.

        The text must lie in a Buffer, because a short one is read beyond its end, into the padding.
        """
        out = self.reserve(out, length)
        memcpy(out, text, SHORT_TEXT)
        if length > SHORT_TEXT:
            memcpy(out, text, length)
        return out + length

    def put_string(self, out: p_uchar, strings: Strings, index: Size) -> p_uchar:
        """Copy strings[index] to `out` and return its end, where a number will still fit."""
        edges = strings.edges.longs + 2 * index
        return self.put(out, strings.text.chars + edges[0], edges[1] - edges[0])


class Field:
    """Something that is printed for each query, or inside `EachNeighbour` for each neighbour."""

    def likely_bytes(self, times: int, neighbours: int) -> int:
        """Return a generous guess at the bytes that printing so many times takes, with so many neighbours.

        It sets a draft's first size. A draft that is too small costs a copy, and a wait for the GIL.
        """
        return times * NUMBER_BYTES

    def write(self, draft: Draft, out: p_uchar) -> p_uchar:
        """Print this field for the draft's query or neighbour."""
        return out


class Sequence(Field):
    """Fixed text and fields, one after another."""

    def __init__(self, *parts: bytes | Field) -> None:
        self.parts = parts
        texts: list[bytes] = [b""]
        fields: list[Field] = []
        for part in parts:
            if isinstance(part, bytes):
                texts[-1] += part
            else:
                fields.append(part)
                texts.append(b"")
        self.texts, self.step_count = Strings.of(texts), len(texts)
        self.steps = Buffer(b"B", self.step_count * sizeof(Step))
        for at in range(self.step_count):
            step = cast(pointer[Step], self.steps.chars) + at
            step.text, step.length = self.texts.at(at), self.texts.length(at)
            step.field = cast(p_void, fields[at]) if at < len(fields) else NULL

    def likely_bytes(self, times: int, neighbours: int) -> int:
        """Add up the parts."""
        fields = [part for part in self.parts if isinstance(part, Field)]
        return times * self.texts.text.size + sum([field.likely_bytes(times, neighbours) for field in fields])

    def write_parts(self, draft: Draft, out: p_uchar) -> p_uchar:
        """Print each part once."""
        step = cast(pointer[Step], self.steps.chars)
        while step.field:
            out = cast(Field, step.field).write(draft, draft.put(out, step.text, step.length))
            step += 1
        return draft.put(out, step.text, step.length)

    def write(self, draft: Draft, out: p_uchar) -> p_uchar:
        """Print the parts for the draft's query."""
        return self.write_parts(draft, out)

    def text_of(self, result: Result) -> memoryview:
        """Return the parts, printed for each of the result's queries. A memoryview spares a copy."""
        neighbours: Neighbours = result.neighbours
        capacity = self.likely_bytes(neighbours.size, neighbours.rows.size)
        draft: Draft = Draft(result, capacity + 2 * NUMBER_BYTES)
        out = draft.text.chars
        with nogil:
            for query in range(neighbours.size):
                draft.query = query
                out = self.write_parts(draft, out)
        draft.text.size = out - draft.text.chars
        return memoryview(draft.text)  # type: ignore[arg-type]


class EachNeighbour(Sequence):
    """Fixed text and fields, repeated for each of the query's neighbours with `separator` in between."""

    def __init__(self, *parts: bytes | Field, separator: bytes = b"") -> None:
        Sequence.__init__(self, *parts)
        self.separator = Strings.of([separator])

    def likely_bytes(self, times: int, neighbours: int) -> int:
        """Count the parts once for each neighbour."""
        return Sequence.likely_bytes(self, neighbours, neighbours) + neighbours * self.separator.text.size

    def write(self, draft: Draft, out: p_uchar) -> p_uchar:
        """Print the parts for each neighbour."""
        first, separator_length = draft.neighbours.starts.longs[draft.query], self.separator.text.size
        for slot in range(first, first + draft.neighbours.counts.ints[draft.query]):
            if separator_length and slot > first:
                out = draft.put(out, self.separator.text.chars, separator_length)
            draft.slot = slot
            out = self.write_parts(draft, out)
        return out


class RowName(Field):
    """A row's entry in `names`, which must be escaped already, or else its source row from 1."""

    def __init__(self, rows: Dataset, names: Strings | None = None) -> None:
        self.source_rows, self.names = cast(Buffer, rows.source_rows), cast(Strings, names)

    def likely_bytes(self, times: int, neighbours: int) -> int:
        """Allow for a number, or for a little more than the names' mean length."""
        return times * (NUMBER_BYTES if self.names is None else self.names.mean_length() + 2)

    def source_row(self, row: Size) -> Size:
        """Return that row's position in the input."""
        return row if self.source_rows is None else self.source_rows.ints[row]

    def write_row(self, draft: Draft, out: p_uchar, row: Size) -> p_uchar:
        """Print the name of that row."""
        source_row = self.source_row(row)
        if self.names is None:
            return write_integer(out, source_row + 1)
        return draft.put_string(out, self.names, source_row)


class QueryName(RowName):
    """The name or the number of the query."""

    def write(self, draft: Draft, out: p_uchar) -> p_uchar:
        """Print the name of the draft's query."""
        return self.write_row(draft, out, draft.first_query + draft.query)


class NeighbourName(RowName):
    """The name or the number of the neighbour."""

    def write(self, draft: Draft, out: p_uchar) -> p_uchar:
        """Print the name of the draft's neighbour."""
        rows = draft.neighbours.rows.ints + draft.slot
        if self.names is not None:
            self.prefetch_names(rows[AHEAD // 4], rows[AHEAD // 2])
        return self.write_row(draft, out, rows[0])

    def prefetch_names(self, soon: Size, later: Size) -> void:
        """Prefetch one row's name and another's edges. They come from slots that may hold anything."""
        row_count = self.names.count if self.source_rows is None else self.source_rows.size
        if 0 <= soon < row_count and 0 <= later < row_count:
            prefetch(self.names.edges.longs + 2 * self.source_row(later))
            prefetch(self.names.text.chars + self.names.edges.longs[2 * self.source_row(soon)])


class NeighbourCount(Field):
    """How many neighbours the query has."""

    def write(self, draft: Draft, out: p_uchar) -> p_uchar:
        """Print how many neighbours were found for the draft's query."""
        return write_integer(out, draft.neighbours.counts.ints[draft.query])


class Rank(Field):
    """The neighbour's position in its query's list, from 1, unless the result gives it a rank."""

    def write(self, draft: Draft, out: p_uchar) -> p_uchar:
        """Print the rank of the draft's neighbour."""
        if draft.ranks is not None:
            return write_integer(out, draft.ranks.ints[draft.slot])
        return write_integer(out, draft.slot - draft.neighbours.starts.longs[draft.query] + 1)


class Distance(Field):
    """The neighbour's distance from the query."""

    def write(self, draft: Draft, out: p_uchar) -> p_uchar:
        """Print the distance as users see it, in the fewest digits that read back exactly."""
        reduced = draft.neighbours.distances.doubles[draft.slot]
        return write_shortest(out, draft.neighbours.metric.distance(reduced))


class Coordinates(Field):
    """The neighbour's coordinates, with exactly the values that were written, and `separator` in between."""

    def __init__(self, reference: Dataset, separator: bytes) -> None:
        if not 1 <= len(separator) <= 2:
            raise ValueError("the separator has one or two bytes")
        self.values, self.dims = reference.points.values, reference.points.dims
        self.separator = Buffer.of(b"B", list(separator))
        self.spelling_text = self.spelling_starts = cast(Buffer, None)
        if spellings := reference.spellings:
            self.spelling_text, self.spelling_starts = spellings.text, spellings.starts

    def likely_bytes(self, times: int, neighbours: int) -> int:
        """Allow for a number on each axis."""
        return times * self.dims * NUMBER_BYTES

    def write(self, draft: Draft, out: p_uchar) -> p_uchar:
        """Print each coordinate from its recorded spelling if it has one, and otherwise as an integer."""
        dims, values, rows = self.dims, self.values.doubles, draft.neighbours.rows.ints + draft.slot
        separator, separator_length = self.separator.chars, self.separator.size
        prefetch(values + rows[AHEAD // 4] * dims)  # past the last slot, this reads the buffer's padding
        out = draft.reserve(out, dims * NUMBER_BYTES)
        if self.spelling_text is None:
            return (
                write_integers(out, values + rows[0] * dims, dims, separator, separator_length)
                - separator_length
            )
        starts = self.spelling_starts.longs
        for at in range(rows[0] * dims, (rows[0] + 1) * dims):
            if starts[at]:
                token = self.spelling_text.chars + starts[at]
                out = write_canonical(
                    draft.reserve(out, strlen(cast(p_char, token)) + dims * NUMBER_BYTES), token
                )
            else:
                out = write_integer(out, cast(longlong, values[at]))
            memcpy(out, separator, 2)
            out += separator_length
        return out - separator_length


class PredictedLabel(Field):
    """The name of the class that won the vote, or `none`. Both must be escaped already."""

    def __init__(self, names: Strings, none: bytes) -> None:
        self.names, self.none = names, Strings.of([none])

    def likely_bytes(self, times: int, neighbours: int) -> int:
        """Allow for a little more than the labels' mean length."""
        return times * (self.names.mean_length() + 2)

    def write(self, draft: Draft, out: p_uchar) -> p_uchar:
        """Print the query's label, or `none` if it has no neighbours."""
        winner = draft.predictions.ints[draft.query]
        return (
            draft.put_string(out, self.names, winner) if winner >= 0 else draft.put_string(out, self.none, 0)
        )


class PredictedMean(Field):
    """The mean of the neighbours' targets, or `none`, which must be escaped already."""

    def __init__(self, none: bytes) -> None:
        self.none = Strings.of([none])

    def write(self, draft: Draft, out: p_uchar) -> p_uchar:
        """Print the query's mean, or `none` if it has no neighbours."""
        mean = draft.predictions.doubles[draft.query]
        return draft.put_string(out, self.none, 0) if isnan(mean) else write_shortest(out, mean)


class HasTie(Field):
    """`true` if another answer is as good, and otherwise `false`."""

    def __init__(self) -> None:
        self.words = Strings.of([b"false", b"true"])

    def write(self, draft: Draft, out: p_uchar) -> p_uchar:
        """Print a JSON boolean. The result must hold its ties."""
        return draft.put_string(out, self.words, draft.ties.ints[draft.query] != 0)


class VoteWeights(Field):
    """The members of a JSON object that maps each voted class's name, quoted already, to its weight."""

    def __init__(self, names: Strings) -> None:
        self.names = names

    def likely_bytes(self, times: int, neighbours: int) -> int:
        """Allow for a class for each neighbour."""
        return neighbours * NUMBER_BYTES

    def write(self, draft: Draft, out: p_uchar) -> p_uchar:
        """Print the members without the braces around them. The result must hold its votes."""
        first = draft.vote_starts.longs[draft.query]
        for at in range(first, first + draft.vote_counts.ints[draft.query]):
            if at > first:
                out = cast(p_uchar, memcpy(draft.reserve(out, 2), b", ", 2)) + 2
            out = draft.put_string(out, self.names, draft.vote_classes.ints[at])
            out = cast(p_uchar, memcpy(draft.reserve(out, 2), b": ", 2)) + 2
            out = write_shortest(out, draft.vote_weights.doubles[at])
        return out


class VoteShares(Field):
    """A comma and a share of the vote for every class. The cells are empty for a query without neighbours."""

    def __init__(self, class_count: Size) -> None:
        self.class_count = class_count

    def likely_bytes(self, times: int, neighbours: int) -> int:
        """Allow for a share of 0 for each class, and another share for each neighbour."""
        return 2 * times * self.class_count + neighbours * NUMBER_BYTES

    def write(self, draft: Draft, out: p_uchar) -> p_uchar:
        """Print the shares in the order of the classes. The result must hold its votes."""
        if draft.scratch.size < self.class_count:
            with gil:
                draft.scratch.resize(self.class_count)
        weights, first, total = draft.scratch.doubles, draft.vote_starts.longs[draft.query], 0.0
        memset(weights, 0, self.class_count * draft.scratch.item_bytes)
        for at in range(first, first + draft.vote_counts.ints[draft.query]):
            weights[draft.vote_classes.ints[at]] = draft.vote_weights.doubles[at]
        for class_index in range(self.class_count):
            total += weights[class_index]
        for class_index in range(self.class_count):
            out = draft.reserve(out, 1)
            out[0] = ord(",")
            out = write_shortest(out + 1, weights[class_index] / total) if total else out + 1
        return out
