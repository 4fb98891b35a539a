"""Which column is the label, and which are features. Where that would be a guess, it is an error."""

import unicodedata
from collections.abc import Sequence

from knn_cli.core.errors import InputError, KnnError, counted, quoted
from knn_cli.core.limits import MAX_DIMENSIONS
from knn_cli.core.options import Options, option
from knn_cli.formats.table.sheet import Sheet
from knn_cli.formats.table.splitting import is_number

ROWS_TO_TELL = 20  # a shorter table cannot show that a column is an identifier
IDENTIFIER_NAMES = {"", "id", "index", "unnamed: 0"}


class ColumnChoices(Options):
    """The user's say. Columns are given by name or by number from 1; lists may hold commas."""

    label: str | None = option("--label", "The table's label column.", check=str, metavar="NAME|NUMBER")
    ignore: Sequence[str] = option(
        "--ignore", "Columns to drop.", (), check=str, metavar="COLUMNS", repeats=True
    )
    keep: Sequence[str] = option(
        "--keep", "Columns to use as they are.", (), check=str, metavar="COLUMNS", repeats=True
    )
    header: bool | None = option("--header/--no-header", "Whether the table's first row names its columns.")


def folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()


def columns_named(sheet: Sheet, name: str) -> list[int]:
    """Letter case decides only between names that differ in nothing else."""
    names = list(enumerate(sheet.names or []))
    return [at for at, own in names if own == name] or [
        at for at, own in names if folded(own) == folded(name)
    ]


def _find(sheet: Sheet, wanted: str, option: str) -> int:
    matches = columns_named(sheet, wanted)
    if len(matches) == 1:
        return matches[0]
    if not matches and wanted.strip().isdecimal() and len(wanted) < 10 and 1 <= int(wanted) <= sheet.width:
        return int(wanted) - 1
    problem = "names several columns" if matches else "is not one of the columns"
    raise KnnError(f"{option} {quoted(wanted)} {problem}; give a name, or a number from 1 to {sheet.width}")


def _find_all(sheet: Sheet, lists: Sequence[str], option: str) -> set[int]:
    parts = [part for text in lists for part in ([text] if columns_named(sheet, text) else text.split(","))]
    return {_find(sheet, part, option) for part in parts}


class Roles:
    def __init__(self, sheet: Sheet, choices: ColumnChoices, regress: bool) -> None:
        self.sheet = sheet
        ignored = _find_all(sheet, choices.ignore, "--ignore")
        self.kept = _find_all(sheet, choices.keep, "--keep")
        self.label_was_named = choices.label is not None
        used = [column for column in range(sheet.width) if column not in ignored]
        if len(used) < 2 or len(used) > MAX_DIMENSIONS + 1:
            found = counted(len(used), "column")
            cause = f"a table needs a label and 1 to {MAX_DIMENSIONS} features, but has {found}"
            raise InputError(sheet.rows[0].line, cause)
        texts = [column for column in used if not sheet.is_numeric(column)]
        if choices.label is not None:
            self.label = _find(sheet, choices.label, "--label")
            if self.label in ignored:
                raise KnnError(f"{sheet.describe(self.label)} is both the --label and under --ignore")
        else:
            self.label = texts[-1] if texts and not regress else used[-1]
        self.features = [column for column in used if column != self.label]
        for column in texts:
            if column != self.label:
                raise self._stray_text(column, regress)

    def _stray_text(self, column: int, regress: bool) -> InputError:
        line, cell = next(
            (row.line, row.cells[column])
            for row in self.sheet.rows
            if not all(map(is_number, row.cells[column : column + 1]))
        )
        remedy = f"drop it with --ignore {column + 1}"
        if not regress and not self.label_was_named:
            remedy = (
                f"so is {self.sheet.describe(self.label)}, and only the label may be; drop one with --ignore"
            )
        return InputError(line, f"{quoted(cell)} is text; {remedy}", self.sheet.describe(column))

    def refuse_counter(self, column: int, values: Sequence[float]) -> None:
        """In a file sorted by class, a row number would give the answer away."""
        if column in self.kept or len(values) < ROWS_TO_TELL or self.features == [column]:
            return
        for part in (values[:100], values):
            if len(set(part)) < len(part) or not all(value.is_integer() for value in part):
                return
        named_so = self.sheet.names is not None and folded(self.sheet.names[column]) in IDENTIFIER_NAMES
        # A counter stays one when a few rows have been deleted.
        if named_so or max(values) - min(values) < 1.1 * len(values):
            raise self.identifier(column, "counts the rows")

    def identifier(self, column: int, evidence: str) -> InputError:
        option = "--label" if column == self.label else "--keep"
        remedy = f"drop it with --ignore {column + 1}, or use it with {option} {column + 1}"
        cause = f"it {evidence}, like an identifier; {remedy}"
        return InputError(self.sheet.rows[0].line, cause, self.sheet.describe(column))
