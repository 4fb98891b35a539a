"""Reads a training table together with its queries or its test rows."""

from typing import NamedTuple

from knn_cli.core.buffer import Buffer
from knn_cli.core.errors import counted
from knn_cli.core.points import Points
from knn_cli.core.problem import Labels, RowNames, Targets, Training
from knn_cli.formats.table.columns import Column, Table
from knn_cli.formats.table.diagnostics import described
from knn_cli.formats.table.feature_encoding import FeatureEncoding
from knn_cli.formats.table.matrix import gaps_by_row, place_numbers
from knn_cli.formats.table.loader import TableLoader, naming
from knn_cli.formats.table.outcomes import in_classes_of, labels_of
from knn_cli.formats.table.roles import LabelledRoles, decide_roles
from knn_cli.formats.table.source import Source


class Reading(NamedTuple):
    """`remarks` tell the user how each table was understood."""

    training: Training
    queries: Points
    test: Training | None
    query_names: RowNames | None
    label_name: str
    axes: FeatureEncoding
    remarks: list[str]


class TableReader(TableLoader):
    """For one reading."""

    def read(self, source: Source, companion: Source | None = None, is_test: bool = False) -> Reading:
        """The `companion` holds queries or, if it `is_test`, rows to score."""
        table, selection, other = self._tables(source, companion)
        if companion and other and is_test:
            with naming(companion.name):
                self._require_rows(other)
        with naming(source.name):
            roles = decide_roles(table, selection, other, self.regress, self.is_lat_lon, self.diagnostics)
        features = [column for column in roles.features if column not in self.diagnostics.ignored]
        self._check_gaps([roles.label, *features], [roles.label, *features])
        matched: dict[Column, Column] = {}
        if companion and other and other.dialect.width:
            with naming(companion.name):
                matched = self._match(
                    table, roles, [*features, *[roles.label] * is_test], other, companion.name
                )
        self.diagnostics.raise_if_any()
        with naming(source.name):
            training, axes = self._training(table, roles, source.name)
        queries, test, names = Points(Buffer(b"d"), axes.count), None, None
        if companion and other and other.grid.rows:
            with naming(companion.name):
                names = None if is_test else self._row_names(other, roles, matched)
                queries, test = self._companion(
                    other, roles, matched, axes, training, companion.name, is_test
                )
        return Reading(training, queries, test, names, roles.label.name, axes, self._all_remarks())

    def _training(self, table: Table, roles: LabelledRoles, name: str) -> tuple[Training, FeatureEncoding]:
        table.spell_out(
            [column for column in (*roles.features, roles.label) if self._is_words(column, roles)], self.pool
        )
        axes = FeatureEncoding(roles.features)
        training = self._rows(roles, roles.label, roles.features, axes, name, self.choices.missing == "drop")
        texts = [column for column in roles.features if column.is_text]
        self.remarks[name][:0] = [
            f"the {'target' if self.regress else 'label'} is {roles.label}",
            counted(len(roles.features), "feature") + f", with text in {described(texts)}" * bool(texts),
            *[f"the latitude and the longitude are {described(roles.features)}"] * roles.is_lat_lon,
            *[f"not features, being identifiers: {described(roles.identifiers)}"] * bool(roles.identifiers),
            *[f"empty: {described(roles.empty)}"] * bool(roles.empty),
        ]
        return training, axes

    def _rows(
        self, roles: LabelledRoles, label: Column, features: list[Column], axes: FeatureEncoding, name: str, drops: bool
    ) -> Training:
        """Without those that have no outcome and, if it `drops`, those that have gaps."""
        has_missing = axes.has_missing(features)
        unlabelled = range(label.gap_codes(roles.label.is_text))
        bad = (
            [code in unlabelled for code in label.words[1].view()] if label.gaps(roles.label.is_text) else []
        )
        targets = (
            place_numbers(label.grid.values, label.grid.width, {label.number: 0}, 1, False)
            if self.regress
            else None
        )
        points = axes.points_of(features)
        if has_missing and drops:
            bad = [
                bool(gap or is_bad)
                for gap, is_bad in zip(gaps_by_row(points).view(), bad or [False] * points.count, strict=True)
            ]
        rows = Buffer.of(b"i", bad).indices_of(0) if bad else None
        if rows:
            points = self._kept(points, rows, name)
        self._refuse_misfit(points, label, rows)
        if has_missing and not drops:
            self.remarks[name].append("gaps are filled from the training rows")
        outcomes = (
            Targets(targets.values.take(rows) if rows else targets.values)
            if targets
            else labels_of(label, rows)
        )
        return Training(points, outcomes, False, axes.one_hot_ranges(), has_missing and not drops)

    def _companion(
        self,
        other: Table,
        roles: LabelledRoles,
        matched: dict[Column, Column],
        axes: FeatureEncoding,
        training: Training,
        name: str,
        is_test: bool,
    ) -> tuple[Points, Training | None]:
        wanted = [*roles.features, *[roles.label] * is_test]
        other.spell_out([matched[column] for column in wanted if self._is_words(column, roles)], self.pool)
        features, test = [matched[column] for column in roles.features], None
        if is_test:
            test = self._rows(roles, matched[roles.label], features, axes, name, False)
            if isinstance(test.outcomes, Labels) and isinstance(training.outcomes, Labels):
                test.outcomes = in_classes_of(training.outcomes, test.outcomes)
            training.has_missing |= test.has_missing
        elif axes.has_missing(features):
            self.remarks[name].append("gaps are filled from the training rows")
            training.has_missing = True
        points = test.points if test else axes.points_of(features)
        if not test:
            self._refuse_misfit(points, features[0], None)
        if axes.unseen:
            self.remarks[name].append(
                f"{counted(axes.unseen, 'cell')} of a category that no training row has"
            )
        return points, test
