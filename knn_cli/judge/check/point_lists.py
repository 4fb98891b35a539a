"""Compares printed lists of closest points, in the HDU 4347 format, with the neighbours that knn found."""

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
    p_int,
    pointer,
    void,
)
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.neighbours import Neighbours
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.knn_cli.formats.scan.number_parser import INTEGER, ROUNDED, TOO_LONG, WORD, read_token
from cython.cimports.knn_cli.judge.check.printed import Printed
from cython.cimports.knn_cli.search.exact.error_models import ErrorModel, Interval
from cython.cimports.knn_cli.search.kernels.distances import distances_from
from cython.cimports.knn_cli.search.kernels.duplicates import PointTable
from cython.cimports.libc.string import memcmp

from knn_cli.core.errors import counted, quoted
from knn_cli.core.result import Result
from knn_cli.formats.hdu import HEADING_END, HEADING_START
from knn_cli.judge.check.point_diagnoses import PointDiagnoses, quoted_heading
from knn_cli.judge.check.rejections import Malformed, Rejection
from knn_cli.judge.check.rules import CheckRules
from knn_cli.solve.solver import Solver

# The empty word stands for the count.
HEADING_WORDS: list[bytes] = [*HEADING_START.split(), b"", *HEADING_END.split()]


@final
@cclass
class PointListComparator:
    """Accepts a list if it never has a point while another that is certainly nearer is still missing.

    One point is certainly nearer than another if the error model's intervals for their distances do not
    overlap. An output gives only coordinates, so duplicates cannot be told apart: each duplicate group goes
    by its first row, and may be printed as often as it has rows. "Our" list is the one that knn found.
    """

    solver: Solver
    diagnoses: PointDiagnoses
    case_number: Size  # from 1
    own_ties: bint  # this and the next are as in CheckRules
    plain_integers: bint
    error_model: ErrorModel
    points: Points  # as the input has them
    table: PointTable  # of those points
    ranked_points: Points  # these two are in the units that distances are measured in
    ranked_queries: Points
    # By a duplicate group's first row: how often the list in hand has had that point so far, and how many of
    # those times have been matched with an entry in our list. Both are all zero between queries.
    printed_times: Buffer
    matched_times: Buffer
    # Scratch state for the query in hand.
    query: Size
    query_error: double
    printed_values: Buffer  # the coordinates of its printed points
    printed_rows: Buffer  # each printed point's first row

    def __init__(self, solver: Solver, case_number: Size, rules: CheckRules) -> None:
        self.solver = solver
        self.diagnoses = PointDiagnoses(
            solver.prepared, solver.settings.build_metric(), solver.problem.reference.spellings
        )
        self.case_number = case_number
        self.own_ties = rules.own_ties
        self.plain_integers = rules.plain_integers and self.diagnoses.has_integer_points()
        self.error_model = solver.tie_finder().error_model
        self.points = solver.problem.reference.points
        self.table = PointTable(self.points)
        self.ranked_points = solver.prepared.ranked.points
        self.ranked_queries = solver.prepared.ranked.queries
        self.printed_times = Buffer.zeros(b"i", self.points.count)
        self.matched_times = Buffer.zeros(b"i", self.points.count)
        self.printed_values = Buffer(b"d")
        self.printed_rows = Buffer(b"i")

    def compare(self, result: Result, printed: Printed) -> None:
        """Read one list for each of the result's queries, and raise Rejection at the first wrong one.

        A rejection leaves the counts uncleared, so the comparator must not be used again after one.
        """
        found: Neighbours = result.neighbours
        first_query: Size = result.first_query
        k_per_query: Buffer = self.solver.k_per_query(range(first_query, first_query + found.size))
        for position in range(found.size):
            self.query = first_query + position
            our_rows, our_count = found.rows.ints + found.starts.longs[position], found.counts.ints[position]
            count = self.read_list(printed, our_count, k_per_query.ints[position])
            if count != our_count or not self.has_same_points(our_rows, our_count):
                self.require_as_good(our_rows, our_count, count, k_per_query.ints[position])

    def place(self, rank: Size = -1) -> str:
        """Name the query in hand for a message, and a rank in its list if one is given, counted from 0."""
        query = f"case {self.case_number}, query {self.query + 1}"
        return query if rank < 0 else f"{query}, rank {rank + 1}"

    @cfunc
    def read_heading(self, printed: Printed, our_count: Size) -> Size:
        """Read the line that heads a list, and return the number of points that it promises."""
        words: list[bytes] = HEADING_WORDS
        start, promised_count = printed.position, declare(double, -1)
        for index in range(len(words)):
            word, token, length = words[index], printed.next_token(), printed.token_length()
            if len(word):
                fits: bint = length == len(word) and memcmp(token, cast(p_char, word), length) == 0
            else:  # an integer without a sign, as both signs come before the digits in ASCII
                fits = read_token(token, length, address(promised_count)) == INTEGER and token[0] >= ord("0")
                fits = fits and not (self.plain_integers and token[0] == ord("0") and length > 1)
            if not fits:
                printed.position = start
                expected = quoted_heading(our_count)
                if printed.at_end():
                    raise Malformed(f"{self.place()}: the output ends where {expected} should be")
                raise Malformed(
                    f"{self.place()}: expected {expected}, found {quoted(printed.rest_of_line())}"
                )
            printed.advance(length, ends_line=index == len(words) - 1)
        return cast(Size, promised_count)

    @cfunc
    def read_list(self, printed: Printed, our_count: Size, k: Size) -> Size:
        """Read a heading and its points into `printed_values`, and return the number of points.

        Raise Rejection unless that number is as promised, and equals ours. Under a radius it may be any
        up to k, as a point right at the radius may fall on either side of it.
        """
        dims, promised_count = self.points.dims, self.read_heading(printed, our_count)
        self.printed_values.resize(min(promised_count, k) * dims)
        value = declare(double)
        number_count: Size = 0
        while not printed.at_end():
            token, length = printed.next_token(), printed.token_length()
            kind = read_token(token, length, address(value))
            if kind & (WORD | TOO_LONG):
                break
            # An integer is plain for certain if, after any minus, it starts with a digit from 1 to 9.
            if self.plain_integers and (kind != INTEGER or token[value < 0] <= ord("0")):
                self.diagnoses.require_plain(cast(p_char, token)[:length], self.place(number_count // dims))
            if kind & ROUNDED:
                self.diagnoses.require_float(cast(p_char, token)[:length], self.place(number_count // dims))
            if number_count < self.printed_values.size:
                self.printed_values.doubles[number_count] = value
            number_count += 1
            printed.advance(length, ends_line=number_count % dims == 0)
        if (
            number_count == promised_count * dims
            and promised_count <= k
            and (promised_count == our_count or self.diagnoses.has_radius())
        ):
            return promised_count
        raise self.diagnoses.wrong_count(self.place(), printed, number_count, promised_count, our_count)

    @cfunc
    @exceptval(check=False)
    def has_same_points(self, our_rows: p_int, count: Size) -> bint:
        """Return whether the `count` printed points are those of our rows, in the same order."""
        dims = self.points.dims
        for rank in range(count):
            for axis in range(dims):
                if (
                    self.printed_values.doubles[rank * dims + axis]
                    != self.points.values.doubles[our_rows[rank] * dims + axis]
                ):
                    return False
        return True

    @cfunc
    def require_as_good(self, our_rows: p_int, our_count: Size, count: Size, k: Size) -> None:
        """Raise Rejection unless the `count` printed points are as good an answer as our rows."""
        dims, firsts = self.points.dims, self.table.first_rows.ints
        interval, our_interval = declare(Interval), declare(Interval)
        self.query_error = self.error_model.query_error(self.query)
        self.printed_rows.resize(count)
        matched: Size = 0  # our rows before this rank have all been printed, and the one at it has not
        for rank in range(count + 1):
            while matched < our_count and self.is_printed(firsts[our_rows[matched]]):
                self.matched_times.ints[firsts[our_rows[matched]]] += 1
                matched += 1
            if rank == count:
                break
            row = self.printed_rows.ints[rank] = self.table.find(self.printed_values.doubles + rank * dims)
            missed_row = our_rows[matched] if matched < our_count else -1
            is_right: bint = row >= 0 and self.printed_times.ints[row] < self.table.group_sizes.ints[row]
            if is_right and (missed_row < 0 or row != firsts[missed_row]):
                # It is not the point that we have next, so it must not skip any that is certainly nearer.
                self.measure(row, address(interval))
                is_right = not self.own_ties and interval.low <= self.error_model.radius.high
                if is_right:
                    for our_rank in range(matched, our_count):
                        self.measure(our_rows[our_rank], address(our_interval))
                        if our_interval.key >= interval.key:
                            break
                        if our_interval.high < interval.low and not self.is_printed(
                            firsts[our_rows[our_rank]]
                        ):
                            missed_row, is_right = our_rows[our_rank], False
                            break
            if not is_right:
                raise self.wrong_point(rank, row, missed_row)
            self.printed_times.ints[row] += 1
        if count < k:  # a short list must leave out no point that is certainly within the radius
            for our_rank in range(matched, our_count):
                self.measure(our_rows[our_rank], address(our_interval))
                if not self.is_printed(firsts[our_rows[our_rank]]) and (
                    self.own_ties or our_interval.high <= self.error_model.radius.low
                ):
                    missed = self.diagnoses.describe_row(self.query, our_rows[our_rank])
                    raise Rejection(f"{self.place()}: printed {counted(count, 'point')}; missed {missed}")
        for rank in range(count):
            row = self.printed_rows.ints[rank]
            self.printed_times.ints[row] = self.matched_times.ints[row] = 0

    def wrong_point(self, rank: Size, row: Size, missed_row: Size) -> Rejection:
        """Return the rejection of the printed point at that rank. `row` is -1 if the input lacks it."""
        dims = self.points.dims
        point = tuple(self.printed_values.part(rank * dims, (rank + 1) * dims).view())
        occurrences = self.table.group_sizes.ints[row] if row >= 0 else 0
        is_used_up = row >= 0 and self.printed_times.ints[row] == occurrences
        cause = self.diagnoses.wrong_point(self.query, point, occurrences, missed_row, is_used_up=is_used_up)
        return Rejection(f"{self.place(rank)}: {cause}")

    @cfunc
    @exceptval(check=False)
    def measure(self, row: int32, out: pointer[Interval]) -> void:
        """Write the bounds on the reduced distance from the query in hand to that row."""
        dims = self.ranked_points.dims
        query_point: p_double = self.ranked_queries.values.doubles + self.query * dims
        reduced = declare(double)
        distances_from(
            self.error_model.metric,
            query_point,
            self.ranked_points.values.doubles,
            address(row),
            1,
            dims,
            address(reduced),
        )
        self.error_model.interval(self.query, self.query_error, row, reduced, out)

    @cfunc
    @exceptval(check=False)
    def is_printed(self, first_row: int32) -> bint:
        """Return whether that point has been printed more often than our list has matched it so far."""
        return self.matched_times.ints[first_row] < self.printed_times.ints[first_row]
