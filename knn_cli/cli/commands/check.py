"""`knn check`, which speaks the checker protocols of several judges."""

import os
from typing import Any, NamedTuple

import click

from knn_cli.cli import options as shared
from knn_cli.cli.console import failure_line, printable
from knn_cli.cli.files import read_input, refuse_to_overwrite
from knn_cli.cli.streams import open_input, write_error
from knn_cli.core.errors import KnnError, counted
from knn_cli.core.pool import Pool
from knn_cli.judge.check.checker import check_outputs
from knn_cli.judge.check.rejections import Malformed
from knn_cli.judge.check.rules import CheckRules

OK, WRONG, MALFORMED, FAIL = "ok", "wrong answer", "wrong output format", "FAIL"


class Protocol(NamedTuple):
    arguments: list[str]
    required: int
    exit_codes: dict[str, int]


TESTLIB_CODES = {OK: 0, WRONG: 1, MALFORMED: 2, FAIL: 3}
PROTOCOLS = {
    "testlib": Protocol(["input", "output", "answer", "report"], 2, TESTLIB_CODES),
    "kattis": Protocol(["input", "answer", "feedback_dir"], 3, {OK: 42, WRONG: 43, MALFORMED: 43, FAIL: 3}),
    "hustoj": Protocol(["input", "answer", "output"], 3, TESTLIB_CODES),
}


def _named_files(protocol: str, files: tuple[str, ...]) -> dict[str, str]:
    names, required, _ = PROTOCOLS[protocol]
    if len(files) < required or (len(files) > len(names) and protocol != "kattis"):  # Kattis adds flags
        usage = " ".join(
            name.upper() if at < required else f"[{name.upper()}]" for at, name in enumerate(names)
        )
        raise click.UsageError(f"the {protocol} protocol takes {usage}")
    paths = {"output": "-", **dict(zip(names, files, strict=False))}
    if list(paths.values()).count("-") > 1:
        raise click.UsageError("only one file can come from stdin")
    if protocol == "kattis":
        paths["report"] = os.path.join(paths["feedback_dir"], "judgemessage.txt")
    return paths


def _judge(paths: dict[str, str], options: shared.Given) -> tuple[str, str]:
    settings, rules = shared.judging_settings(options), CheckRules(options["strict"], options["strict"])
    answers = [read_input(paths["answer"])] if paths.get("answer") else []
    with open_input(paths["input"]) as source, Pool(options["threads"]) as pool:
        try:
            text = read_input(paths["output"])
        except FileNotFoundError:
            return MALFORMED, f"{paths['output']} does not exist"
        # The same bytes need checking only once.
        outputs = [*(answer for answer in answers if answer != text), text]
        checked = check_outputs(source, outputs, settings, pool, rules)
    if answers and checked[0].fault:
        raise KnnError(f"the jury's answer is not right: {checked[0].fault}")
    output = checked[-1]
    if output.fault:
        return MALFORMED if isinstance(output.fault, Malformed) else WRONG, str(output.fault)
    return OK, counted(output.queries, "query", "queries")


def _cause(error: Exception) -> str:
    """Even a bug must end as FAIL: Python's own exit code would read as a wrong answer."""
    if isinstance(error, click.UsageError):
        return error.format_message()
    try:
        return failure_line(error)
    except Exception:
        return f"a bug in knn: {error!r}"


def _announce(outcome: str, message: str, report: str | None = None) -> None:
    line = printable(f"{outcome} {message}") + "\n"
    if report:
        with open(report, "w", encoding="utf-8") as file:
            file.write(line)
    write_error(line)


class CheckCommand(click.Command):
    """A usage error must not exit with 2, which would blame the contestant's output."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            _announce(FAIL, error.format_message())
            ctx.exit(TESTLIB_CODES[FAIL])


@click.command(cls=CheckCommand)
@click.argument("files", nargs=-1, type=click.Path(readable=False), metavar="INPUT OUTPUT [ANSWER]")
@shared.choice("--protocol", list(PROTOCOLS), "Whose arguments and exit codes to use.")
@click.option("--strict", is_flag=True, help="Demand knn's own tie rule.")
@shared.bundle(shared.answer_rules, shared.threads)
def check(files: tuple[str, ...], protocol: str, **options: Any) -> int:
    """Check an output; any valid tie passes.

    \b
    testlib  INPUT OUTPUT [ANSWER [REPORT]]       exit 0 ok, 1 wrong, 2 malformed, 3 bad input or answer
    kattis   INPUT ANSWER FEEDBACK_DIR < OUTPUT   exit 42 accepted, 43 wrong
    hustoj   INPUT ANSWER OUTPUT                  exit 0 accepted

    \b
    Example:
      knn check samples/hdu4347.in samples/hdu4347.out
    """
    paths: dict[str, str] = {}
    try:
        paths = _named_files(protocol, files)
        outcome, message = _judge(paths, options)
    except Exception as error:
        outcome, message = FAIL, _cause(error)
    try:
        refuse_to_overwrite(paths.get("report"), *map(paths.get, ("input", "output", "answer")))
        _announce(outcome, message, paths.get("report"))
    except Exception as error:
        outcome = FAIL
        _announce(outcome, _cause(error))
    return PROTOCOLS[protocol].exit_codes[outcome]
