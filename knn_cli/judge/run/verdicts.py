"""From an execution to a verdict and a short diagnosis."""

from io import BytesIO
from itertools import zip_longest
from typing import NamedTuple

from knn_cli.core.errors import KnnError, UsageError, quoted
from knn_cli.core.pool import Pool
from knn_cli.judge.check.printed import normalised
from knn_cli.judge.check.rules import CheckRules
from knn_cli.judge.run.crashes import OUT_OF_MEMORY, crash_cause
from knn_cli.judge.run.runner import Execution, Limits
from knn_cli.solve.settings import Settings

WHITESPACE_ONLY = "right apart from spaces or blank lines"


class Verdict(NamedTuple):
    code: str  # AC, WA, PE, TLE, MLE, OLE, RE or CE
    diagnosis: str = ""

    def explained(self, crash_site: str) -> "Verdict":
        return (
            self._replace(diagnosis=f"{self.diagnosis}; a sanitizer finds {crash_site}")
            if crash_site
            else self
        )


def verdict_on_conduct(execution: Execution, limits: Limits) -> Verdict | None:
    """None if the program ran to its end within its limits."""
    memory = Verdict("MLE", f"over the limit of {limits.memory_mb:g} MB of memory")
    if execution.exceeded:
        return {
            "time": Verdict("TLE", f"over the limit of {limits.seconds:g} s of CPU time"),
            "wall": Verdict("TLE", f"still waiting or asleep after {limits.wall_seconds:g} s"),
            "memory": memory,
            "output": Verdict("OLE", f"over the limit of {limits.output_mb:g} MB of output"),
        }[execution.exceeded]
    if execution.exit_code:
        return memory if OUT_OF_MEMORY.search(execution.stderr_end) else Verdict("RE", crash_cause(execution))
    return None


class OutputChecker:
    """Safe across threads. With `accepts_pe`, PE counts as a pass."""

    def __init__(self, settings: Settings, pool: Pool, accepts_pe: bool = False) -> None:
        self.settings = settings
        self.pool = pool
        self.passing = {"AC", "PE"} if accepts_pe else {"AC"}
        self._on_expected: dict[str, Verdict] = {}  # by input path

    def recomputed(self, text: bytes, output: bytes, is_sound: bool = False) -> Verdict:
        """On the output for that input, which may be known to be sound."""
        from knn_cli.judge.check.checker import check_outputs

        rules = CheckRules(plain_integers=True)
        (checked,) = check_outputs(BytesIO(text), [output], self.settings, self.pool, rules, is_sound)
        if checked.fault:
            return Verdict("WA", str(checked.fault))
        return Verdict("AC") if checked.printed.tidy else Verdict("PE", WHITESPACE_ONLY)

    def verdict(self, input_path: str, output: bytes, expected: bytes | None) -> Verdict:
        """Without an `expected` output the answer is recomputed."""
        output, expected = normalised(output), expected and normalised(expected)
        if output == expected:
            return Verdict("AC")
        with open(input_path, "rb") as source:
            text = source.read()
        if expected is None:
            return self.recomputed(text, output)
        # Other ties are as good as the expected ones only if those are a right answer themselves.
        try:
            if input_path not in self._on_expected:
                self._on_expected[input_path] = self.recomputed(text, expected)
            if self._on_expected[input_path].code != "WA":
                verdict = self.recomputed(text, output, is_sound=True)
                return compared(output, expected, verdict) if verdict.code == "PE" else verdict
            doubt = f"the expected file is not a right answer: {self._on_expected[input_path].diagnosis}"
        except UsageError:
            raise
        except KnnError as error:
            doubt = f"the input does not read: {error}"
        return compared(output, expected, Verdict("WA", f"{_first_difference(output, expected)} ({doubt})"))


def compared(output: bytes, expected: bytes, otherwise: Verdict | None = None) -> Verdict:
    """As a judge's diff would see it."""
    if output == expected:
        return Verdict("AC")
    if output.split() == expected.split():
        return Verdict("PE", f"{WHITESPACE_ONLY}: {_first_difference(output, expected)}")
    return otherwise or Verdict("WA", _first_difference(output, expected))


def _first_difference(output: bytes, expected: bytes) -> str:
    pairs = enumerate(zip_longest(BytesIO(output), BytesIO(expected)), 1)
    number, lines = next((number, lines) for number, lines in pairs if lines[0] != lines[1])
    printed, wanted = ("nothing" if line is None else quoted(line[:-1]) for line in lines)
    return f"line {number}: printed {printed}, expected {wanted}"
