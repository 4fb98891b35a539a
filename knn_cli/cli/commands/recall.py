"""`knn recall`, which judges the answer of an approximate search."""

import json
from fractions import Fraction
from typing import Any

import click

from knn_cli.cli.click_options import PATH_OR_DASH, Command
from knn_cli.cli.console import Console, PatientConsole, printable
from knn_cli.cli.output_file import open_output
from knn_cli.cli.problem_file import with_problem_file
from knn_cli.cli.process_options import ProcessOptions
from knn_cli.cli.streams import NO_FILE
from knn_cli.cli.table_files import load_problem, source_at, use_for_solving
from knn_cli.core.errors import UsageError
from knn_cli.core.pool import Pool
from knn_cli.formats.table.options import PointsOptions
from knn_cli.formats.vectors.registry import NEIGHBOUR_LISTS
from knn_cli.recall.judgement import RecallScorer
from knn_cli.recall.search_problem import SearchProblem
from knn_cli.recall.settings import RecallOptions
from knn_cli.recall.summary import recall_of, summary_lines, summary_of
from knn_cli.solve.output_options import OutputOptions
from knn_cli.solve.settings import Settings

# Each of these would drop rows, or has to do with labels or with printing neighbours.
NOT_FOR_RECALL = "missing", "na", "within", "query_within", "label", "group", "joins"
BASE_OPTION = PointsOptions.declared["reference_path"].replace(
    help="The vectors or the table that was searched.", metavar="FILE", required=True
)


def _query_file(files: tuple[str, ...], values: dict[str, Any]) -> tuple[str | None, dict[str, Any]]:
    """Return the queries' file, or None for --self, and the options' values with any that the base gives."""
    if len(files) > (1 if values["is_self_search"] else 2):
        raise UsageError("expected QUERIES and RESULT, or with --self only RESULT")
    query_path, values = with_problem_file(files[0] if len(files) == 2 else NO_FILE, values)
    if query_path is NO_FILE and not values["is_self_search"]:
        raise UsageError("expected QUERIES and RESULT; only --self and an HDF5 base bring their own queries")
    if [*files, values["reference_path"], values["truth"]].count("-") > 1:
        raise UsageError("only one file can come from stdin")
    return None if values["is_self_search"] else query_path, values


def _read_problem(
    query_path: str | None, values: dict[str, Any], pool: Pool, console: Console
) -> SearchProblem:
    """Read the base and the queries as `closest` does, but with text on one-hot axes, which need no tags."""
    tables, settings = PointsOptions.from_values(values), Settings.from_values(values)
    use = use_for_solving(tables, settings, OutputOptions(), is_metric_given=bool(values["metric"]))
    source = source_at(values["reference_path"], rereads=True)
    problem, _ = load_problem(
        source, query_path, tables, use._replace(needs_one_hot=True), settings, pool, console
    )
    return SearchProblem(source.name, problem, settings, pool, console)


@click.command(
    cls=Command,
    options={"reference_path": BASE_OPTION}
    | RecallOptions.declared
    | Settings.only("metric", "power")
    | PointsOptions.without("reference_path", *NOT_FOR_RECALL)
    | ProcessOptions.without("timed"),
)
@click.argument("files", metavar="[QUERIES] RESULT", nargs=-1, required=True, type=PATH_OR_DASH)
def recall(files: tuple[str, ...], **values: Any) -> int:
    """Judge an approximate search by its recall.

    RESULT lists each query's neighbours among --points: as row numbers from 0 in .npy, .ivecs, .ibin or
    HDF5, or as the CSV of `knn closest`. A neighbour counts if it is no farther than the true k-th, so a tie
    is never a miss. A repeated one counts once, and -1 is a miss.

    \b
    Examples:
      knn recall --points base.fvecs queries.fvecs found.npy -k 1,10 --at-least 0.95
      knn recall --points glove-100-angular.hdf5 found.npy --truth truth.ibin
    """
    query_path, values = _query_file(files, values)
    options, process = RecallOptions.from_values(values), ProcessOptions.from_values(values)
    console = PatientConsole()
    with (
        console,
        open_output(process.output, *files, values["reference_path"], options.truth) as output,
        Pool(process.threads) as pool,
    ):
        result = source_at(files[-1], NEIGHBOUR_LISTS)
        truth = source_at(options.truth, NEIGHBOUR_LISTS) if options.truth is not None else None
        problem = _read_problem(query_path, values, pool, console)
        scores = RecallScorer(problem, options).scores(result, truth)
        summary = summary_of(scores, problem.queries.names, problem.settings.metric)
        lines = [json.dumps(summary)] if options.as_json else map(printable, summary_lines(summary))
        console.release_notes()
        console.write(output, "".join(line + "\n" for line in lines).encode())
    least = Fraction(str(options.at_least or 0))
    if short := [score for score in scores if recall_of(score) < least]:
        Console().note(
            f"the recall at k = {short[0].k} is {float(recall_of(short[0]))}, below {options.at_least}"
        )
    return 1 if short else 0
