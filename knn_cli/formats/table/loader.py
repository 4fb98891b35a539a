"""The steps of reading that tables with and without a label share."""

from collections.abc import Iterator
from contextlib import contextmanager

from knn_cli.core.buffer import Buffer
from knn_cli.core.errors import InputError, KnnError, counted, quoted
from knn_cli.core.metrics import Metric
from knn_cli.core.points import Points
from knn_cli.core.pool import Pool
from knn_cli.core.problem import RowNames
from knn_cli.formats.table import feature_checks
from knn_cli.formats.table.options import TableOptions
from knn_cli.formats.table.columns import Column, Table
from knn_cli.formats.table.decimal_mark import decimal_mark
from knn_cli.formats.table.diagnostics import Diagnostics, described, option_list
from knn_cli.formats.table.identifiers import row_titles
from knn_cli.formats.table.matching import counterparts
from knn_cli.formats.table.names import names_key
from knn_cli.formats.table.roles import Roles, ColumnSelection, selected_columns
from knn_cli.formats.table.dialect import detect_dialect
from knn_cli.formats.table.source import Source, table_text


@contextmanager
def naming(name: str) -> Iterator[None]:
    try:
        yield
    except KnnError as error:
        raise KnnError(f"{name}: {error}") from None


class TableLoader:
    """For one reading. `metric` is the one that will measure the rows as they are, if any will."""

    def __init__(
        self,
        choices: TableOptions,
        regress: bool,
        pool: Pool,
        metric: Metric | None = None,
        is_lat_lon: bool = False,
    ) -> None:
        self.metric = metric
        self.is_lat_lon = is_lat_lon
        self.choices = choices
        self.regress = regress
        self.pool = pool
        self.diagnostics = Diagnostics()
        self.remarks: dict[str, list[str]] = {}

    def _tables(self, source: Source, companion: Source | None) -> tuple[Table, ColumnSelection, Table | None]:
        with naming(source.name):
            table = self._table(source, None)
            self._require_rows(table)
            selection = selected_columns(table, self.choices)
        other = None
        if companion:
            with naming(companion.name):
                other = self._table(companion, table)
        self.diagnostics.source = source.name
        with naming(source.name):
            used = [number for number in range(table.dialect.width) if selection.may_use(number)]
            self._settle_numbers(table, used, selection.keep, [])
        return table, selection, other

    def _require_rows(self, table: Table) -> None:
        if not table.grid.rows:
            raise InputError(max(table.dialect.header_line, 1), "the table has no data rows")

    def _refuse_misfit(self, points: Points, column: Column, rows: Buffer | None) -> None:
        """The points are those `rows` of that column's table, or all."""
        if self.metric and (first_invalid_row := self.metric.first_invalid_row(points)):
            raise KnnError(f"{column.row_place(rows.view()[first_invalid_row[0]] if rows else first_invalid_row[0])}: {first_invalid_row[1]}")

    def _table(self, source: Source, model: Table | None) -> Table:
        if source.array:
            from knn_cli.formats.table.array_table import ArrayTable

            self.remarks[source.name] = []
            return ArrayTable(source.array)
        text = table_text(source.data, self.choices.encoding)
        dialect = detect_dialect(text, self.choices, model.dialect if model else None)
        if (
            model
            and dialect.width < dialect.padded_width == model.dialect.padded_width == model.dialect.width
            and not dialect.names
        ):
            dialect.width = dialect.padded_width  # an empty label cell at the end of each row is still a column
        table = Table(dialect)
        table.read(self.choices.decimal, self.pool)
        is_news = dialect.names is not None and not (model and model.dialect.names)
        skipped = [f"title on line {line}" for line in dialect.title_lines]
        self.remarks[source.name] = skipped + [f"header on line {dialect.header_line}"] * is_news
        return table

    def _settle_numbers(self, table: Table, used: list[int], kept: set[int], models: list[Column]) -> None:
        """Reads the table again if its decimal mark changes what some cell means."""
        for again in (False, True):
            for number in kept:
                table.columns[number].kept = True
            columns = [table.columns[number] for number in used]
            table.look_at_words(columns, self.pool)
            numeric = [column for column in columns if not column.is_text]
            if again or self.choices.decimal or table.dialect.is_array:
                return
            mark = decimal_mark(numeric, [model for model in models if not model.dialect.is_array], self.diagnostics)
            if not mark:
                return
            table.read(mark, self.pool)

    def _match(
        self, table: Table, roles: Roles, wanted: list[Column], other: Table, name: str
    ) -> dict[Column, Column]:
        try:
            matched = counterparts(table, roles, wanted, other)
        except KnnError:
            if self.diagnostics.causes:  # settling those may settle this
                return {}
            raise
        self.diagnostics.source = name
        numeric = [column for column in wanted if not self._is_words(column, roles)]
        kept = {matched[column].number for column in wanted if column.kept and column.is_text}
        self._settle_numbers(other, [matched[column].number for column in numeric], kept, numeric)
        matched = {column: other.columns[own.number] for column, own in matched.items()}
        for own in (matched[column] for column in numeric):
            if own.stray_words:
                self.diagnostics.add(feature_checks.stray_word(own))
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
        if self.is_lat_lon:
            self.diagnostics.add(f"{column.place(row)}: {cause}", "--missing drop")
        else:
            self.diagnostics.add(f"{column.place(row)}: {cause} (--missing drop or impute)", "--missing impute")

    def _kept(self, points: Points, rows: Buffer, name: str) -> Points:
        """Those rows; the others have gaps."""
        if not rows.size:
            raise KnnError("every row has a gap; use --missing impute, or --ignore the emptiest columns")
        self.remarks[name].append(f"dropped {counted(points.count - rows.size, 'row')} with gaps")
        return points.take(rows)

    def _spelled_names(self, table: Table, column: Column) -> RowNames:
        table.spell_out([column], self.pool)
        return RowNames(column.name or "id", column.words[0].take(column.words[1]))

    def _all_remarks(self) -> list[str]:
        return [f"{name}: {'; '.join(own)}" for name, own in self.remarks.items() if own]

    def _row_names(self, other: Table, roles: Roles, matched: dict[Column, Column]) -> RowNames | None:
        """The queries' identifiers, which the training table need not have."""
        own = [matched[column] for column in roles.identifiers if column in matched]
        features = {matched[column] for column in roles.features}
        if self.choices.id and (numbers := other.dialect.columns_named(self.choices.id)):
            own = [other.columns[numbers[0]]]
        elif (
            self.choices.id
            and not (roles.label is None and roles.identifiers)
            and not (own and self.choices.id.strip().isdecimal())
        ):
            raise KnnError(f"--id {quoted(self.choices.id)} is not one of the columns")
        own += [column for column in other.columns if names_key(column.name) and column not in features]
        own += other.columns[: other.dialect.has_row_names]
        if roles.label is None:
            own += row_titles([column for column in other.columns if column.is_text])
        if not own or own[0] in features:
            return None
        return self._spelled_names(other, own[0])
