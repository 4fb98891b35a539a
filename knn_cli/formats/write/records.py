"""The output formats. Each is a record that is printed for every query, and perhaps a header above them."""

from __future__ import annotations

from knn_cli.core.dataset import Labels
from knn_cli.core.strings import Strings
from knn_cli.formats.hdu import HEADING_END, HEADING_START
from knn_cli.formats.write import fields

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from knn_cli.core.dataset import Dataset, Problem, Targets
    from knn_cli.core.result import Result

    Part = bytes | fields.Field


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


def csv_writer(problem: Problem, none: bytes, *, with_shares: bool) -> RecordWriter:
    """Return a writer of CSV: a line for each prediction, or without any a line for each neighbour.

    `with_shares` adds each class's share of the vote, which the results must then hold.
    """
    from knn_cli.formats.write.escaping import csv_line, csv_strings

    query, neighbour = _row_names(problem, csv_strings)
    outcomes, query_names = problem.reference.outcomes, problem.queries.names
    if outcomes is None:
        line: list[Part] = [query, b",", fields.Rank(), b",", neighbour, b",", fields.Distance()]
        titles = ["query", "rank", "neighbour", "distance"]
        for side, rows in _joined_sides(problem):
            from knn_cli.formats.write.joined_cells import CsvCells

            line.append(CsvCells(rows, of_neighbours=side == "neighbour"))
            titles += _joined_titles(side, rows)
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


def json_writer(problem: Problem, case_number: int, *, with_rows: bool, with_ranks: bool) -> RecordWriter:
    """Return a writer of one JSON object for each query. The results must hold their ties and any votes.

    Leave `with_rows` off if the neighbours are not rows of the input, but class centres. `with_ranks`
    adds the ranks that the results hold.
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
    record = [part for key, value in members.items() for part in (b", ", f'"{key}": '.encode(), *value)]
    record += [_joined_members(side, rows) for side, rows in _joined_sides(problem)]
    return RecordWriter([b"{", *record[1:], b"}\n"])


def _joined_sides(problem: Problem) -> list[tuple[str, Dataset]]:
    """Return the datasets that have columns for a join to print, each after the word that heads those."""
    sides = [("query", problem.queries), ("neighbour", problem.reference)]
    return [(side, rows) for side, rows in sides if rows.copied and rows.copied.titles]


def _joined_titles(side: str, rows: Dataset) -> list[str]:
    assert rows.copied
    return [f"{side}_{title}" for title in rows.copied.titles.values()]


def _joined_members(side: str, rows: Dataset) -> fields.Field:
    """Return the field that prints one side's columns as further members of a JSON object."""
    from knn_cli.formats.write.escaping import json_strings
    from knn_cli.formats.write.joined_cells import JsonMembers

    opening, closing = (b"[", b"]") if side == "neighbour" else (b"", b"")
    keys = json_strings(Strings.of([title.encode() for title in _joined_titles(side, rows)]))
    openings = [(closing if at else b"") + b", " + key + b": " + opening for at, key in enumerate(keys)]
    return JsonMembers(rows, Strings.of([*openings, closing]), of_neighbours=side == "neighbour")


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
    """Return the fields that name a query and a neighbour. Names that both use are escaped only once."""
    reference, queries = problem.reference, problem.queries

    def escaped_names(rows: Dataset) -> Strings | None:
        return escape(rows.names.names) if rows.names else None

    names = escaped_names(reference)
    query_names = names if problem.is_self_search else escaped_names(queries)
    return fields.QueryName(queries, query_names), fields.NeighbourName(reference, names)
