"""`knn check`, which serves as the checker of an online judge."""

from typing import Any

import click

from knn_cli.cli.click_options import PATH, Command, Values
from knn_cli.cli.console import failure_line, printable
from knn_cli.cli.files import read_input, read_output
from knn_cli.cli.judging import ANSWER_RULES, judging_settings
from knn_cli.cli.output_file import refuse_to_overwrite
from knn_cli.cli.process_options import ProcessOptions
from knn_cli.cli.streams import open_input, write_error
from knn_cli.core.errors import InputError, KnnError, counted
from knn_cli.core.options import Options, option
from knn_cli.core.pool import Pool
from knn_cli.judge.check.checker import check_outputs
from knn_cli.judge.check.protocols import FAIL, MALFORMED, OK, PROTOCOLS, TESTLIB_CODES, WRONG
from knn_cli.judge.check.rejections import Malformed
from knn_cli.judge.check.rules import CheckRules


class CheckOptions(Options):
    """The options of `check` itself."""

    protocol: str = option(
        "--protocol", "Which judge's arguments and exit codes to use.", "testlib", choices=PROTOCOLS
    )
    strict: bool = option(
        "--strict",
        "Accept only knn's own way of breaking ties, and integer points only as plain integers.",
        default=False,
    )


def _check_files(paths: dict[str, str], rules: CheckRules, values: Values) -> tuple[str, str]:
    """Check the output, and return the status and its message. `paths` gives the files by their roles.

    Raise KnnError if the input or the answer file is at fault.
    """
    settings = judging_settings(values)
    try:
        answer = read_input(paths["answer"]) if paths.get("answer") else b""
    except InputError as error:
        raise KnnError(f"the jury's answer is not right: {error}") from None
    has_answer = bool(answer.strip())  # a judge that has none passes an empty file
    with open_input(paths["input"]) as source, Pool(ProcessOptions.from_values(values).threads) as pool:
        try:
            text = read_output(paths["output"])
        except FileNotFoundError:
            return MALFORMED, f"{paths['output']} does not exist"
        # The same bytes need checking only once.
        outputs = [answer, text] if has_answer and answer != text else [text]
        checked = check_outputs(source, outputs, settings, pool, rules)
    if has_answer and checked[0].fault:
        raise KnnError(f"the jury's answer is not right: {checked[0].fault}")
    output = checked[-1]
    if output.fault:
        return MALFORMED if isinstance(output.fault, Malformed) else WRONG, str(output.fault)
    return OK, counted(output.query_count, "query", "queries")


def _failure_message(error: Exception) -> str:
    """Return a FAIL's message. Even a bug must end as one, as Python's exit code means a wrong answer."""
    try:
        return failure_line(error)
    except Exception:
        return f"a bug in knn: {error!r}"


class CheckCommand(Command):
    """A command whose usage errors end as FAIL. The usual exit code, 2, would blame the output."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Parse the arguments, or report the mistake in them and exit."""
        if args and args[-1].lower() == "-appes" and "--" not in args:  # testlib's flag is no option of ours
            args = [*args[:-1], "--", args[-1]]
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            write_error(f"{FAIL} {printable(error.format_message())}\n")
            ctx.exit(TESTLIB_CODES[FAIL])


@click.command(
    cls=CheckCommand, options=CheckOptions.declared | ANSWER_RULES | ProcessOptions.only("threads")
)
@click.argument("files", nargs=-1, type=PATH, metavar="INPUT OUTPUT [ANSWER]")
def check(files: tuple[str, ...], **values: Any) -> int:
    """Check an output, accepting any valid tie-breaking.

    The right answer is computed from INPUT. An ANSWER, if it is given, is checked too. The files and the exit
    codes depend on --protocol:

    \b
    testlib  INPUT OUTPUT [ANSWER [REPORT [-appes]]]   exit 0 ok, 1 wrong, 2 malformed, 3 FAIL
    kattis   INPUT ANSWER FEEDBACK_DIR < OUTPUT        exit 42 accepted, 43 wrong
    hustoj   INPUT ANSWER OUTPUT                       exit 0 accepted

    \b
    Example:
      knn check samples/hdu4347.in samples/hdu4347.out
    """
    options = CheckOptions.from_values(values)
    protocol, call = PROTOCOLS[options.protocol], None
    rules = CheckRules(own_ties=options.strict, plain_integers=options.strict)
    try:
        call = protocol.parse(list(files))
        status, message = _check_files(call.paths, protocol.adjust_rules(call, rules), values)
    except Exception as error:
        status, message = FAIL, _failure_message(error)
    try:
        if call:
            for path, text in protocol.reports(call, status, printable(message)).items():
                refuse_to_overwrite(path, *map(call.paths.get, ("input", "output", "answer")))
                with open(path, "w", encoding="utf-8") as report:
                    report.write(text)
    except Exception as error:
        status, message = FAIL, _failure_message(error)
    write_error(f"{status} {printable(message)}\n")
    return protocol.exit_codes[status]
