"""Judges printed lists of closest points against the neighbours that we found."""

from __future__ import annotations

from cython import (
    Py_ssize_t as Size,
    address,
    bint,
    cast,
    cclass,
    cfunc,
    declare,
    double,
    exceptval,
    final,
    int as int32,
    p_char,
    p_double,
    pointer,
    void,
)
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.neighbours import Neighbours
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.knn_cli.formats.scan.number_parser import INTEGER, TOO_LONG, WORD, read_token
from cython.cimports.knn_cli.judge.check.printed import Printed
from cython.cimports.knn_cli.search.exact.error_models import ErrorModel, Interval
from cython.cimports.knn_cli.search.kernels.distances import distances_from
from cython.cimports.knn_cli.search.kernels.duplicates import PointTable
from cython.cimports.libc.string import memcmp

from knn_cli.core.errors import counted, quoted
from knn_cli.core.result import Result
from knn_cli.formats.hdu import HEADING_END, HEADING_START
from knn_cli.judge.check.point_diagnoses import PointDiagnoses
from knn_cli.judge.check.rejections import Malformed, Rejection
from knn_cli.judge.check.rules import CheckRules
from knn_cli.solve.solver import Solver

HEADING_WORDS: list[bytes] = [*HEADING_START.split(), b"", *HEADING_END.split()]  # the gap is the count


@final
@cclass
class PointListComparator:
    """A list is right if no point is printed while one that is surely nearer is still missing."""

    solver: Solver
    diagnoses: PointDiagnoses
    case_number: Size
    own_ties: bint
    plain_integers: bint
    error_model: ErrorModel
    table: PointTable
    points: Points
    ranked_points: Points
    ranked_queries: Points
    # By each distinct point's first row: how often it was printed, and how many of those our list has met.
    printed_times: Buffer
    met_times: Buffer
    # The query in hand.
    number: Size
    error: double
    values: Buffer
    rows: Buffer

    def __init__(self, solver: Solver, case_number: Size, rules: CheckRules) -> None:
        self.solver, self.error_model, self.case_number = solver, solver.tie_finder().error_model, case_number
        self.diagnoses = PointDiagnoses(solver.prepared, solver.settings.build_metric())
        self.own_ties = rules.own_ties
        self.plain_integers = rules.plain_integers and self.diagnoses.has_integer_points()
        self.points = solver.problem.reference.points
        self.table = PointTable(self.points)
        self.ranked_points, self.ranked_queries = (
            solver.prepared.ranked.points,
            solver.prepared.ranked.queries,
        )
        self.printed_times, self.met_times = (
            Buffer.zeros(b"i", self.points.count),
            Buffer.zeros(b"i", self.points.count),
        )
        self.values, self.rows = Buffer(b"d"), Buffer(b"i")

    def judge(self, result: Result, printed: Printed) -> None:
        found: Neighbours = result.neighbours
        first: Size = result.first_query
        asked: Buffer = self.solver.k_per_query(range(first, first + found.size))
        for query in range(found.size):
            self.number = first + query
            ours = found.counts.ints[query]
            count = self.read_list(printed, ours, asked.ints[query])
            if count != ours or not self.is_ours(found, query):
                self.compare(found, query, count, asked.ints[query])

    def place(self, rank: Size = -1) -> str:
        return f"case {self.case_number}, query {self.number + 1}" + (
            f", rank {rank + 1}" if rank >= 0 else ""
        )

    @cfunc
    def read_heading(self, printed: Printed, ours: Size) -> Size:
        words: list[bytes] = HEADING_WORDS
        start, value = printed.position, declare(double, -1)
        for at in range(len(words)):
            word, token, length = words[at], printed.next_token(), printed.token_length()
            if len(word):
                fits: bint = length == len(word) and memcmp(token, cast(p_char, word), length) == 0
            else:
                fits = read_token(token, length, address(value)) == INTEGER and token[0] >= ord("0")
                fits = fits and not (self.plain_integers and token[0] == ord("0") and length > 1)
            if not fits:
                printed.position = start
                expected = quoted((HEADING_START + b"%d" % ours + HEADING_END).strip())
                if printed.at_end():
                    raise Malformed(f"{self.place()}: the output ends where {expected} should be")
                raise Malformed(
                    f"{self.place()}: expected {expected}, found {quoted(printed.rest_of_line())}"
                )
            printed.advance(length, at == len(words) - 1)
        return cast(Size, value)

    @cfunc
    def read_list(self, printed: Printed, ours: Size, asked: Size) -> Size:
        """Reads the coordinates into `values`, and returns the number of points."""
        dims, promised = self.points.dims, self.read_heading(printed, ours)
        self.values.resize(min(promised, asked) * dims)
        value = declare(double)
        count: Size = 0
        while not printed.at_end():
            token, length = printed.next_token(), printed.token_length()
            kind = read_token(token, length, address(value))
            if kind & (WORD | TOO_LONG):
                break
            if self.plain_integers and (kind != INTEGER or token[value < 0] <= ord("0")):
                self.diagnoses.require_plain(cast(p_char, token)[:length], self.place(count // dims))
            if count < self.values.size:
                self.values.doubles[count] = value
            count += 1
            printed.advance(length, count % dims == 0)
        if (
            count == promised * dims
            and promised <= asked
            and (promised == ours or self.diagnoses.has_radius())
        ):
            return promised
        raise self.diagnoses.wrong_count(self.place(), printed, count, promised, ours)

    @cfunc
    @exceptval(check=False)
    def is_ours(self, found: Neighbours, query: Size) -> bint:
        dims, rows = self.points.dims, found.rows.ints + found.starts.longs[query]
        for rank in range(found.counts.ints[query]):
            for axis in range(dims):
                if (
                    self.values.doubles[rank * dims + axis]
                    != self.points.values.doubles[rows[rank] * dims + axis]
                ):
                    return False
        return True

    @cfunc
    @exceptval(check=False)
    def measure(self, row: int32, out: pointer[Interval]) -> void:
        dims = self.ranked_points.dims
        query: p_double = self.ranked_queries.values.doubles + self.number * dims
        reduced = declare(double)
        distances_from(
            self.error_model.metric,
            query,
            self.ranked_points.values.doubles,
            address(row),
            1,
            dims,
            address(reduced),
        )
        self.error_model.span(self.number, self.error, row, reduced, out)

    @cfunc
    def compare(self, found: Neighbours, query: Size, count: Size, asked: Size) -> None:
        """A rejection leaves the counts spoilt, so it ends this referee's work."""
        dims, firsts = self.points.dims, self.table.firsts.ints
        ours, our_count = found.rows.ints + found.starts.longs[query], found.counts.ints[query]
        span, other = declare(Interval), declare(Interval)
        self.error = self.error_model.error(self.number)
        self.rows.resize(count)
        missing: Size = 0  # the first of ours that has not been printed
        for rank in range(count + 1):
            while missing < our_count and self.is_printed(firsts[ours[missing]]):
                self.met_times.ints[firsts[ours[missing]]] += 1
                missing += 1
            if rank == count:
                break
            row = self.rows.ints[rank] = self.table.find(self.values.doubles + rank * dims)
            missed = ours[missing] if missing < our_count else -1
            right: bint = row >= 0 and self.printed_times.ints[row] < self.table.sizes.ints[row]
            if right and (missed < 0 or row != firsts[missed]):
                self.measure(row, address(span))
                right = not self.own_ties and span.low <= self.error_model.radius.high
                for at in range(missing, our_count if right else 0):
                    self.measure(ours[at], address(other))
                    if other.key >= span.key:
                        break
                    if other.high < span.low and not self.is_printed(firsts[ours[at]]):
                        missed, right = ours[at], False
                        break
            if not right:
                point = tuple(self.values.part(rank * dims, (rank + 1) * dims).view())
                copies = self.table.sizes.ints[row] if row >= 0 else 0
                used_up = row >= 0 and self.printed_times.ints[row] == copies
                cause = self.diagnoses.wrong_point(self.number, point, copies, used_up, missed)
                raise Rejection(f"{self.place(rank)}: {cause}")
            self.printed_times.ints[row] += 1
        for at in range(missing, our_count if count < asked else 0):
            self.measure(ours[at], address(other))
            if not self.is_printed(firsts[ours[at]]) and (
                self.own_ties or other.high <= self.error_model.radius.low
            ):
                cause = self.diagnoses.described_row(self.number, ours[at])
                raise Rejection(f"{self.place()}: printed {counted(count, 'point')}; missed {cause}")
        for rank in range(count):
            self.printed_times.ints[self.rows.ints[rank]] = self.met_times.ints[self.rows.ints[rank]] = 0

    @cfunc
    @exceptval(check=False)
    def is_printed(self, first_row: int32) -> bint:
        return self.met_times.ints[first_row] < self.printed_times.ints[first_row]
