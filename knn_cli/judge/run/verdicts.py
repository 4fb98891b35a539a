"""From an execution to a verdict and a short diagnosis."""

import signal
from io import BytesIO
from itertools import zip_longest
from typing import BinaryIO, NamedTuple

from knn_cli.core.errors import KnnError, quoted
from knn_cli.core.pool import Pool
from knn_cli.judge.check.printed import normalised
from knn_cli.judge.check.rules import CheckRules
from knn_cli.judge.run.runner import Execution, Limits
from knn_cli.solve.settings import Settings

WHITESPACE_ONLY = "right apart from spaces or blank lines"


class Verdict(NamedTuple):
    code: str  # AC, WA, PE, TLE, MLE, OLE or RE
    diagnosis: str = ""


class Jury:
    def __init__(self, settings: Settings, limits: Limits, pool: Pool) -> None:
        self.settings = settings
        self.limits = limits
        self.pool = pool

    def verdict(self, execution: Execution, source: BinaryIO, expected: bytes | None = None) -> Verdict:
        """Without an `expected` output the answer is recomputed from `source`, the input."""
        if execution.exceeded:
            limits = self.limits
            limit = {
                "TLE": f"{limits.seconds:g} s",
                "MLE": f"{limits.memory_mb:g} MB of memory",
                "OLE": f"{limits.output_mb:g} MB of output",
            }
            return Verdict(execution.exceeded, f"over the limit of {limit[execution.exceeded]}")
        if execution.exit_code:
            return Verdict("RE", _crash(execution))
        if expected is None:
            return self._recomputed(source, [execution.output])[0]
        return self._compared(source, normalised(execution.output), normalised(expected))

    def _recomputed(self, source: BinaryIO, outputs: list[bytes]) -> list[Verdict]:
        from knn_cli.judge.check.checker import check_outputs

        return [
            Verdict("WA", str(output.fault))
            if output.fault
            else Verdict("AC")
            if output.printed.tidy
            else Verdict("PE", WHITESPACE_ONLY)
            for output in check_outputs(source, outputs, self.settings, self.pool, CheckRules())
        ]

    def _compared(self, source: BinaryIO, output: bytes, expected: bytes) -> Verdict:
        if output == expected:
            return Verdict("AC")
        if _same_tokens(output, expected):
            return Verdict("PE", f"{WHITESPACE_ONLY}: {_first_difference(output, expected)}")
        # Other ties are as good as the expected ones only if those are a right answer themselves.
        try:
            verdict, jury_verdict = self._recomputed(source, [output, expected])
        except KnnError as error:
            return Verdict("WA", f"{_first_difference(output, expected)} (the input does not read: {error})")
        if jury_verdict.code == "WA":
            doubt = f"the expected file is not a right answer: {jury_verdict.diagnosis}"
            return Verdict("WA", f"{_first_difference(output, expected)} ({doubt})")
        return verdict


def _crash(execution: Execution) -> str:
    code = execution.exit_code
    cause = f"exit code {code}" if code > 0 else f"killed by signal {-code} ({signal.strsignal(-code)})"
    last_words = execution.stderr_end.strip().splitlines()[-1:]
    return "; stderr ends: ".join([cause, *(line[-160:].decode(errors="replace") for line in last_words)])


def _same_tokens(first: bytes, second: bytes) -> bool:
    return first.split() == second.split()


def _first_difference(output: bytes, expected: bytes) -> str:
    pairs = enumerate(zip_longest(BytesIO(output), BytesIO(expected)), 1)
    number, lines = next((number, lines) for number, lines in pairs if lines[0] != lines[1])
    printed, wanted = ("nothing" if line is None else quoted(line[:-1]) for line in lines)
    return f"line {number}: printed {printed}, expected {wanted}"
