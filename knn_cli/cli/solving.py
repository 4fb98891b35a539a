"""The options and the work of the solving commands, whichever parser read the command line.

Those are `closest`, `classify`, `regress`, and `solve`, which is what `knn` runs without a command.
"""

from __future__ import annotations

import os

from knn_cli.cli.console import Console
from knn_cli.cli.output_file import open_output
from knn_cli.cli.process_options import ProcessOptions
from knn_cli.cli.streams import open_input, write_error
from knn_cli.core.errors import UsageError
from knn_cli.core.limits import MAX_DIMENSIONS
from knn_cli.core.pool import Pool
from knn_cli.formats.registry import HDU, TRAINING
from knn_cli.formats.table.options import PointsOptions, TrainOptions
from knn_cli.solve.output_options import ARRAY_ENDINGS, OutputOptions
from knn_cli.solve.settings import NearestRowsSettings, Settings, UnansweredSettings
from knn_cli.solve.streaming import AnswerStream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from knn_cli.core.options import Option

# Each command, and the judge format that it reads unless it is given a table. None stands for either.
FORMAT_OF_COMMAND = {"solve": None, "closest": HDU, "classify": TRAINING, "regress": TRAINING}


def options_of(command: str) -> dict[str, Option]:
    """Return the declarations of the options that a solving command takes."""
    if command == "solve":
        own = Settings.declared | OutputOptions.without("as_csv", "probabilities")
    elif command == "closest":
        own = _closest_options()
    elif command == "classify":
        own = Settings.without("regress") | OutputOptions.declared | TrainOptions.without("group")
    else:
        printing = OutputOptions.without("probabilities") | _json_without_votes()
        own = Settings.without("regress", "centroid") | printing | TrainOptions.without("group")
    return own | ProcessOptions.declared


def _closest_options() -> dict[str, Option]:
    """Return the options that need no outcomes, and those that a table takes but HDU 4347 refuses."""
    for_points = {
        "k": Settings.declared["k"].replace(help="With --points: number of neighbours."),
        "scale": Settings.declared["scale"].replace(
            help="With --points: scale each column, fitted on its rows."
        ),
        "ties": NearestRowsSettings.declared["ties"],
        "block_rows": NearestRowsSettings.declared["block_rows"],
    }
    for_any_input = {name: option for name, option in Settings.declared.items() if not option.needs_outcomes}
    printing = OutputOptions.without("as_csv", "probabilities") | _json_without_votes()
    return for_any_input | for_points | printing | PointsOptions.without("label", "group")


def _json_without_votes() -> dict[str, Option]:
    help_text = "Print a JSON object for each query, with its neighbours and whether it has a tie."
    return {"as_json": OutputOptions.declared["as_json"].replace(help=help_text)}


def run_solver(command: str, file: str, values: dict[str, Any]) -> None:
    """Run a solving command on that file, with its options' values by name."""
    if command == "closest" and values.get("reference_path"):
        from knn_cli.cli.problem_file import with_problem_file

        file, values = with_problem_file(file, values)
    kind = _settings_class(command, values)
    settings = kind.from_values({**values, "regress": True} if command == "regress" else values)
    printing, process = OutputOptions.from_values(values), ProcessOptions.from_values(values)
    tables = (PointsOptions if command == "closest" else TrainOptions).from_values(values)
    query_path = _query_file(file, tables, settings)
    printing.array_ending = _array_ending(process.output, tables, settings, printing)
    with (
        Console() as console,
        open_output(process.output, query_path, tables.reference_path) as output,
        Pool(process.threads) as pool,
    ):
        answers = AnswerStream(settings, printing, pool, output, console)
        if tables.reference_path is None:
            with open_input(file) as source:
                answers.solve_input(source, FORMAT_OF_COMMAND[command])
        else:
            from knn_cli.cli.table_files import read_problem, use_for_solving

            is_metric_given = bool(values.get("metric") or settings.power)
            use = use_for_solving(tables, settings, printing, is_metric_given=is_metric_given)
            answers.solve([read_problem(tables, query_path, use, settings, pool, console)])
    if process.timed:
        phases = "  ".join(f"{phase} {seconds:.3f} s" for phase, seconds in answers.seconds.items())
        write_error(f"{phases}  index {', '.join(answers.index_names) or 'none'}\n")


def _array_ending(
    path: str | None, tables: PointsOptions | TrainOptions, settings: Settings, printing: OutputOptions
) -> str | None:
    """Return the output's ending if it is that of an array, or raise UsageError if the answer is none."""
    ending = os.path.splitext(path or "")[1].lower()
    has_points = isinstance(tables, PointsOptions) and tables.has_table()
    if ending not in ARRAY_ENDINGS:
        if path and has_points:
            _refuse_other_array(path)
        return None
    if not (has_points and isinstance(tables, PointsOptions)):
        cause = "only `closest --points` writes those, so give the output another ending"
    elif settings.k is None or settings.k > MAX_DIMENSIONS:
        cause = f"it needs a -k of at most {MAX_DIMENSIONS}"
    elif printing.as_json or tables.joins or settings.ties == "all":
        cause = "it leaves no room for --json, --join or --ties all"
    elif tables.is_self_search and tables.missing == "drop":
        cause = "with --self, --missing drop would leave some queries out"
    else:
        return ending
    raise UsageError(f"{ending} holds k row numbers for each query; {cause}")


def _refuse_other_array(path: str) -> None:
    """Raise UsageError if the output is named like an array that knn cannot write, and so would get CSV."""
    from knn_cli.formats.vectors.registry import BY_ENDING, ending_of

    if ending_of(path) in (*BY_ENDING, *ARRAY_ENDINGS, ".npz", ".bin", ".hdf5", ".h5"):
        raise UsageError(f"knn cannot write {path}; row numbers go in plain {', '.join(ARRAY_ENDINGS)}")


def _settings_class(command: str, values: dict[str, Any]) -> type[Settings]:
    """Return the kind of settings whose rules fit the command and its table options."""
    if command == "closest":
        if values.get("ties") and values.get("reference_path") is None:
            raise UsageError("--ties needs --points: the HDU 4347 format prints exactly m points")
        if values.get("block_rows") and values.get("reference_path") is None:
            raise UsageError("--block-rows needs --points, with a binary array")
        return NearestRowsSettings
    if values.get("centroid") and values.get("within"):
        raise UsageError(
            "--within has no meaning with --centroid, as a class has one centre for all its rows"
        )
    return UnansweredSettings if values.get("missing") == "drop" or values.get("within") else Settings


def _query_file(file: str, tables: PointsOptions | TrainOptions, settings: Settings) -> str | None:
    """Return the file that holds the queries, or None for --self.

    Raise UsageError if a table is named without the other options that it needs.
    """
    if tables.reference_path is None:
        return file
    if isinstance(tables, TrainOptions):
        if tables.reference_path == file == "-":
            raise UsageError("--train and the queries cannot both come from stdin")
        if settings.k is None and not settings.centroid:
            raise UsageError("--train needs -k; `knn evaluate` helps to choose it")
        return file
    if settings.k is None and settings.radius is None:
        raise UsageError("--points needs -k or --radius")
    if tables.is_self_search:
        if file != "-":
            raise UsageError("--self takes its queries from --points, so it has no use for a second file")
        return None
    if file == "-" and (tables.reference_path == "-" or os.isatty(0)):
        raise UsageError("--points needs a table of queries, or --self")
    return file
