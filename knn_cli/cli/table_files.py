"""Reads the tables that a command names, and tells the user how they were understood."""

from typing import TypeVar

from knn_cli.cli.streams import open_input
from knn_cli.core.errors import KnnError
from knn_cli.core.observer import Observer
from knn_cli.core.pool import Pool
from knn_cli.core.problem import Labels, Lookup, Training
from knn_cli.formats.table.options import TableOptions
from knn_cli.formats.table.loader import TableLoader, naming
from knn_cli.formats.table.outcomes import in_classes_of
from knn_cli.formats.table.point_reader import PointReader
from knn_cli.formats.table.reader import Reading, TableReader
from knn_cli.formats.table.source import Source, read_source
from knn_cli.solve.preparation import swamping_axis
from knn_cli.solve.settings import Settings

Reader = TypeVar("Reader", bound=TableLoader)


def source_at(path: str) -> Source:
    name = "stdin" if path == "-" else path
    with naming(name), open_input(path) as file:
        return read_source(name, file)


def _reader(kind: type[Reader], choices: TableOptions, settings: Settings, pool: Pool) -> Reader:
    metric = settings.build_metric() if settings.scale == "none" else None
    return kind(choices, settings.regress, pool, metric, settings.metric == "haversine")


def point_out_swamping(
    rows: Training | Lookup, axis_names: list[str], settings: Settings, observer: Observer
) -> None:
    if settings.scale != "none" or settings.metric == "haversine":
        return
    if (axis := swamping_axis(rows.points, rows.flags, rows.has_missing)) is not None:
        observer.note(
            f"the range of {axis_names[axis]} swamps the others; try --scale minmax or --scale zscore"
        )


def _explain(
    remarks: list[str], rows: Training | Lookup, axis_names: list[str], settings: Settings, observer: Observer
) -> None:
    """Called once every table has been read, so that a failure is the only line."""
    for remark in remarks:
        observer.note(remark)
    point_out_swamping(rows, axis_names, settings, observer)


def read_tables(
    source: Source,
    companion: str | None,
    is_test: bool,
    choices: TableOptions,
    settings: Settings,
    pool: Pool,
    observer: Observer,
) -> Reading:
    reading = _reader(TableReader, choices, settings, pool).read(
        source, source_at(companion) if companion else None, is_test
    )
    _explain(reading.remarks, reading.training, reading.axes.names(), settings, observer)
    return reading


def read_points(
    path: str, queries: str | None, choices: TableOptions, settings: Settings, pool: Pool, observer: Observer
) -> Lookup:
    reading = _reader(PointReader, choices, settings, pool).read(
        source_at(path), source_at(queries) if queries else None
    )
    _explain(reading.remarks, reading.lookup, reading.axis_names, settings, observer)
    return reading.lookup


def read_plain_test(
    path: str, training: Training, settings: Settings, pool: Pool, observer: Observer
) -> Training:
    """A test table for rows in the training format: their columns, in their order."""
    dims, source = training.points.dims, source_at(path)
    choices = TableOptions(label=str(dims + 1), keep=[f"1-{dims}"])
    reading = TableReader(choices, settings.regress, pool).read(source)
    rows = reading.training
    if rows.points.dims != dims or rows.flags:
        raise KnnError(
            f"{source.name}: expected {dims} columns of numbers and a label, as in the training rows"
        )
    observer.note(reading.remarks[0])
    if isinstance(rows.outcomes, Labels) and isinstance(training.outcomes, Labels):
        rows.outcomes = in_classes_of(training.outcomes, rows.outcomes)
    return rows
