"""Loads a reference table, and perhaps a table of queries for it, as datasets.

The steps are: split each file into cells, give the columns their roles, raise all that is in doubt as one
error, and only then build the datasets.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from knn_cli.core.buffer import Buffer
from knn_cli.core.dataset import Dataset
from knn_cli.core.errors import InputError, KnnError, quoted
from knn_cli.core.points import Points
from knn_cli.core.pool import Pool
from knn_cli.formats.table import cell_checks
from knn_cli.formats.table.checks import column_doubts
from knn_cli.formats.table.columns import Column, Table
from knn_cli.formats.table.dataset_builder import DatasetBuilder
from knn_cli.formats.table.decimal_mark import settle_decimal_mark
from knn_cli.formats.table.doubts import Doubt, raise_if_any
from knn_cli.formats.table.feature_encoding import FeatureEncoding
from knn_cli.formats.table.matching import query_roles
from knn_cli.formats.table.notes import describe_dataset, describe_form, describe_roles
from knn_cli.formats.table.options import TableOptions
from knn_cli.formats.table.parsing import parse_table
from knn_cli.formats.table.roles import (
    ColumnSelection,
    OutcomeKind,
    Roles,
    TableUse,
    decide_roles,
    select_columns,
)
from knn_cli.formats.table.row_names import naming_column, numbering_doubts
from knn_cli.formats.table.source import Source


class LoadedTables(NamedTuple):
    """The datasets, how the features became their axes, and a line for each file on how it was understood."""

    reference: Dataset
    queries: Dataset  # without rows, if there is no table of queries
    encoding: FeatureEncoding
    notes: list[str]
    outcome_name: str  # of the column that is predicted, if any


class Reading(NamedTuple):
    """How one table is understood, and what is in doubt about that."""

    roles: Roles
    names: Column | None  # the column that names its rows in the output
    doubts: list[Doubt]


@contextmanager
def errors_in(source_name: str) -> Iterator[None]:
    """Put the file's name in front of any KnnError that the block raises."""
    try:
        yield
    except KnnError as error:
        raise KnnError(f"{source_name}: {error}") from None


class TableLoader:
    """Reads tables under one set of options, for one use."""

    def __init__(self, options: TableOptions, use: TableUse, pool: Pool) -> None:
        self.options = options
        self.use = use
        self.pool = pool

    def load(self, source: Source, query_source: Source | None = None) -> LoadedTables:
        """Load the tables, or raise KnnError."""
        with errors_in(source.name):
            table = _with_rows(parse_table(source, self.options, None, self.pool))
            selection = select_columns(table, self.options)
        query_table = queries = None
        if query_source:
            with errors_in(query_source.name):
                query_table = parse_table(query_source, self.options, table, self.pool)
                query_table = _with_rows(query_table) if self.use.is_test else query_table
        with errors_in(source.name):
            reference = self._read_reference(table, selection, query_table)
        doubts = [(table.name, reference.doubts)]
        if query_table and query_table.columns:
            try:
                with errors_in(query_table.name):
                    queries = self._read_queries(reference, selection, query_table)
            except KnnError:
                raise_if_any(doubts)  # settling those may settle this
                raise
            doubts.append((query_table.name, queries.doubts))
        raise_if_any(doubts)
        return self._build(reference, queries)

    def _read_reference(self, table: Table, selection: ColumnSelection, query_table: Table | None) -> Reading:
        usable = [column.index for column in table.columns if selection.may_use(column)]
        table, doubts = settle_decimal_mark(table, usable, [], self.options)
        if odd_row := cell_checks.odd_row_doubt(
            [table.columns[at] for at in usable if not table.columns[at].is_text]
        ):
            raise KnnError(odd_row.cause)  # as it would make every other check go wrong
        # Queries under other names say nothing about which column they lack.
        hint = None if self.options.query_features and not selection.features else query_table
        roles, outcome_doubts = decide_roles(table, selection, hint, self.use)
        doubts += outcome_doubts + column_doubts(
            roles, selection, self.use, is_outcome_certain=not outcome_doubts
        )
        doubts += self._cell_doubts(
            roles, roles, {doubt.column for doubt in doubts if doubt.offer != "--keep"}
        )
        identifier = self.options.id
        if (
            identifier
            and selection.id is None
            and not (query_table and query_table.dialect.columns_named(identifier))
        ):
            raise KnnError(f"--id {quoted(identifier)} is not one of the columns")
        if roles.outcome or not self.use.prints_names or self.options.no_id:
            return Reading(roles, None, doubts)
        given = None if selection.id is None else table.columns[selection.id]
        return self._named(roles, doubts, given, selection.ignore, "--id")

    def _read_queries(self, reference: Reading, selection: ColumnSelection, table: Table) -> Reading:
        roles = query_roles(reference.roles, selection, table, self.options, self.use)
        numeric = [column for column in reference.roles.features if not column.is_text]
        table, doubts = settle_decimal_mark(
            table, [column.index for column in roles.used() if not column.is_text], numeric, self.options
        )
        if table is not roles.table:
            roles = query_roles(reference.roles, selection, table, self.options, self.use)
        if odd_row := cell_checks.odd_row_doubt([column for column in roles.features if not column.is_text]):
            raise KnnError(odd_row.cause)
        suspects = {doubt.column for doubt in reference.doubts if doubt.offer != "--keep"}
        doubts += self._cell_doubts(roles, reference.roles, suspects)
        given = self._query_identifier(reference.roles, roles)
        if not self.use.prints_names:
            return Reading(roles, None, doubts)
        reading = self._named(roles, doubts, given, set(), "--query-id")
        if self.options.no_id and not given:
            # The queries keep names that are theirs alone.
            is_own = reading.names and not reference.roles.table.dialect.columns_named(reading.names.name)
            return Reading(roles, reading.names if is_own and not reference.roles.outcome else None, doubts)
        return reading

    def _query_identifier(self, reference: Roles, queries: Roles) -> Column | None:
        """Return the query column that --query-id names, or --id where that can mean no other table."""
        dialect, name = queries.table.dialect, self.options.id
        if self.options.query_id is not None:
            return queries.table.columns[dialect.find(self.options.query_id, "--query-id")]
        is_for_queries = reference.outcome or not reference.table.dialect.columns_named(name or "")
        indexes = dialect.columns_named(name) if name and is_for_queries else []
        return queries.table.columns[indexes[0]] if indexes else None

    def _named(
        self, roles: Roles, doubts: list[Doubt], given: Column | None, ignored: set[int], flag: str
    ) -> Reading:
        """Return the reading with its rows named by the `given` column, by one that is found, or by none."""
        used = set(roles.used())
        unused = [column for column in roles.table.columns if column not in used]
        candidates = [column for column in unused if column.index not in ignored]
        names = given or naming_column(
            roles, candidates, may_be_text=self.use.outcome_kind is OutcomeKind.NONE
        )
        return Reading(roles, names, doubts if names else doubts + numbering_doubts(unused, flag))

    def _cell_doubts(self, roles: Roles, reference: Roles, suspects: set[Column | None]) -> list[Doubt]:
        """Check the cells of the columns in use, but for those whose reference column is in doubt already."""
        pairs = zip([roles.outcome, *roles.features], [reference.outcome, *reference.features], strict=True)
        references = {own: column for own, column in pairs if own and column and column not in suspects}
        # A label may be any word, once it is certain which column holds it.
        is_named_label = self.use.outcome_kind is OutcomeKind.LABEL and (
            self.options.label or roles is not reference
        )
        numeric = [
            own for own in references if not own.is_text and not (own is roles.outcome and is_named_label)
        ]
        doubts = [cell_checks.number_doubt(own, references[own]) for own in numeric]
        missing = self.options.missing
        if self.use.is_lat_lon:
            doubts += cell_checks.lat_lon_doubts(roles.features, reference.features, missing)
        if not missing or (missing == "impute" and self.use.is_lat_lon):
            columns = roles.features if missing else list(references)
            doubts.append(
                cell_checks.missing_value_doubt(columns, references, may_impute=not self.use.is_lat_lon)
            )
        return [doubt for doubt in doubts if doubt]

    def _build(self, reference: Reading, queries: Reading | None) -> LoadedTables:
        """Build the datasets and the notes, once nothing is in doubt."""
        table, outcome = reference.roles.table, reference.roles.outcome
        with errors_in(table.name):
            builder = DatasetBuilder(reference.roles, self.use, drops_missing=self.options.missing == "drop")
            rows = builder.reference_dataset(reference.names)
        phrases = describe_roles(reference.roles, reference.names, self.use) + describe_form(table, None)
        notes = {table.name: phrases + describe_dataset(rows, table)}
        query_rows, query_notes = Dataset(Points(Buffer(b"d"), builder.encoding.dims), is_table=True), {}
        if queries:
            query_table = queries.roles.table
            query_notes[query_table.name] = describe_form(query_table, table)
            if query_table.grid.row_count:
                with errors_in(query_table.name):
                    query_rows, unseen_cells = builder.query_dataset(queries.roles, queries.names, rows)
                query_notes[query_table.name] += describe_dataset(query_rows, query_table, unseen_cells)
        lines = [
            f"{name}: {'; '.join(said)}" for name, said in (*notes.items(), *query_notes.items()) if said
        ]
        return LoadedTables(
            rows, query_rows, builder.encoding, lines, (outcome.name or str(outcome)) if outcome else ""
        )


def _with_rows(table: Table) -> Table:
    """Return the table, or raise InputError if it has no data rows."""
    if not table.grid.row_count:
        raise InputError(max(table.dialect.header_line, 1), "the table has no data rows")
    return table
