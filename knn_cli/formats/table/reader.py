"""Reads a training table together with its queries or its test rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from knn_cli.core.buffer import Buffer
from knn_cli.core.errors import InputError, KnnError, counted, quoted
from knn_cli.core.points import Points
from knn_cli.core.pool import Pool
from knn_cli.core.problem import Labels, RowNames, Targets, Training
from knn_cli.formats.table import feature_checks
from knn_cli.formats.table.choices import TableChoices
from knn_cli.formats.table.columns import Column, Table
from knn_cli.formats.table.decimal_mark import decimal_mark
from knn_cli.formats.table.doubts import Doubts, described, option_list
from knn_cli.formats.table.features import Axes
from knn_cli.formats.table.matching import counterparts
from knn_cli.formats.table.matrix import gaps_by_row, place_numbers
from knn_cli.formats.table.names import names_key
from knn_cli.formats.table.outcomes import in_classes_of, labels_of
from knn_cli.formats.table.roles import Roles, columns_said, decide_roles
from knn_cli.formats.table.sheet import read_sheet
from knn_cli.formats.table.source import table_text


class Source(NamedTuple):
    name: str
    data: bytes


class Reading(NamedTuple):
    """`remarks` tell the user how each table was understood."""

    training: Training
    queries: Points
    test: Training | None
    query_names: RowNames | None
    label_name: str
    axis_names: list[str]
    remarks: list[str]


@contextmanager
def naming(name: str) -> Iterator[None]:
    try:
        yield
    except KnnError as error:
        raise KnnError(f"{name}: {error}") from None


class TableReader:
    """For one reading."""

    def __init__(self, choices: TableChoices, regress: bool, pool: Pool) -> None:
        self.choices = choices
        self.regress = regress
        self.pool = pool
        self.doubts = Doubts()
        self.remarks: dict[str, list[str]] = {}

    def read(self, source: Source, companion: Source | None = None, is_test: bool = False) -> Reading:
        """The `companion` holds queries or, if it `is_test`, rows to score."""
        with naming(source.name):
            table = self._table(source, None)
            if not table.grid.rows:
                raise InputError(max(table.sheet.header_line, 1), "the table has no data rows")
            said = columns_said(table, self.choices)
        other = None
        if companion:
            with naming(companion.name):
                other = self._table(companion, table)
                if is_test and not other.grid.rows:
                    raise InputError(max(other.sheet.header_line, 1), "the table has no data rows")
        self.doubts.source = source.name
        with naming(source.name):
            used = [number for number in range(table.sheet.width) if said.may_use(number)]
            self._settle_numbers(table, used, said.keep, [])
            roles = decide_roles(table, said, other, self.regress, self.doubts)
        features = [column for column in roles.features if column not in self.doubts.ignored]
        self._check_gaps([roles.label, *features], [roles.label, *features])
        matched: dict[Column, Column] = {}
        if companion and other and other.sheet.width:
            with naming(companion.name):
                matched = self._match(
                    table, roles, [*features, *[roles.label] * is_test], other, companion.name
                )
        self.doubts.raise_if_any()
        with naming(source.name):
            training, axes = self._training(table, roles, source.name)
        queries, test, names = Points(Buffer(b"d"), axes.count), None, None
        if companion and other and other.grid.rows:
            with naming(companion.name):
                names = None if is_test else self._row_names(other, roles, matched)
                queries, test = self._companion(
                    other, roles, matched, axes, training, companion.name, is_test
                )
        axis_names = [
            str(column) for column, span in zip(axes.features, axes.spans, strict=True) for _ in span
        ]
        remarks = [f"{name}: {'; '.join(own)}" for name, own in self.remarks.items() if own]
        return Reading(training, queries, test, names, roles.label.name, axis_names, remarks)

    def _table(self, source: Source, model: Table | None) -> Table:
        sheet = read_sheet(
            table_text(source.data, self.choices.encoding), self.choices, model.sheet if model else None
        )
        if (
            model
            and sheet.width < sheet.padded_width == model.sheet.padded_width == model.sheet.width
            and not sheet.names
        ):
            sheet.width = sheet.padded_width  # an empty label cell at the end of each row is still a column
        table = Table(sheet)
        table.read(self.choices.decimal, self.pool)
        is_news = sheet.names is not None and not (model and model.sheet.names)
        skipped = [f"title on line {line}" for line in sheet.title_lines]
        self.remarks[source.name] = skipped + [f"header on line {sheet.header_line}"] * is_news
        return table

    def _settle_numbers(self, table: Table, used: list[int], kept: set[int], models: list[Column]) -> None:
        """Reads the table again if its decimal mark changes what some cell means."""
        for again in (False, True):
            for number in kept:
                table.columns[number].kept = True
            columns = [table.columns[number] for number in used]
            table.look_at_words(columns, self.pool)
            numeric = [column for column in columns if not column.is_text]
            mark = None if again or self.choices.decimal else decimal_mark(numeric, models, self.doubts)
            if not mark:
                return
            table.read(mark, self.pool)

    def _match(
        self, table: Table, roles: Roles, wanted: list[Column], other: Table, name: str
    ) -> dict[Column, Column]:
        try:
            matched = counterparts(table, roles, wanted, other)
        except KnnError:
            if self.doubts.causes:  # settling those may settle this
                return {}
            raise
        self.doubts.source = name
        numeric = [column for column in wanted if not self._is_words(column, roles)]
        kept = {matched[column].number for column in wanted if column.kept and column.is_text}
        self._settle_numbers(other, [matched[column].number for column in numeric], kept, numeric)
        matched = {column: other.columns[own.number] for column, own in matched.items()}
        for own in (matched[column] for column in numeric):
            if own.stray_words:
                self.doubts.add(feature_checks.stray_word(own))
        self._check_gaps(wanted, [matched[column] for column in wanted])
        return matched

    def _is_words(self, column: Column, roles: Roles) -> bool:
        return column.is_text or (column is roles.label and not self.regress)

    def _check_gaps(self, models: list[Column], columns: list[Column]) -> None:
        pairs = zip(models, columns, strict=True)
        gappy = {column: model.is_text for model, column in pairs if column.gaps(model.is_text)}
        if not gappy or self.choices.missing:
            return
        row, column = min(
            (
                (column.first_row(range(column.gap_codes(as_text))), column)
                for column, as_text in gappy.items()
            ),
            key=lambda pair: (pair[0], pair[1].number),
        )
        cell = column.cell(row)
        cause = f"{quoted(cell)} marks a missing value" if cell else "the cell is empty"
        if cell and gappy[column]:
            cause += f" (--keep {option_list([models[columns.index(column)]])} makes it a value)"
        others = [other for other in gappy if other is not column]
        cause += f", and there are gaps in {described(others)} too" * bool(others)
        self.doubts.add(f"{column.place(row)}: {cause} (--missing drop or impute)", "--missing impute")

    def _training(self, table: Table, roles: Roles, name: str) -> tuple[Training, Axes]:
        table.spell_out(
            [column for column in (*roles.features, roles.label) if self._is_words(column, roles)], self.pool
        )
        axes = Axes(roles.features)
        training = self._rows(roles, roles.label, roles.features, axes, name, self.choices.missing == "drop")
        texts = [column for column in roles.features if column.is_text]
        self.remarks[name][:0] = [
            f"the {'target' if self.regress else 'label'} is {roles.label}",
            counted(len(roles.features), "feature") + f", with text in {described(texts)}" * bool(texts),
            *[f"not features, being identifiers: {described(roles.identifiers)}"] * bool(roles.identifiers),
            *[f"empty: {described(roles.empty)}"] * bool(roles.empty),
        ]
        return training, axes

    def _rows(
        self, roles: Roles, label: Column, features: list[Column], axes: Axes, name: str, drops: bool
    ) -> Training:
        """Without those that have no outcome and, if it `drops`, those that have gaps."""
        has_gaps = any(own.gaps(model.is_text) for model, own in zip(roles.features, features, strict=True))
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
        if has_gaps and drops:
            bad = [
                bool(gap or is_bad)
                for gap, is_bad in zip(gaps_by_row(points).view(), bad or [False] * points.count, strict=True)
            ]
        rows = Buffer.of(b"i", bad).places_of(0) if bad else None
        if rows:
            if not rows.size:
                raise KnnError("every row has a gap; use --missing impute, or --ignore the emptiest columns")
            self.remarks[name].append(f"dropped {counted(points.count - rows.size, 'row')} with gaps")
            points = points.take(rows)
        if has_gaps and not drops:
            self.remarks[name].append("gaps are filled from the training rows")
        outcomes = (
            Targets(targets.values.take(rows) if rows else targets.values)
            if targets
            else labels_of(label, rows)
        )
        return Training(points, outcomes, False, axes.flags(), has_gaps and not drops)

    def _companion(
        self,
        other: Table,
        roles: Roles,
        matched: dict[Column, Column],
        axes: Axes,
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
            training.has_gaps |= test.has_gaps
        elif any(own.gaps(model.is_text) for model, own in zip(roles.features, features, strict=True)):
            self.remarks[name].append("gaps are filled from the training rows")
            training.has_gaps = True
        points = test.points if test else axes.points_of(features)
        if axes.unseen:
            self.remarks[name].append(
                f"{counted(axes.unseen, 'cell')} of a category that no training row has"
            )
        return points, test

    def _row_names(self, other: Table, roles: Roles, matched: dict[Column, Column]) -> RowNames | None:
        """The queries' identifiers, which the training table need not have."""
        own = [matched[column] for column in roles.identifiers if column in matched]
        features = {matched[column] for column in roles.features}
        if self.choices.id and (numbers := other.sheet.columns_named(self.choices.id)):
            own = [other.columns[numbers[0]]]
        elif self.choices.id and not (own and self.choices.id.strip().isdecimal()):
            raise KnnError(f"--id {quoted(self.choices.id)} is not one of the columns")
        own += [column for column in other.columns if names_key(column.name) and column not in features]
        own += other.columns[: other.sheet.has_row_names]
        if not own or own[0] in features:
            return None
        other.spell_out(own[:1], self.pool)
        return RowNames(own[0].name or "id", own[0].words[0].take(own[0].words[1]))
