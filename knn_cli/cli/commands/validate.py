"""`knn validate`."""

from typing import Any

import click

from knn_cli.cli import options as shared
from knn_cli.cli.console import Console
from knn_cli.cli.files import read_input
from knn_cli.core.errors import InputError
from knn_cli.core.pool import Pool
from knn_cli.judge.check.validator import validate_input
from knn_cli.solve.settings import Settings

EXIT_CODES = {"testlib": (0, 1), "kattis": (42, 43)}


@click.command()
@shared.input_file
@shared.choice("--protocol", list(EXIT_CODES), "Exit with 0 or 1, or with 42 or 43.")
@shared.bundle(shared.answer_rules, shared.threads)
def validate(file: str, protocol: str, **options: Any) -> int:
    """Say whether an input is a legal test.

    An HDU 4347 input must keep the statement's limits and its guarantee against ties. In the training
    format no answer may hang on a tie.

    \b
    Example:
      knn validate samples/hdu4347.in
    """
    settings = shared.values_of(Settings, options)
    legal, illegal = EXIT_CODES[protocol]
    try:
        with Pool(options["threads"]) as pool:
            summary = validate_input(read_input(file), settings, pool)
    except InputError as error:
        Console().note(str(error))
        return illegal
    click.echo(f"ok: {summary}")
    return legal
