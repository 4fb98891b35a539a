"""Reads a table of points, which has no label, together with its queries."""

from typing import NamedTuple

from knn_cli.core.buffer import Buffer
from knn_cli.core.errors import InputError, counted
from knn_cli.core.points import Points
from knn_cli.core.problem import Lookup
from knn_cli.formats.table.columns import Column, Table
from knn_cli.formats.table.diagnostics import described
from knn_cli.formats.table.feature_encoding import FeatureEncoding
from knn_cli.formats.table.matrix import gaps_by_row
from knn_cli.formats.table.loader import TableLoader, naming
from knn_cli.formats.table.roles import Roles, point_roles
from knn_cli.formats.table.source import Source


class PointReading(NamedTuple):
    lookup: Lookup
    axis_names: list[str]
    remarks: list[str]


def _refuse_split_decimals(table: Table) -> None:
    dialect = table.dialect
    is_pairs = (
        dialect.separator == "," and dialect.width == 2 and all(column.is_integer for column in table.columns)
    )
    if is_pairs and dialect.title_lines and not dialect.names:
        cause = "this may head one column with decimal commas; write them as points, or drop it with --skip"
        raise InputError(dialect.title_lines[-1], cause)


class PointReader(TableLoader):
    def read(self, source: Source, companion: Source | None) -> PointReading:
        """Without a `companion`, the points are their own queries."""
        table, selection, other = self._tables(source, companion)
        with naming(source.name):
            _refuse_split_decimals(table)
            roles = point_roles(table, selection, self.is_lat_lon, self.diagnostics)
        features = [column for column in roles.features if column not in self.diagnostics.ignored]
        self._check_gaps(features, features)
        matched: dict[Column, Column] = {}
        if companion and other and other.dialect.width:
            with naming(companion.name):
                matched = self._match(table, roles, features, other, companion.name)
        self.diagnostics.raise_if_any()
        with naming(source.name):
            lookup, axes = self._points(table, roles, source.name)
        if companion:
            lookup.queries = Points(Buffer(b"d"), axes.count)
        if companion and other and other.grid.rows:
            with naming(companion.name):
                self._add_queries(lookup, other, roles, matched, axes, companion.name)
        return PointReading(lookup, axes.names(), self._all_remarks())

    def _points(self, table: Table, roles: Roles, name: str) -> tuple[Lookup, FeatureEncoding]:
        names = self._spelled_names(table, roles.identifiers[0]).names if roles.identifiers else None
        table.spell_out([column for column in roles.features if column.is_text], self.pool)
        axes, used = FeatureEncoding(roles.features), {*roles.features, *roles.identifiers[:1]}
        unused = [column for column in table.columns if column not in used]
        features = (
            "the latitude and the longitude" if roles.is_lat_lon else counted(len(roles.features), "feature")
        )
        self.remarks[name][:0] = [
            features + f" ({described(roles.features)})" * (not table.dialect.is_array or roles.is_lat_lon),
            *[f"rows are named by {column}" for column in roles.identifiers[:1]],
            *[f"not used: {described(unused)}"] * bool(unused),
        ]
        has_missing, rows = axes.has_missing(roles.features), None
        points = axes.points_of(roles.features)
        if has_missing and self.choices.missing == "drop":
            has_missing, rows = False, gaps_by_row(points).indices_of(0)
            points = self._kept(points, rows, name)
        elif has_missing:
            self.remarks[name].append("gaps are filled from the other rows")
        self._refuse_misfit(points, roles.features[0], rows)
        lookup = Lookup(points, points, axes.one_hot_ranges(), has_missing)
        lookup.names, lookup.numbers = names, rows
        return lookup, axes

    def _add_queries(
        self, lookup: Lookup, other: Table, roles: Roles, matched: dict[Column, Column], axes: FeatureEncoding, name: str
    ) -> None:
        names = self._row_names(other, roles, matched)
        other.spell_out([matched[column] for column in roles.features if column.is_text], self.pool)
        features = [matched[column] for column in roles.features]
        if axes.has_missing(features):
            self.remarks[name].append("gaps are filled from the points")
            lookup.has_missing = True
        lookup.queries, lookup.query_names = axes.points_of(features), names.names if names else None
        self._refuse_misfit(lookup.queries, features[0], None)
        if axes.unseen:
            self.remarks[name].append(f"{counted(axes.unseen, 'cell')} of a category that no point has")
