"""Loads a reference table, and perhaps a table of queries for it, as datasets.

The steps are: split each file into cells, decide the reference columns' roles, find those columns in the
query table, raise all that is in doubt as one error, and only then build the datasets.

Roles belong to the reference table's columns. `own_columns` and `matched` map those to the columns of the
table in hand, which for the reference table are the same ones.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum
from typing import NamedTuple

from knn_cli.core.buffer import Buffer
from knn_cli.core.dataset import Dataset, Labels
from knn_cli.core.errors import InputError, KnnError
from knn_cli.core.points import Points
from knn_cli.core.pool import Pool
from knn_cli.formats.table import feature_checks
from knn_cli.formats.table.columns import Column, Table
from knn_cli.formats.table.dataset_builder import build_dataset
from knn_cli.formats.table.decimal_mark import settle_decimal_mark
from knn_cli.formats.table.diagnostics import Diagnostics
from knn_cli.formats.table.feature_encoding import FeatureEncoding
from knn_cli.formats.table.matching import match_columns, query_identifier
from knn_cli.formats.table.missing_values import report_missing_values
from knn_cli.formats.table.notes import describe_dataset, describe_form, describe_roles
from knn_cli.formats.table.options import TableOptions
from knn_cli.formats.table.outcomes import in_classes_of
from knn_cli.formats.table.parsing import parse_table
from knn_cli.formats.table.roles import (
    ColumnSelection,
    Roles,
    roles_with_outcome,
    roles_without_outcome,
    selected_columns,
)
from knn_cli.formats.table.source import Source


class OutcomeKind(Enum):
    """What one column of the reference table holds, to be predicted."""

    NONE = "none"
    LABEL = "label"
    TARGET = "target"


class LoadedTables(NamedTuple):
    """The datasets, how the features became their axes, and a line for each file on how it was understood."""

    reference: Dataset
    queries: Dataset  # without rows, if there is no table of queries
    encoding: FeatureEncoding
    notes: list[str]


@contextmanager
def errors_in(source_name: str) -> Iterator[None]:
    """Put the file's name in front of any KnnError that the block raises."""
    try:
        yield
    except KnnError as error:
        raise KnnError(f"{source_name}: {error}") from None


class TableLoader:
    """Reads tables under one set of options. With `is_lat_lon`, the features are latitude and longitude."""

    def __init__(
        self, options: TableOptions, outcome_kind: OutcomeKind, pool: Pool, *, is_lat_lon: bool = False
    ) -> None:
        self.options = options
        self.outcome_kind = outcome_kind
        self.pool = pool
        self.is_lat_lon = is_lat_lon

    def load(
        self, source: Source, query_source: Source | None = None, *, is_test: bool = False
    ) -> LoadedTables:
        """Load the tables, or raise KnnError. If `is_test`, the queries must have rows, and outcomes too."""
        diagnostics = Diagnostics(source.name)
        with errors_in(source.name):
            table = _with_rows(parse_table(source, self.options, None, self.pool))
            selection = selected_columns(table, self.options)
        query_table = None
        if query_source:
            with errors_in(query_source.name):
                query_table = parse_table(query_source, self.options, table, self.pool)
                query_table = _with_rows(query_table) if is_test else query_table
        with errors_in(source.name):
            table.keep(selection.keep)
            used = [index for index in range(table.dialect.width) if selection.may_use(index)]
            table = settle_decimal_mark(table, used, [], self.options, diagnostics, self.pool)
            roles = self._decide_roles(table, selection, query_table, diagnostics)
        outcome_columns = [roles.outcome] if roles.outcome else []
        features = [column for column in roles.features if column not in diagnostics.suspect_columns]
        self._report_missing({column: column for column in (*outcome_columns, *features)}, diagnostics)
        matched: dict[Column, Column] = {}
        if query_table and query_table.dialect.width:
            with errors_in(query_table.name):
                needed = features + outcome_columns if is_test else features
                query_table, matched = self._match(table, roles, needed, query_table, diagnostics)
        diagnostics.raise_if_any()
        return self._build(table, roles, query_table, matched, is_test=is_test)

    def _decide_roles(
        self, table: Table, selection: ColumnSelection, query_table: Table | None, diagnostics: Diagnostics
    ) -> Roles:
        if self.outcome_kind is OutcomeKind.NONE:
            return roles_without_outcome(table, selection, diagnostics, is_lat_lon=self.is_lat_lon)
        regress = self.outcome_kind is OutcomeKind.TARGET
        return roles_with_outcome(
            table, selection, query_table, diagnostics, regress=regress, is_lat_lon=self.is_lat_lon
        )

    def _build(
        self,
        table: Table,
        roles: Roles,
        query_table: Table | None,
        matched: dict[Column, Column],
        *,
        is_test: bool,
    ) -> LoadedTables:
        """Build the datasets and the notes, once nothing is in doubt. `matched` is as `_match` returns it."""
        with errors_in(table.name):
            reference, encoding = self._reference_dataset(table, roles)
        phrases = [
            *describe_roles(table, roles, regress=self.outcome_kind is OutcomeKind.TARGET),
            *describe_form(table, None),
            *describe_dataset(reference, table, roles),
        ]
        notes = [f"{table.name}: {'; '.join(phrases)}"]
        queries = Dataset(Points(Buffer(b"d"), encoding.dims), is_table=True)
        if query_table:
            phrases = describe_form(query_table, table)
            if query_table.grid.row_count:
                with errors_in(query_table.name):
                    queries, unseen_cells = self._query_dataset(
                        query_table, roles, matched, encoding, reference, is_test=is_test
                    )
                phrases += describe_dataset(queries, query_table, roles, unseen_cells)
            if phrases:
                notes.append(f"{query_table.name}: {'; '.join(phrases)}")
        return LoadedTables(reference, queries, encoding, notes)

    def _convert_words(
        self, table: Table, own_columns: dict[Column, Column], roles: Roles, identifier: Column | None
    ) -> None:
        """Have the table's identifier, and those of `own_columns` that hold words, read as words."""
        words = [own for column, own in own_columns.items() if self._holds_words(column, roles)]
        table.convert_to_words([identifier, *words] if identifier else words, self.pool)

    def _holds_words(self, column: Column, roles: Roles) -> bool:
        """Return whether that reference column is read as words. Labels are, even if they are numbers."""
        return column.is_text or (column is roles.outcome and self.outcome_kind is OutcomeKind.LABEL)

    def _report_missing(self, own_columns: dict[Column, Column], diagnostics: Diagnostics) -> None:
        """Report missing values in those columns, unless --missing says what to do about them."""
        if not self.options.missing:
            report_missing_values(own_columns, diagnostics, may_impute=not self.is_lat_lon)

    def _match(
        self, table: Table, roles: Roles, needed: list[Column], query_table: Table, diagnostics: Diagnostics
    ) -> tuple[Table, dict[Column, Column]]:
        """Find the reference columns in the query table, and check the cells of those that are `needed`.

        Return the query table, which may have been read again, and its column for each reference column
        that it has.
        """
        try:
            matched = match_columns(table, roles, needed, query_table)
        except KnnError:
            if diagnostics.causes:  # settling those may settle this
                return query_table, {}
            raise
        diagnostics.source_name = query_table.name
        query_table.keep(matched[column].index for column in needed if column.is_kept and column.is_text)
        numeric = [column for column in needed if not self._holds_words(column, roles)]
        used = [matched[column].index for column in numeric]
        query_table = settle_decimal_mark(query_table, used, numeric, self.options, diagnostics, self.pool)
        # A table that was read again has new columns.
        matched = {column: query_table.columns[own.index] for column, own in matched.items()}
        for own in (matched[column] for column in numeric):
            if own.text_count:
                diagnostics.add(feature_checks.stray_text(own))
        self._report_missing({column: matched[column] for column in needed}, diagnostics)
        return query_table, matched

    def _reference_dataset(self, table: Table, roles: Roles) -> tuple[Dataset, FeatureEncoding]:
        """Return the reference rows, and the encoding of the features, which the queries must share."""
        # Only a list of nearest rows prints the reference rows' names.
        identifier = roles.identifiers[0] if roles.identifiers and not roles.outcome else None
        own_columns = {column: column for column in (*roles.features, roles.outcome) if column}
        self._convert_words(table, own_columns, roles, identifier)
        encoding = FeatureEncoding(roles.features)
        dataset, _ = build_dataset(
            table,
            own_columns,
            encoding,
            outcome_column=roles.outcome,
            identifier=identifier,
            regress=self.outcome_kind is OutcomeKind.TARGET,
            drops_missing=self.options.missing == "drop",
        )
        return dataset, encoding

    def _query_dataset(
        self,
        query_table: Table,
        roles: Roles,
        matched: dict[Column, Column],
        encoding: FeatureEncoding,
        reference: Dataset,
        *,
        is_test: bool,
    ) -> tuple[Dataset, int]:
        """Return the queries, and the number of their cells whose category the reference table lacks."""
        outcome_column = roles.outcome if is_test else None
        identifier = None if is_test else query_identifier(query_table, roles, matched, self.options.id)
        own_columns = {column: matched[column] for column in (*roles.features, outcome_column) if column}
        self._convert_words(query_table, own_columns, roles, identifier)
        dataset, unseen_cells = build_dataset(
            query_table,
            own_columns,
            encoding,
            outcome_column=outcome_column,
            identifier=identifier,
            regress=self.outcome_kind is OutcomeKind.TARGET,
            drops_missing=False,
        )
        if isinstance(dataset.outcomes, Labels) and isinstance(reference.outcomes, Labels):
            dataset = dataset.replace(outcomes=in_classes_of(reference.outcomes, dataset.outcomes))
        return dataset, unseen_cells


def _with_rows(table: Table) -> Table:
    """Return the table, or raise InputError if it has no data rows."""
    if not table.grid.row_count:
        raise InputError(max(table.dialect.header_line, 1), "the table has no data rows")
    return table
