"""Turns tables whose columns have their roles into datasets."""

from knn_cli.core.buffer import Buffer
from knn_cli.core.dataset import Dataset, Labels, RowNames, Targets
from knn_cli.core.errors import KnnError
from knn_cli.core.points import Points
from knn_cli.formats.table.columns import Column, Table
from knn_cli.formats.table.copied_columns import copied_columns
from knn_cli.formats.table.feature_encoding import FeatureEncoding
from knn_cli.formats.table.grouping import Grouping
from knn_cli.formats.table.lat_lon import failed_look_ups
from knn_cli.formats.table.matrix import copy_numbers, incomplete_rows
from knn_cli.formats.table.outcomes import in_classes_of, labels_of
from knn_cli.formats.table.roles import OutcomeKind, Roles, TableUse


class DatasetBuilder:
    """Builds the reference table's dataset, and then its queries', on the same axes. It uses the tables up.

    Rows without their outcome, scope or subject are dropped, and with `drops_missing` so are rows that lack
    a feature.
    """

    def __init__(self, reference: Roles, use: TableUse, *, drops_missing: bool) -> None:
        reference.table.convert_to_words([column for column in reference.features if column.is_text])
        self.encoding = FeatureEncoding(reference.features, needs_one_hot=use.needs_one_hot)
        self._scopes = Grouping(reference.scope) if reference.scope else None
        self._subjects = Grouping(reference.subject, in_order=True) if reference.subject else None
        self._reference = reference
        self._use = use
        self._drops_missing = drops_missing

    def reference_dataset(self, names: Column | None) -> Dataset:
        """Return the reference rows, named by that column if one is given."""
        rows, dropped, _ = self._all_rows(self._reference, names)
        return self._without(rows, dropped, self._reference, needs_rows=True)

    def no_queries(self, table: Table | None, names: Column | None) -> Dataset:
        """Return a dataset of queries that has no rows. `table` is theirs, if there is one with a header."""
        no_tags = Buffer(b"i")
        return Dataset(
            Points(Buffer(b"d"), self.encoding.dims),
            copied=copied_columns(table, names) if table and self._use.joins else None,
            scopes=no_tags if self._scopes else None,
            categories=dict.fromkeys(self.encoding.pair_axes(), no_tags),
            is_table=True,
        )

    def query_dataset(self, roles: Roles, names: Column | None, reference: Dataset) -> tuple[Dataset, int]:
        """Return the queries, and the number of their cells whose category the reference table lacks."""
        rows, dropped, unseen_cells = self._all_rows(roles, names)
        if dropped and self._use.keeps_every_query:
            # Any valid point will do in their place, as their answers are thrown away.
            values, dims = rows.points.values.view(), rows.points.dims
            stand_in = reference.points.values.view()[:dims]
            for row in dropped:
                values[row * dims : (row + 1) * dims] = stand_in
            return rows.replace(unanswerable_rows=dropped), unseen_cells
        rows = self._without(rows, dropped, roles, needs_rows=self._use.is_test)
        if isinstance(rows.outcomes, Labels) and isinstance(reference.outcomes, Labels):
            rows = rows.replace(outcomes=in_classes_of(reference.outcomes, rows.outcomes))
        return rows, unseen_cells

    def _all_rows(self, roles: Roles, names: Column | None) -> tuple[Dataset, list[int], int]:
        """Return every row, without its label; the ascending rows to drop; and the count of unseen cells."""
        table, outcome, targets = roles.table, roles.outcome, None
        # Unless they are to be dropped, the checks have looked for such rows already, and found none.
        dropped = set(failed_look_ups(roles.features) if self._use.is_lat_lon and self._drops_missing else ())
        for needed in [outcome, *roles.groupings()]:
            if needed and needed.missing_count:
                missing = needed.missing_codes
                dropped.update(row for row, code in enumerate(needed.words.codes.view()) if code in missing)
        copied = copied_columns(table, names) if self._use.joins else None  # before the numbers are used up
        if outcome and self._use.outcome_kind is OutcomeKind.TARGET:  # before the points take the memory
            column = copy_numbers(
                table.grid.values, table.grid.width, {outcome.index: 0}, 1, may_overwrite=False
            )
            targets = Targets(column.values, outcome.name)
        words = [
            *(column for column in roles.features if column.is_text),
            names,
            None if targets else outcome,
        ]
        table.convert_to_words([column for column in words if column])
        has_missing = any(column.missing_count for column in roles.features)
        points, categories, unseen_cells = self.encoding.encode(roles.features)
        if has_missing and self._drops_missing:
            dropped.update(incomplete_rows(points).view())
        rows = Dataset(
            points,
            targets,
            describe_row=table.row_describer(),
            names=RowNames(names.name or "id", names.words.texts.take(names.words.codes))
            if names
            else table.row_names,
            copied=copied,
            one_hot_ranges=self.encoding.one_hot_ranges(),
            scopes=self._scopes.tags_of(roles.scope) if self._scopes and roles.scope else None,
            categories=categories,
            subjects=self._subjects.tags_of(roles.subject) if self._subjects and roles.subject else None,
            has_missing=has_missing and not self._drops_missing,
            is_table=True,
        )
        return rows, sorted(dropped), unseen_cells

    def _without(self, rows: Dataset, dropped: list[int], roles: Roles, *, needs_rows: bool) -> Dataset:
        """Return the rows that are not dropped, with their labels if the table has any."""
        if needs_rows and len(dropped) == rows.points.count:
            raise KnnError(
                "every row has a missing value; use --missing impute, or --ignore the emptiest columns"
            )
        if dropped:
            is_dropped = Buffer.zeros(b"i", rows.points.count)
            flags = is_dropped.view()
            for row in dropped:
                flags[row] = 1
            rows = rows.take(is_dropped.indices_of(0))
        if roles.outcome and not rows.outcomes:
            return rows.replace(outcomes=labels_of(roles.outcome, rows.source_rows))
        return rows
