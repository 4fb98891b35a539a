"""Turns what a program printed into a verdict with a short diagnosis."""

from io import BytesIO
from itertools import islice, zip_longest
from typing import NamedTuple

from knn_cli.core.errors import quoted
from knn_cli.core.pool import Pool
from knn_cli.judge.check.printed import normalised
from knn_cli.judge.check.rules import CheckRules
from knn_cli.solve.settings import Settings

WHITESPACE_ONLY = "right apart from spaces or blank lines"
VERDICT_WORDS = {
    "AC": "accepted",
    "WA": "wrong answer",
    "PE": "presentation error",  # wrong only in whitespace
    "TLE": "time limit exceeded",
    "MLE": "memory limit exceeded",
    "OLE": "output limit exceeded",
    "RE": "runtime error",
    "CE": "compile error",
    "NJ": "not judged",
}


class Verdict(NamedTuple):
    """A judge's decision on one run, as a code of VERDICT_WORDS, and one line that explains any failure."""

    code: str
    diagnosis: str = ""


class OutputChecker:
    """Gives verdicts on outputs, and accepts any valid way of breaking ties. It is thread-safe.

    `passing` holds the codes that count as a pass: AC, and with `accepts_pe` PE too.
    """

    def __init__(self, settings: Settings, pool: Pool, *, accepts_pe: bool = False) -> None:
        self.settings = settings
        self.pool = pool
        self.passing = {"AC", "PE"} if accepts_pe else {"AC"}

    def answer(self, text: bytes) -> bytes:
        """Return knn's own answer to the input in `text`. A fault in the input raises KnnError."""
        from knn_cli.solve.streaming import answer_text

        return answer_text(text, self.settings, self.pool)

    def verdict_by_solving(self, text: bytes, output: bytes, *, trusts_input: bool = False) -> Verdict:
        """Solve the input in `text`, and return the verdict on the output.

        A fault in the input raises KnnError. With `trusts_input`, none is sought once the output is wrong.
        """
        from knn_cli.judge.check.checker import check_outputs

        rules = CheckRules(plain_integers=True)
        (checked,) = check_outputs(
            BytesIO(text), [output], self.settings, self.pool, rules, trusts_input=trusts_input
        )
        if checked.fault:
            return Verdict("WA", str(checked.fault))
        if checked.printed.has_exact_whitespace:
            return Verdict("AC")
        # The output may break a tie or round a mean in its own way, so only the layout is knn's.
        output = normalised(output)
        tidied = _laid_out(output.split(), like=self.answer(text))
        return Verdict("PE", WHITESPACE_ONLY) if tidied == output else verdict_by_diff(output, tidied)


def verdict_by_diff(output: bytes, expected: bytes) -> Verdict:
    """Compare two normalised texts as a plain judge does. They get PE if only their tokens are equal."""
    if output == expected:
        return Verdict("AC")
    if output.split() == expected.split():
        return Verdict("PE", f"{WHITESPACE_ONLY}: {_first_difference(output, expected)}")
    return Verdict("WA", _first_difference(output, expected))


def _laid_out(tokens: list[bytes], like: bytes) -> bytes:
    """Return all the tokens, in lines that hold as many each as those of the other text."""
    rest = iter(tokens)
    lines = [b" ".join(islice(rest, len(line.split()))) for line in like.splitlines()]
    return b"".join(line + b"\n" for line in [*lines, *rest] if line)


def _first_difference(output: bytes, expected: bytes) -> str:
    """Show the first line at which the texts differ. They must differ, and end each line with a newline."""
    pairs = enumerate(zip_longest(BytesIO(output), BytesIO(expected)), 1)
    line_number, lines = next((line_number, lines) for line_number, lines in pairs if lines[0] != lines[1])
    printed_line, expected_line = ("nothing" if line is None else quoted(line[:-1]) for line in lines)
    return f"line {line_number}: printed {printed_line}, expected {expected_line}"
