"""Reads the tables that a command names, and tells the user how they were understood."""

from contextlib import ExitStack

from knn_cli.cli.streams import open_input
from knn_cli.cli.suggested_commands import comparing_command
from knn_cli.core.dataset import Dataset, Labels, Problem
from knn_cli.core.errors import KnnError, UsageError
from knn_cli.core.metrics.metric import NO_NORM
from knn_cli.core.observer import Observer
from knn_cli.core.pool import Pool
from knn_cli.formats.table.loader import LoadedTables, TableLoader, errors_in
from knn_cli.formats.table.options import QUERY_OPTIONS, PointsOptions, TableOptions, TrainOptions
from knn_cli.formats.table.outcomes import in_classes_of
from knn_cli.formats.table.roles import OutcomeKind, TableUse
from knn_cli.formats.table.source import Source, read_source
from knn_cli.formats.vectors.registry import BASE, QUERIES
from knn_cli.predict.swamping import swamping_axis
from knn_cli.solve.output_options import OutputOptions
from knn_cli.solve.settings import Settings


def source_at(path: str, part: str = BASE, *, rereads: bool = False) -> Source:
    """Read the file at that path, or stdin for `-`, as `read_source` does. An array is left open."""
    name = "stdin" if path == "-" else path
    with errors_in(name), ExitStack() as closing:
        source = read_source(name, closing.enter_context(open_input(path)), part, rereads=rereads)
        if source.array:
            closing.pop_all()
        return source


def use_for_predicting(settings: Settings, *, is_test: bool = False) -> TableUse:
    """Return the use of a table with an outcome. With `is_test`, its queries have outcomes too."""
    kind = OutcomeKind.TARGET if settings.regress else OutcomeKind.LABEL
    metric = settings.build_metric()
    # A class centre has a share on every category's axis, and only a norm treats a pair as it does those.
    needs_one_hot = settings.centroid or metric.norm == NO_NORM
    return TableUse(kind, is_lat_lon=metric.is_lat_lon, is_test=is_test, needs_one_hot=needs_one_hot)


def use_for_solving(
    options: PointsOptions | TrainOptions,
    settings: Settings,
    printing: OutputOptions,
    *,
    is_metric_given: bool,
) -> TableUse:
    """Return the use that `closest`, `classify` or `regress` makes of its tables."""
    use = use_for_predicting(settings)
    if isinstance(options, PointsOptions):
        is_array = bool(printing.array_ending)
        use = use._replace(
            outcome_kind=OutcomeKind.NONE, is_metric_given=is_metric_given, joins=options.joins
        )
        return use._replace(prints_names=not is_array, keeps_every_query=is_array)
    return use._replace(prints_names=printing.as_csv or printing.probabilities, keeps_every_query=True)


def load_tables(
    source: Source,
    query_path: str | None,
    options: TableOptions,
    use: TableUse,
    settings: Settings,
    pool: Pool,
    observer: Observer,
) -> LoadedTables:
    """Load a reference table and its queries. The notes come last, so that a refused table gets one line."""
    if query_path is None and (flags := options.given.keys() & QUERY_OPTIONS):
        raise UsageError(f"{options.declared[min(flags)].flag} needs a second table")
    if options.query_within is not None and options.within is None:
        raise UsageError("--query-within needs --within")
    query_source = source_at(query_path, QUERIES) if query_path else None
    tables = TableLoader(options, use, pool).load(source, query_source)
    if settings.scale == "none":
        for dataset in (tables.reference, tables.queries):
            dataset.validate(settings.build_metric(), dataset.points)
    for note in tables.notes:
        observer.note(note)
    return tables


def load_problem(
    source: Source,
    query_path: str | None,
    options: PointsOptions | TrainOptions,
    use: TableUse,
    settings: Settings,
    pool: Pool,
    observer: Observer,
) -> tuple[Problem, LoadedTables]:
    """Load the tables as a problem. With no `query_path`, the rows are the queries too.

    A large array under --points stays in its file, and the reference table has only its first row.
    """
    blocks = None
    if source.array and isinstance(options, PointsOptions):
        from knn_cli.cli.base_in_blocks import first_row_as_table, open_blocks

        if blocks := open_blocks(source.array, options, settings):
            source = first_row_as_table(blocks)
    elif settings.block_rows:
        raise UsageError(f"--block-rows needs a binary array, and {source.name} is text")
    tables = load_tables(source, query_path, options, use, settings, pool, observer)
    reference = tables.reference.replace(blocks=blocks)
    return Problem(reference, reference if query_path is None else tables.queries), tables


def read_problem(
    options: PointsOptions | TrainOptions,
    query_path: str | None,
    use: TableUse,
    settings: Settings,
    pool: Pool,
    observer: Observer,
) -> Problem:
    """Load the table that --points or --train names, as `load_problem` does, and comment on its scales."""
    assert options.reference_path is not None
    source = source_at(options.reference_path)
    problem, tables = load_problem(source, query_path, options, use, settings, pool, observer)
    comparison = comparing_command(options.reference_path, options, tables.outcome, settings)
    note_swamping(problem.reference, tables.encoding.axis_names(), settings, comparison, observer)
    return problem


def note_swamping(
    rows: Dataset, axis_names: list[str], settings: Settings, comparison: str, observer: Observer
) -> None:
    """Suggest --scale if one axis all but decides the distances. `comparison` is a command to score it."""
    metric = settings.build_metric()
    may_scale = settings.scale == "none" and not (metric.is_lat_lon or metric.is_signed)
    if may_scale and (axis := swamping_axis(rows)) is not None:
        advice = (
            f"to compare scalings: {comparison}" if rows.outcomes else "try --scale minmax or --scale zscore"
        )
        observer.note(f"the range of {axis_names[axis]} swamps the others; {advice}")


def read_test_for_training_format(
    path: str, training: Dataset, settings: Settings, pool: Pool, observer: Observer
) -> Dataset:
    """Load the table that --test names, for training rows that came in the training format.

    As those have no column names, it must have the same columns in the same order, with the outcome last.
    """
    dims, source = training.points.dims, source_at(path)
    options = TableOptions(label=str(dims + 1), keep=[f"1-{dims}"])
    use = use_for_predicting(settings)._replace(is_lat_lon=False)  # so the columns keep their order
    test, _, _, notes, _ = TableLoader(options, use, pool).load(source)
    if test.points.dims != dims or test.one_hot_ranges:
        raise KnnError(
            f"{source.name}: expected {dims} columns of numbers and a label, as in the training rows"
        )
    observer.note(notes[0])
    if isinstance(test.outcomes, Labels) and isinstance(training.outcomes, Labels):
        return test.replace(outcomes=in_classes_of(training.outcomes, test.outcomes))
    return test
