"""Loads a reference table, and perhaps a table of queries for it, as datasets.

The steps are: split each file into cells, give the columns their roles, raise all that is in doubt as one
error, and only then build the datasets.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from knn_cli.core.dataset import Dataset
from knn_cli.core.errors import FileError, InputError, KnnError, quoted
from knn_cli.core.pool import Pool
from knn_cli.formats.table.cell_checks import cell_doubts, refuse_odd_row
from knn_cli.formats.table.checks import column_doubts
from knn_cli.formats.table.columns import Column, Table
from knn_cli.formats.table.dataset_builder import DatasetBuilder
from knn_cli.formats.table.decimal_mark import settle_decimal_mark
from knn_cli.formats.table.doubts import Doubt, raise_if_any
from knn_cli.formats.table.feature_encoding import FeatureEncoding
from knn_cli.formats.table.matching import query_roles
from knn_cli.formats.table.notes import (
    describe_dataset,
    describe_form,
    describe_queries,
    describe_roles,
    describe_scopes,
)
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
from knn_cli.formats.table.row_names import query_names, reference_names
from knn_cli.formats.table.source import Source, is_utf8_beyond_ascii


class LoadedTables(NamedTuple):
    """The datasets, how the features became their axes, and a line for each file on how it was understood."""

    reference: Dataset
    queries: Dataset  # without rows, if there is no table of queries
    encoding: FeatureEncoding
    notes: list[str]
    outcome: Column | None  # the column that is predicted


class Reading(NamedTuple):
    """How one table is understood, and what is in doubt about that."""

    roles: Roles
    names: Column | None  # the column that names its rows in the output
    doubts: list[Doubt]


@contextmanager
def errors_in(source_name: str) -> Iterator[None]:
    """Put the file's name in front of any KnnError that the block raises, unless it names a file already."""
    try:
        yield
    except FileError:
        raise
    except KnnError as error:
        raise FileError(source_name, str(error)) from None


class TableLoader:
    """Reads tables under one set of options, for one use."""

    def __init__(self, options: TableOptions, use: TableUse, pool: Pool) -> None:
        self.options = options
        self.use = use
        self.pool = pool

    def load(self, source: Source, query_source: Source | None = None) -> LoadedTables:
        """Load the tables, or raise KnnError."""
        if query_source:
            self._refuse_mixed_encodings(source, query_source)
        with errors_in(source.name):
            table = _with_rows(self._parse(source, None))
            selection = select_columns(table, self.options)
        query_table = queries = None
        if query_source:
            with errors_in(query_source.name):
                query_table = self._parse(query_source, table)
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

    def _parse(self, source: Source, reference_table: Table | None) -> Table:
        has_outcome = self.use.outcome_kind is not OutcomeKind.NONE
        return parse_table(source, self.options, reference_table, self.pool, has_outcome=has_outcome)

    def _refuse_mixed_encodings(self, source: Source, query_source: Source) -> None:
        """Raise KnnError if an --encoding that one of the tables needs would garble the other."""
        encoding = self.options.encoding
        if encoding.startswith("utf-8") or self.options.query_encoding:
            return
        for own, ways in (
            (source, f"--query-encoding {encoding} in its place"),
            (query_source, "--query-encoding utf-8 too"),
        ):
            if is_utf8_beyond_ascii(own.data):
                raise KnnError(
                    f"{own.name}: the text is UTF-8, but --encoding reaches both tables; say {ways}"
                )

    def _read_reference(self, table: Table, selection: ColumnSelection, query_table: Table | None) -> Reading:
        options = self.options
        if (
            options.id
            and selection.id is None
            and not (query_table and query_table.dialect.columns_named(options.id))
        ):
            raise KnnError(f"--id {quoted(options.id)} is not one of the columns")
        usable = [column.index for column in table.columns if selection.may_use(column)]
        table, doubts = settle_decimal_mark(table, usable, [], options)
        refuse_odd_row([table.columns[index] for index in selection.features or usable])
        # Queries under other names say nothing about which column they lack.
        hint = None if options.query_features and not selection.features else query_table
        roles, outcome_doubts = decide_roles(table, selection, hint, self.use)
        table.convert_to_words(roles.groupings())
        doubts += outcome_doubts + column_doubts(
            roles, selection, self.use, is_outcome_certain=not outcome_doubts
        )
        doubts += cell_doubts(roles, roles, doubts, options, self.use)
        names, name_doubts = (
            reference_names(roles, selection, options) if self.use.prints_names else (None, [])
        )
        return Reading(roles, names, doubts + name_doubts)

    def _read_queries(self, reference: Reading, selection: ColumnSelection, table: Table) -> Reading:
        options = self.options
        roles = query_roles(reference.roles, selection, table, options, self.use)
        numeric = [column for column in reference.roles.features if not column.is_text]
        used = [column.index for column in roles.used() if not column.is_text]
        table, doubts = settle_decimal_mark(table, used, numeric, options)
        if table is not roles.table:
            roles = query_roles(reference.roles, selection, table, options, self.use)
        table.convert_to_words(roles.groupings())
        refuse_odd_row(roles.features)
        doubts += cell_doubts(roles, reference.roles, reference.doubts, options, self.use)
        names, name_doubts = (
            query_names(roles, reference.roles, options) if self.use.prints_names else (None, [])
        )
        return Reading(roles, names, doubts + name_doubts)

    def _build(self, reference: Reading, queries: Reading | None) -> LoadedTables:
        """Build the datasets and the notes, once nothing is in doubt."""
        table, outcome = reference.roles.table, reference.roles.outcome
        with errors_in(table.name):
            builder = DatasetBuilder(reference.roles, self.use, drops_missing=self.options.missing == "drop")
            rows = builder.reference_dataset(reference.names)
        phrases = describe_roles(reference.roles, reference.names, self.use) + describe_form(table, None)
        phrases += describe_dataset(rows, table) + ([] if queries else describe_scopes(rows, rows))
        notes = [f"{table.name}: {'; '.join(phrases)}"]
        if queries is None:
            query_rows = builder.no_queries(None, None)
        elif not queries.roles.table.grid.row_count:
            query_rows = builder.no_queries(queries.roles.table, queries.names)
        else:
            query_table = queries.roles.table
            with errors_in(query_table.name):
                query_rows, unseen_cells = builder.query_dataset(queries.roles, queries.names, rows)
            phrases = describe_queries(queries.roles, queries.names, reference.roles)
            phrases += describe_form(query_table, table) + describe_dataset(
                query_rows, query_table, unseen_cells
            )
            phrases += describe_scopes(query_rows, rows)
            notes += [f"{query_table.name}: {'; '.join(phrases)}"] if phrases else []
        return LoadedTables(rows, query_rows, builder.encoding, notes, outcome)


def _with_rows(table: Table) -> Table:
    """Return the table, or raise InputError if it has no data rows."""
    if not table.grid.row_count:
        raise InputError(max(table.dialect.header_line, 1), "the table has no data rows")
    return table
