"""Turns a table whose columns have their roles into a dataset."""

from knn_cli.core.buffer import Buffer
from knn_cli.core.dataset import Dataset, Labels, RowNames, Targets
from knn_cli.core.errors import KnnError
from knn_cli.formats.table.columns import Column, Table
from knn_cli.formats.table.feature_encoding import FeatureEncoding
from knn_cli.formats.table.matrix import gaps_by_row, place_numbers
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
) -> Dataset:
    """Return the table's rows, less those that lack their outcome and, if `drops_missing`, any feature.

    `own_columns` maps the reference table's columns, `outcome_column` among them, to this table's. The
    identifier and all columns of words must have been spelled out. The table's numbers are used up.
    """
    features = [own_columns[column] for column in encoding.features]
    own_outcome = own_columns[outcome_column] if outcome_column else None
    dropped: list[bool] = []  # by row; empty if none is dropped
    if outcome_column and own_outcome and own_outcome.gaps(outcome_column.is_text):
        missing_codes = range(own_outcome.gap_codes(outcome_column.is_text))
        dropped = [code in missing_codes for code in own_outcome.words[1].view()]
    targets = None
    if own_outcome and regress:  # before the points take the numbers' memory
        grid = table.grid
        targets = place_numbers(grid.values, grid.width, {own_outcome.number: 0}, 1, uses_up=False).values
    has_missing = encoding.has_missing(features)
    points = encoding.points_of(features)

    kept = None
    if has_missing and drops_missing:
        incomplete = gaps_by_row(points)
        for row in (row for row, is_dropped in enumerate(dropped) if is_dropped):
            incomplete.view()[row] = 1
        kept = incomplete.indices_of(0)
    elif dropped:
        kept = Buffer.of(b"i", dropped).indices_of(0)
    if kept and not kept.size:
        raise KnnError(
            "every row has a missing value; use --missing impute, or --ignore the emptiest columns"
        )

    outcomes: Labels | Targets | None = None
    if outcome_column and targets:
        outcomes = Targets(targets.take(kept) if kept else targets, outcome_column.name)
    elif own_outcome:
        outcomes = labels_of(own_outcome, kept)
    return Dataset(
        points.take(kept) if kept else points,
        outcomes,
        source_rows=kept,
        describe_row=table.row_describer(),
        names=_row_names(identifier) if identifier else None,
        one_hot_ranges=encoding.one_hot_ranges(),
        has_missing=has_missing and not drops_missing,
        is_table=True,
    )


def _row_names(identifier: Column) -> RowNames:
    words, codes, _ = identifier.words
    return RowNames(identifier.name or "id", words.take(codes))
