"""`knn judge`."""

import json
from collections import Counter
from typing import Any

import click

from knn_cli.cli import options as shared
from knn_cli.cli.console import Console, printable
from knn_cli.cli.files import read_input
from knn_cli.cli.judging import coloured, limit_options, limits_from, own_command
from knn_cli.cli.streams import open_input
from knn_cli.core.errors import KnnError, counted
from knn_cli.core.pool import Pool
from knn_cli.judge.run.runner import MEGABYTE, Execution, Runner
from knn_cli.judge.run.test_folders import StoredTest, find_tests
from knn_cli.judge.run.verdicts import Jury, Verdict


def _verdict(jury: Jury, test: StoredTest, execution: Execution) -> Verdict:
    with open_input(test.input_path) as source:
        try:
            return jury.verdict(execution, source, read_input(test.answer_path) if test.answer_path else None)
        except KnnError as error:
            raise type(error)(f"{test.input_path}: {error}") from None


@click.command()
@click.argument("folder", metavar="DIR")
@click.argument("command", nargs=-1, metavar="[-- COMMAND...]")
@limit_options
@click.option("--json", "as_json", is_flag=True, help="One object a test.")
def judge(folder: str, as_json: bool, **options: Any) -> int:
    """Run a solution on a folder of tests.

    COMMAND, or else knn itself, gets each NAME.in under DIR. Its output is judged against NAME.out,
    NAME.ans or the recomputed answer. This is no sandbox: run only programs that you trust.

    \b
    Example:
      knn judge samples -- ./solution
    """
    limits = limits_from(options)
    jury = Jury(shared.judging_settings(options), limits, click.get_current_context().with_resource(Pool()))
    tests = find_tests(folder)
    width = max(len(printable(test.name)) for test in tests)
    tally: Counter[str] = Counter()
    slowest = largest = 0.0
    with (
        Runner(list(options["command"]) or own_command(jury.settings), limits) as runner,
        Console() as console,
    ):
        for number, test in enumerate(tests):
            console.progress("tests judged", number, len(tests))
            execution = runner.run_file(test.input_path)
            code, diagnosis = _verdict(jury, test, execution)
            seconds, memory = round(execution.seconds, 3), round(execution.peak_bytes / MEGABYTE, 1)
            tally[code] += 1
            slowest, largest = max(slowest, seconds), max(largest, memory)
            console.clear()
            if as_json:
                click.echo(
                    json.dumps(
                        {
                            "name": test.name,
                            "verdict": code,
                            "seconds": seconds,
                            "memory_mb": memory,
                            "diagnosis": diagnosis,
                        }
                    )
                )
            else:
                figures = f"{' ' * (3 - len(code))} {seconds:7.3f} s {memory:7.1f} MB  {printable(diagnosis)}"
                click.echo(f"{printable(test.name):{width}}  {coloured(code)}{figures.rstrip()}")
    if not as_json:
        counts = ", ".join(f"{count} {coloured(code)}" for code, count in sorted(tally.items()))
        click.echo(f"{counted(len(tests), 'test')}: {counts}; at most {slowest:.3f} s and {largest:.1f} MB")
    return int(tally["AC"] < len(tests))
