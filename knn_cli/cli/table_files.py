"""Reads the tables that a command names, and tells the user how they were understood."""

from collections.abc import Callable
from typing import TypeVar

from knn_cli.cli.files import read_input
from knn_cli.core.errors import KnnError
from knn_cli.core.observer import Observer
from knn_cli.core.problem import Prediction, Training
from knn_cli.formats.table.columns import ColumnChoices
from knn_cli.formats.table.label_checks import in_classes_of
from knn_cli.formats.table.reader import TrainingTable
from knn_cli.solve.settings import Settings

Result = TypeVar("Result")


class TableFiles:
    """Remarks wait until every table has been read, so that a failure is the only line."""

    def __init__(self, path: str, data: bytes, settings: Settings, choices: ColumnChoices) -> None:
        self.table = _naming(path, lambda: TrainingTable(data, choices, settings.regress))
        self.remarks = [(path, self.table.remarks)]

    def read(self, path: str, method: Callable[[TrainingTable, bytes], Result]) -> Result:
        data = read_input(path)
        result = _naming(path, lambda: method(self.table, data))
        self.remarks.append((path, self.table.remarks))
        return result

    def report(self, observer: Observer) -> None:
        for path, remarks in self.remarks:
            if remarks:
                observer.note(f"{_name(path)}: {'; '.join(remarks)}")


def _name(path: str) -> str:
    return "stdin" if path == "-" else path


def _naming(path: str, read: Callable[[], Result]) -> Result:
    try:
        return read()
    except KnnError as error:
        raise KnnError(f"{_name(path)}: {error}") from None


def read_plain_test(path: str, training: Training, settings: Settings, observer: Observer) -> Training:
    """A test table for rows in the training format: their columns, in their order."""
    dims, data = training.points.dims, read_input(path)
    choices = ColumnChoices(label=str(dims + 1), keep=[str(column + 1) for column in range(dims)])
    table = _naming(path, lambda: TrainingTable(data, choices, settings.regress))
    rows = table.training
    if rows.points.dims != dims:
        found = rows.points.dims + 1
        raise KnnError(f"{_name(path)}: expected {dims + 1} columns, as in the training rows; found {found}")
    observer.note(f"{_name(path)}: {'; '.join(table.remarks)}")
    return in_classes_of(training, rows.points, rows.outcomes.values, getattr(rows.outcomes, "names", []))


def read_table_prediction(
    train: str, queries: str, settings: Settings, choices: ColumnChoices, observer: Observer
) -> Prediction:
    tables = TableFiles(train, read_input(train), settings, choices)
    points = tables.read(queries, TrainingTable.read_queries)
    tables.report(observer)
    return Prediction(tables.table.training, points, settings.k or 1)
