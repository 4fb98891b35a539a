"""Reads the tables that a command names, and tells the user how they were understood."""

from knn_cli.cli.streams import open_input
from knn_cli.core.dataset import Dataset, Labels, Problem
from knn_cli.core.errors import KnnError
from knn_cli.core.observer import Observer
from knn_cli.core.pool import Pool
from knn_cli.formats.table.loader import LoadedTables, OutcomeKind, TableLoader, errors_in
from knn_cli.formats.table.options import PointsOptions, TableOptions, TrainOptions
from knn_cli.formats.table.outcomes import in_classes_of
from knn_cli.formats.table.source import Source, read_source
from knn_cli.predict.swamping import swamping_axis
from knn_cli.solve.settings import Settings


def source_at(path: str) -> Source:
    """Read the file at that path, or stdin for `-`."""
    name = "stdin" if path == "-" else path
    with errors_in(name), open_input(path) as file:
        return read_source(name, file)


def load_tables(
    source: Source,
    query_path: str | None,
    options: TableOptions,
    settings: Settings,
    pool: Pool,
    observer: Observer,
    *,
    is_test: bool = False,
) -> LoadedTables:
    """Load a reference table and its queries, which with `is_test` have outcomes too.

    The notes come last, so that a table which is refused gets one line and no more.
    """
    metric = settings.build_metric()
    outcome = OutcomeKind.NONE if isinstance(options, PointsOptions) else _outcome_for(settings)
    loader = TableLoader(options, outcome, pool, is_lat_lon=metric.is_lat_lon)
    tables = loader.load(source, source_at(query_path) if query_path else None, is_test=is_test)
    if settings.scale == "none":
        for dataset in (tables.reference, tables.queries):
            dataset.validate(metric, dataset.points)
    for note in tables.notes:
        observer.note(note)
    note_swamping(tables.reference, tables.encoding.axis_names(), settings, observer)
    return tables


def read_problem(
    options: PointsOptions | TrainOptions,
    query_path: str | None,
    settings: Settings,
    pool: Pool,
    observer: Observer,
) -> Problem:
    """Load the table that --points or --train names. With no `query_path`, its rows are the queries too."""
    assert options.reference_path is not None
    tables = load_tables(source_at(options.reference_path), query_path, options, settings, pool, observer)
    return Problem(tables.reference, tables.reference if query_path is None else tables.queries)


def note_swamping(rows: Dataset, axis_names: list[str], settings: Settings, observer: Observer) -> None:
    """Suggest --scale if one axis all but decides the distances."""
    may_scale = settings.scale == "none" and not settings.build_metric().is_lat_lon
    if may_scale and (axis := swamping_axis(rows)) is not None:
        observer.note(
            f"the range of {axis_names[axis]} swamps the others; try --scale minmax or --scale zscore"
        )


def read_test_for_training_format(
    path: str, training: Dataset, settings: Settings, pool: Pool, observer: Observer
) -> Dataset:
    """Load the table that --test names, for training rows that came in the training format.

    As those have no column names, it must have the same columns in the same order, with the outcome last.
    """
    dims, source = training.points.dims, source_at(path)
    options = TableOptions(label=str(dims + 1), keep=[f"1-{dims}"])
    test, _, _, notes = TableLoader(options, _outcome_for(settings), pool).load(source)
    if test.points.dims != dims or test.one_hot_ranges:
        raise KnnError(
            f"{source.name}: expected {dims} columns of numbers and a label, as in the training rows"
        )
    observer.note(notes[0])
    if isinstance(test.outcomes, Labels) and isinstance(training.outcomes, Labels):
        return test.replace(outcomes=in_classes_of(training.outcomes, test.outcomes))
    return test


def _outcome_for(settings: Settings) -> OutcomeKind:
    return OutcomeKind.TARGET if settings.regress else OutcomeKind.LABEL
