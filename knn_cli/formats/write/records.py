"""The output formats. Each is a record that is printed for every query, and perhaps a header above them."""

from __future__ import annotations

from knn_cli.core.dataset import Labels
from knn_cli.core.strings import Strings
from knn_cli.formats.hdu import HEADING_END, HEADING_START
from knn_cli.formats.write import fields

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import TypeVar

    from knn_cli.core.dataset import Dataset, Problem, Targets
    from knn_cli.core.pool import Pool
    from knn_cli.core.result import Result

    Part = bytes | fields.Field
    Value = TypeVar("Value")


class Writer:
    """Turns one problem's results into bytes. It is thread-safe."""

    header = b""
    reads_points = False  # if so, the problem must not release them
    # Yields what follows the last record, if anything does. It is called once all records are written.
    trailer: Callable[[], Iterator[bytes]] | None = None

    def write(self, result: Result) -> memoryview:
        """Return the record of each of the result's queries. The header is the caller's to print."""
        raise NotImplementedError


class RecordWriter(Writer):
    """A writer of text."""

    def __init__(self, record: list[Part], header: bytes = b"") -> None:
        self.header = header
        self.reads_points = any(map(_reads_points, record))
        self._record = fields.Sequence(*record)

    def write(self, result: Result) -> memoryview:
        """Return the record of each of the result's queries."""
        return self._record.text_of(result)


def plain_writer(problem: Problem, none: bytes) -> RecordWriter:
    """Return the writer of the judge formats: a heading and the points, or one prediction a line.

    `none` is printed in place of a prediction for a query without neighbours.
    """
    if outcomes := problem.reference.outcomes:
        return RecordWriter([_prediction(outcomes, none, lambda names: names), b"\n"])
    points = fields.EachNeighbour(fields.Coordinates(problem.reference, b" "), b"\n")
    return RecordWriter([HEADING_START, fields.NeighbourCount(), HEADING_END, points])


def csv_writer(problem: Problem, none: bytes, pool: Pool, *, with_shares: bool) -> RecordWriter:
    """Return a writer of CSV: a line for each prediction, or without any a line for each neighbour.

    `with_shares` adds each class's share of the vote, which the results must then hold.
    """
    from knn_cli.formats.write.escaping import csv_line, csv_strings

    query, neighbour = _row_names(problem, csv_strings)
    outcomes, query_names = problem.reference.outcomes, problem.queries.names
    if outcomes is None:
        line: list[Part] = [query, b",", fields.Rank(), b",", neighbour, b",", fields.Distance()]
        titles = ["query", "rank", "neighbour", "distance"]
        if problem.reference.copied:
            from knn_cli.formats.write.joined_cells import csv_rows

            query_rows, neighbour_rows = _for_both(
                problem, lambda rows: csv_rows(rows.copied, pool) if rows.copied else None
            )
            line += [fields.QueryName(problem.queries, query_rows)] if query_rows is not None else []
            line.append(fields.NeighbourName(problem.reference, neighbour_rows))
            titles += _joined_titles("query", problem.queries) + _joined_titles(
                "neighbour", problem.reference
            )
        return RecordWriter([fields.EachNeighbour(*line, b"\n")], csv_line(titles).encode() + b"\n")
    titles = [query_names.title if query_names else "query", outcomes.title or "prediction"]
    none = csv_strings(_as_utf8([none]))[0]
    record: list[Part] = [
        query,
        b",",
        _prediction(outcomes, none, lambda names: csv_strings(_as_utf8(names))),
    ]
    if with_shares and isinstance(outcomes, Labels):
        titles += [name.decode(errors="backslashreplace") for name in outcomes.names]
        record.append(fields.VoteShares(len(outcomes.names)))
    return RecordWriter([*record, b"\n"], csv_line(titles).encode() + b"\n")


def json_writer(
    problem: Problem, case_number: int, pool: Pool, *, with_rows: bool, with_ranks: bool
) -> RecordWriter:
    """Return a writer of one JSON object for each query. The results must hold their ties and any votes.

    Leave `with_rows` off if the neighbours are not rows of the input, but class centres.
    """
    from knn_cli.formats.write.escaping import json_strings

    reference, outcomes = problem.reference, problem.reference.outcomes
    query = fields.QueryName(problem.queries)
    members: dict[str, list[Part]]
    votes: dict[str, list[Part]] = {}
    if isinstance(outcomes, Labels):
        names = json_strings(_as_utf8(outcomes.names))
        members = {"query": [query], "answer": [fields.PredictedLabel(names, b"null")]}
        votes = {"votes": [b"{", fields.VoteWeights(names), b"}"]}
    elif outcomes:
        members = {"query": [query], "answer": [fields.PredictedMean(b"null")]}
    elif reference.is_table:
        query, neighbour = _row_names(problem, json_strings)
        members = {"query": [query], "answer": _json_array(neighbour)}
    else:
        points = _json_array(b"[", fields.Coordinates(reference, b", "), b"]")
        members = {"case": [b"%d" % case_number], "query": [query], "answer": points}
    if with_rows:
        members["rows"] = _json_array(fields.NeighbourName(reference))
    if with_ranks:
        members["ranks"] = _json_array(fields.Rank())
    members |= {"distances": _json_array(fields.Distance()), **votes, "tie": [fields.HasTie()]}
    if reference.copied:
        members |= _joined_members(problem, pool)
    keys = json_strings(Strings.of([key.encode() for key in members]))
    record = [
        part
        for key, value in zip(keys, members.values(), strict=True)
        for part in (b", ", key, b": ", *value)
    ]
    return RecordWriter([b"{", *record[1:], b"}\n"])


def _joined_members(problem: Problem, pool: Pool) -> dict[str, list[Part]]:
    """Return a join's JSON members: a string for each query column, and an array for each other."""
    from knn_cli.formats.write.joined_cells import json_columns

    reference, queries = problem.reference, problem.queries
    own, theirs = _for_both(problem, lambda rows: json_columns(rows.copied, pool) if rows.copied else [])
    values: list[list[Part]] = [[fields.QueryName(queries, cells)] for cells in own]
    values += [_json_array(fields.NeighbourName(reference, cells)) for cells in theirs]
    titles = _joined_titles("query", queries) + _joined_titles("neighbour", reference)
    return dict(zip(titles, values, strict=True))


def _joined_titles(side: str, rows: Dataset) -> list[str]:
    return [f"{side}_{title}" for title in rows.copied.titles.values()] if rows.copied else []


def _as_utf8(texts: Iterable[bytes]) -> Strings:
    """Return the texts with a backslash escape for each byte that is not UTF-8, as a label's may not be."""
    return Strings.of([text.decode(errors="backslashreplace").encode() for text in texts])


def _reads_points(part: Part) -> bool:
    if isinstance(part, fields.Sequence):
        return any(map(_reads_points, part.parts))
    return isinstance(part, fields.Coordinates)


def _json_array(*item: Part) -> list[Part]:
    """Return the parts of a JSON array that has that item for each neighbour."""
    return [b"[", fields.EachNeighbour(*item, separator=b", "), b"]"]


def _prediction(
    outcomes: Labels | Targets, none: bytes, escape: Callable[[Strings], Strings]
) -> fields.Field:
    """Return the field that prints a query's label or mean. `none` must be escaped already."""
    if isinstance(outcomes, Labels):
        return fields.PredictedLabel(escape(outcomes.names), none)
    return fields.PredictedMean(none)


def _row_names(
    problem: Problem, escape: Callable[[Strings], Strings]
) -> tuple[fields.QueryName, fields.NeighbourName]:
    """Return the fields that name a query and a neighbour."""
    query_names, names = _for_both(problem, lambda rows: escape(rows.names.names) if rows.names else None)
    return fields.QueryName(problem.queries, query_names), fields.NeighbourName(problem.reference, names)


def _for_both(problem: Problem, make: Callable[[Dataset], Value]) -> tuple[Value, Value]:
    """Return what `make` gives for the queries and for the reference rows. A self-search calls it once."""
    of_reference = make(problem.reference)
    return of_reference if problem.is_self_search else make(problem.queries), of_reference
