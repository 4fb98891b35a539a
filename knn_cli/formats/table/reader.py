"""Reads a training table, and the query or test tables that go with it."""

from knn_cli.core.buffer import Buffer
from knn_cli.core.errors import InputError, counted, quoted
from knn_cli.core.points import Points
from knn_cli.core.problem import Labels, Targets, Training
from knn_cli.core.strings import Strings
from knn_cli.formats.labels import number_classes
from knn_cli.formats.table.cells import Cells
from knn_cli.formats.table.columns import ColumnChoices, Roles, columns_named
from knn_cli.formats.table.label_checks import check_labels, composed, in_classes_of
from knn_cli.formats.table.sheet import Sheet


def _skipped(sheet: Sheet) -> list[str]:
    """Says which rows were not taken as data."""
    parts = [f"title on line {title.line}" for title in sheet.titles]
    return parts + [f"header on line {sheet.lines_before_data}"] * (sheet.names is not None)


def _require_rows(sheet: Sheet) -> None:
    if not sheet.rows:
        raise InputError(max(sheet.lines_before_data, 1), "the table has no data rows")


class TrainingTable:
    """`remarks` tell the user how the table read last was understood."""

    def __init__(self, data: bytes, choices: ColumnChoices, regress: bool) -> None:
        self.regress = regress
        self.sheet = sheet = Sheet(data, choices.header)
        _require_rows(sheet)
        self.roles = roles = Roles(sheet, choices, regress)
        self.commas_are_decimal = False
        cells, points, outcomes = self._read(sheet, roles.features, roles.label)
        for at, column in enumerate(roles.features):
            roles.refuse_counter(column, points.values.view()[at :: points.dims])
        known: Labels | Targets = Targets(outcomes)
        if not regress:
            labels = composed(list(cells.labels.tokens()))
            check_labels(roles, labels, cells.label_lines, points.count)
            known = number_classes(Strings.of(labels), outcomes)
        self.training = Training(points, known)
        role = "target" if regress else "label"
        self.remarks = [f"the {role} is {sheet.describe(roles.label)}", *_skipped(sheet)]

    def feature_names(self) -> list[str]:
        return [self.sheet.describe(column) for column in self.roles.features]

    def read_queries(self, data: bytes) -> Points:
        sheet = self._companion(data)
        if not sheet.rows:
            return Points(Buffer(b"d"), len(self.roles.features))
        return self._read(sheet, self._columns_in(sheet, self.roles.features), None)[1]

    def read_test(self, data: bytes) -> Training:
        sheet = self._companion(data)
        _require_rows(sheet)
        *features, label = self._columns_in(sheet, [*self.roles.features, self.roles.label])
        cells, points, outcomes = self._read(sheet, features, label)
        return in_classes_of(self.training, points, outcomes, list(cells.labels.tokens()))

    def _companion(self, data: bytes) -> Sheet:
        sheet = Sheet(data, least_width=len(self.roles.features), model=self.sheet)
        self.remarks = _skipped(sheet)[: len(sheet.titles) + (self.sheet.names is None)]
        return sheet

    def _read(self, sheet: Sheet, features: list[int], label: int | None) -> tuple[Cells, Points, Buffer]:
        has_target = self.regress and label is not None
        cells = Cells(sheet, features, label, has_target, self.commas_are_decimal)
        self.commas_are_decimal = cells.commas_are_decimal
        return cells, Points(cells.values, len(features)), cells.outcomes

    def _columns_in(self, sheet: Sheet, wanted: list[int]) -> list[int]:
        """Where our columns are in another table: by name if both have a header, otherwise by position."""
        if self.sheet.names and sheet.names and sheet.names != self.sheet.names:
            return [self._match(sheet, self.sheet.names[column]) for column in wanted]
        label, width = self.roles.label, self.sheet.width
        # An empty label cell at the end of each row is still a column.
        padded = (
            sheet.rows[0].padded_width == width == self.sheet.rows[0].padded_width and sheet.separator != " "
        )
        layouts = [
            list(range(width)),
            [column for column in range(width) if column != label],
            self.roles.features,
        ]
        layouts.append(sorted([*self.roles.features, label]))
        for layout in layouts:
            if len(layout) == (width if padded else sheet.width) and set(wanted) <= set(layout):
                positions = {column: at for at, column in enumerate(layout)}
                return [positions[column] for column in wanted]
        expected = counted(width, "column") + (
            f", or {width - 1} without the label" if label not in wanted else ""
        )
        raise InputError(
            sheet.rows[0].line, f"expected {expected}, as in the training table; found {sheet.width}"
        )

    def _match(self, sheet: Sheet, name: str) -> int:
        matches = columns_named(sheet, name)
        if len(matches) != 1 or len(columns_named(self.sheet, name)) != 1:
            problem = (
                "is repeated, so columns cannot be matched" if matches else "of the training table is missing"
            )
            raise InputError(sheet.lines_before_data, f"the column {quoted(name)} {problem}")
        return matches[0]
