"""Turns a table whose columns have their roles into a dataset."""

from itertools import compress, count

from knn_cli.core.buffer import Buffer
from knn_cli.core.dataset import Dataset, Labels, RowNames, Targets
from knn_cli.core.errors import KnnError
from knn_cli.formats.table.columns import Column, Table
from knn_cli.formats.table.feature_encoding import FeatureEncoding
from knn_cli.formats.table.matrix import copy_numbers, incomplete_rows
from knn_cli.formats.table.outcomes import labels_of


def build_dataset(
    table: Table,
    own_columns: dict[Column, Column],
    encoding: FeatureEncoding,
    *,
    outcome_column: Column | None,
    identifier: Column | None,
    regress: bool,
    drops_missing: bool,
) -> tuple[Dataset, int]:
    """Return the table's rows, and the number of cells whose category the reference table lacks.

    Rows without their outcome are dropped, and with `drops_missing` so are rows that lack a feature.
    `own_columns` maps the reference table's columns, `outcome_column` among them, to this table's. The
    identifier, the labels and the features of text must have been converted to words. The grid's values may
    be overwritten.
    """
    features = [own_columns[column] for column in encoding.features]
    own_outcome = own_columns[outcome_column] if outcome_column else None
    lacks_outcome: list[bool] = []  # by row; empty if every row has its outcome
    if outcome_column and own_outcome and own_outcome.missing_count(as_text=outcome_column.is_text):
        missing_codes = own_outcome.missing_codes(as_text=outcome_column.is_text)
        lacks_outcome = [code in missing_codes for code in own_outcome.words.codes.view()]
    targets = None
    if own_outcome and regress:  # before the points take the numbers' memory
        grid = table.grid
        targets = copy_numbers(grid.values, grid.width, {own_outcome.index: 0}, 1, may_overwrite=False).values
    has_missing = encoding.has_missing(features)
    points, unseen_cells = encoding.points_of(features)

    kept_rows = None  # if all are kept
    if has_missing and drops_missing:
        incomplete = incomplete_rows(points)
        for row in compress(count(), lacks_outcome):
            incomplete.view()[row] = 1
        kept_rows = incomplete.indices_of(0)
    elif lacks_outcome:
        kept_rows = Buffer.of(b"i", lacks_outcome).indices_of(0)
    if kept_rows and not kept_rows.size:
        raise KnnError(
            "every row has a missing value; use --missing impute, or --ignore the emptiest columns"
        )

    outcomes: Labels | Targets | None = None
    if outcome_column and targets:
        outcomes = Targets(targets.take(kept_rows) if kept_rows else targets, outcome_column.name)
    elif own_outcome:
        outcomes = labels_of(own_outcome, kept_rows)
    dataset = Dataset(
        points.take(kept_rows) if kept_rows else points,
        outcomes,
        source_rows=kept_rows,
        describe_row=table.row_describer(),
        names=_row_names(identifier) if identifier else None,
        one_hot_ranges=encoding.one_hot_ranges(),
        has_missing=has_missing and not drops_missing,
        is_table=True,
    )
    return dataset, unseen_cells


def _row_names(identifier: Column) -> RowNames:
    """Return the identifier's cell in every source row, under the column's name or else "id"."""
    words, codes, _ = identifier.words
    return RowNames(identifier.name or "id", words.take(codes))
