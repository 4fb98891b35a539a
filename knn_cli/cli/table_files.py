"""Reads the tables that a command names, and tells the user how they were understood."""

from knn_cli.cli.files import read_input
from knn_cli.core.errors import KnnError
from knn_cli.core.observer import Observer
from knn_cli.core.pool import Pool
from knn_cli.core.problem import Labels, Training
from knn_cli.formats.table.choices import TableChoices
from knn_cli.formats.table.outcomes import in_classes_of
from knn_cli.formats.table.reader import Reading, Source, TableReader, naming
from knn_cli.formats.table.source import unpacked
from knn_cli.solve.preparation import swamping_axis
from knn_cli.solve.settings import Settings


def source_at(path: str) -> Source:
    name = "stdin" if path == "-" else path
    with naming(name):
        return Source(name, unpacked(read_input(path)))


def point_out_swamping(
    training: Training, axis_names: list[str], settings: Settings, observer: Observer
) -> None:
    if settings.scale == "none" and (axis := swamping_axis(training)) is not None:
        observer.note(
            f"the range of {axis_names[axis]} swamps the others; try --scale minmax or --scale zscore"
        )


def read_tables(
    source: Source,
    companion: str | None,
    is_test: bool,
    choices: TableChoices,
    settings: Settings,
    pool: Pool,
    observer: Observer,
) -> Reading:
    """Remarks wait until every table has been read, so that a failure is the only line."""
    reading = TableReader(choices, settings.regress, pool).read(
        source, source_at(companion) if companion else None, is_test
    )
    for remark in reading.remarks:
        observer.note(remark)
    point_out_swamping(reading.training, reading.axis_names, settings, observer)
    return reading


def read_plain_test(
    path: str, training: Training, settings: Settings, pool: Pool, observer: Observer
) -> Training:
    """A test table for rows in the training format: their columns, in their order."""
    dims, source = training.points.dims, source_at(path)
    choices = TableChoices(label=str(dims + 1), keep=[f"1-{dims}"])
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
