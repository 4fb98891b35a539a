"""Loads a reference table, and perhaps a table of queries for it, as datasets.

The steps are: split each file into cells, decide the reference columns' roles, find those columns in the
other table, raise all that is in doubt as one error, and only then build the datasets.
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
from knn_cli.formats.table.matching import counterparts, query_identifier
from knn_cli.formats.table.missing_values import report_missing_values
from knn_cli.formats.table.notes import describe_dataset, describe_form, describe_roles
from knn_cli.formats.table.options import TableOptions
from knn_cli.formats.table.outcomes import in_classes_of
from knn_cli.formats.table.parsing import parse_table
from knn_cli.formats.table.roles import Roles, decide_roles, point_roles, selected_columns
from knn_cli.formats.table.source import Source


class Outcome(Enum):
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
    """Reads tables under one set of options. With `is_lat_lon`, the features are a latitude and a longitude."""

    def __init__(
        self, options: TableOptions, outcome: Outcome, pool: Pool, *, is_lat_lon: bool = False
    ) -> None:
        self.options = options
        self.outcome = outcome
        self.pool = pool
        self.is_lat_lon = is_lat_lon

    def load(
        self, source: Source, query_source: Source | None = None, *, is_test: bool = False
    ) -> LoadedTables:
        """Load the tables, or raise KnnError. Queries that are a test set must have rows, and outcomes too."""
        diagnostics = Diagnostics()
        with errors_in(source.name):
            table = _with_rows(parse_table(source, self.options, None, self.pool))
            selection = selected_columns(table, self.options)
        query_table = None
        if query_source:
            with errors_in(query_source.name):
                query_table = parse_table(query_source, self.options, table, self.pool)
                query_table = _with_rows(query_table) if is_test else query_table
        with errors_in(source.name):
            diagnostics.source = source.name
            used = [number for number in range(table.dialect.width) if selection.may_use(number)]
            settle_decimal_mark(table, used, selection.keep, [], self.options, diagnostics, self.pool)
            if self.outcome is Outcome.NONE:
                roles = point_roles(table, selection, self.is_lat_lon, diagnostics)
            else:
                regress = self.outcome is Outcome.TARGET
                roles = decide_roles(table, selection, query_table, regress, self.is_lat_lon, diagnostics)
        label = [roles.label] if roles.label else []
        features = [column for column in roles.features if column not in diagnostics.ignored]
        self._report_missing({column: column for column in (*label, *features)}, diagnostics)
        matched: dict[Column, Column] = {}
        if query_table and query_table.dialect.width:
            with errors_in(query_table.name):
                wanted = features + label if is_test else features
                matched = self._match(table, roles, wanted, query_table, diagnostics)
        diagnostics.raise_if_any()

        with errors_in(source.name):
            reference, encoding = self._reference_dataset(table, roles)
        notes = {
            source.name: describe_roles(table, roles, regress=self.outcome is Outcome.TARGET)
            + describe_form(table, None)
        }
        notes[source.name] += describe_dataset(reference, table, roles)
        queries = Dataset(Points(Buffer(b"d"), encoding.count), is_table=True)
        if query_table and query_table.name != source.name:
            notes[query_table.name] = describe_form(query_table, table)
        if query_table and query_table.grid.rows:
            with errors_in(query_table.name):
                queries = self._query_dataset(query_table, roles, matched, encoding, reference, is_test)
            notes[query_table.name] += describe_dataset(queries, query_table, roles, encoding.unseen)
        lines = [f"{name}: {'; '.join(own)}" for name, own in notes.items() if own]
        return LoadedTables(reference, queries, encoding, lines)

    def _holds_words(self, column: Column, roles: Roles) -> bool:
        """Return whether that reference column is read as words. Labels are, even if they are numbers."""
        return column.is_text or (column is roles.label and self.outcome is Outcome.LABEL)

    def _report_missing(self, own_columns: dict[Column, Column], diagnostics: Diagnostics) -> None:
        if not self.options.missing:
            report_missing_values(own_columns, diagnostics, may_impute=not self.is_lat_lon)

    def _match(
        self, table: Table, roles: Roles, wanted: list[Column], query_table: Table, diagnostics: Diagnostics
    ) -> dict[Column, Column]:
        """Return the query table's column for each reference column that it has, and check the `wanted` ones."""
        try:
            matched = counterparts(table, roles, wanted, query_table)
        except KnnError:
            if diagnostics.causes:  # settling those may settle this
                return {}
            raise
        diagnostics.source = query_table.name
        numeric = [column for column in wanted if not self._holds_words(column, roles)]
        kept = {matched[column].number for column in wanted if column.kept and column.is_text}
        used = [matched[column].number for column in numeric]
        settle_decimal_mark(query_table, used, kept, numeric, self.options, diagnostics, self.pool)
        # Reading the table again has made new columns.
        matched = {column: query_table.columns[own.number] for column, own in matched.items()}
        for own in (matched[column] for column in numeric):
            if own.stray_words:
                diagnostics.add(feature_checks.stray_word(own))
        self._report_missing({column: matched[column] for column in wanted}, diagnostics)
        return matched

    def _reference_dataset(self, table: Table, roles: Roles) -> tuple[Dataset, FeatureEncoding]:
        # Only a list of nearest rows prints the reference rows' names.
        identifier = roles.identifiers[0] if roles.identifiers and not roles.label else None
        words = [
            column for column in (*roles.features, roles.label) if column and self._holds_words(column, roles)
        ]
        table.spell_out([identifier, *words] if identifier else words, self.pool)
        encoding = FeatureEncoding(roles.features)
        dataset = build_dataset(
            table,
            {column: column for column in table.columns},
            encoding,
            outcome_column=roles.label,
            identifier=identifier,
            regress=self.outcome is Outcome.TARGET,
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
        is_test: bool,
    ) -> Dataset:
        label = roles.label if is_test else None
        identifier = None if is_test else query_identifier(query_table, roles, matched, self.options.id)
        words = [
            matched[column]
            for column in (*roles.features, label)
            if column and self._holds_words(column, roles)
        ]
        query_table.spell_out([identifier, *words] if identifier else words, self.pool)
        dataset = build_dataset(
            query_table,
            matched,
            encoding,
            outcome_column=label,
            identifier=identifier,
            regress=self.outcome is Outcome.TARGET,
            drops_missing=False,
        )
        if isinstance(dataset.outcomes, Labels) and isinstance(reference.outcomes, Labels):
            return dataset.replace(outcomes=in_classes_of(reference.outcomes, dataset.outcomes))
        return dataset


def _with_rows(table: Table) -> Table:
    if not table.grid.rows:
        raise InputError(max(table.dialect.header_line, 1), "the table has no data rows")
    return table
