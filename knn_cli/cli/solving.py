"""What `closest`, `classify`, `regress` and bare `knn` take and do, whichever parser read the command line."""

from __future__ import annotations

import os

from knn_cli.cli.console import Console
from knn_cli.cli.output_file import open_output
from knn_cli.cli.process_options import ProcessOptions
from knn_cli.cli.streams import open_input, write_error
from knn_cli.core.errors import UsageError
from knn_cli.core.pool import Pool
from knn_cli.formats.registry import HDU, TRAINING
from knn_cli.formats.table.options import PointsOptions, TrainOptions
from knn_cli.solve.output_options import OutputOptions
from knn_cli.solve.settings import Settings
from knn_cli.solve.streaming import AnswerStream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from knn_cli.core.options import Option

# Each command, and the judge format that it reads unless it is given a table. None stands for either.
FORMAT_OF_COMMAND = {"solve": None, "closest": HDU, "classify": TRAINING, "regress": TRAINING}


def options_of(command: str) -> dict[str, Option]:
    """Return the declarations of the options that a solving command takes."""
    json_only = OutputOptions.without("as_csv", "probabilities")
    if command == "solve":
        own = Settings.declared | json_only
    elif command == "closest":
        any_input = {name: option for name, option in Settings.declared.items() if not option.needs_outcomes}
        own = Settings.only("k", "scale") | any_input | json_only | PointsOptions.without("label")
    elif command == "classify":
        own = Settings.without("regress") | OutputOptions.declared | TrainOptions.declared
    else:
        own = (
            Settings.without("regress", "centroid")
            | OutputOptions.without("probabilities")
            | TrainOptions.declared
        )
    return own | ProcessOptions.declared


def run_solver(command: str, file: str, values: dict[str, Any]) -> None:
    """Run a solving command on that file, with its options' values by name."""
    settings = Settings.from_values({**values, "regress": True} if command == "regress" else values)
    printing, process = OutputOptions.from_values(values), ProcessOptions.from_values(values)
    tables = (PointsOptions if command == "closest" else TrainOptions).from_values(values)
    queries = _query_file(file, tables, settings)
    with (
        Console() as console,
        open_output(process.output, queries, tables.reference_path) as output,
        Pool(process.threads) as pool,
    ):
        answers = AnswerStream(settings, printing, pool, output, console)
        if tables.reference_path is None:
            with open_input(file) as source:
                answers.solve_input(source, FORMAT_OF_COMMAND[command])
        else:
            from knn_cli.cli.table_files import read_problem

            answers.solve([read_problem(tables, queries, settings, pool, console)])
    if process.timed:
        phases = "  ".join(f"{phase} {seconds:.3f} s" for phase, seconds in answers.seconds.items())
        write_error(f"{phases}  index {', '.join(answers.index_names) or 'none'}\n")


def _query_file(file: str, tables: PointsOptions | TrainOptions, settings: Settings) -> str | None:
    """Return the file that holds the queries, or None for --self. Raise UsageError if a table lacks something."""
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
