"""Picks the line that matters from what a compiler or a crashing program wrote to stderr."""

import re
import signal

from knn_cli.judge.run.runner import Execution

LONGEST_LINE = 200
OUT_OF_MEMORY = re.compile(rb"^Exception in thread .*java\.lang\.OutOfMemoryError", re.MULTILINE)

# What a crash leaves, and how to put it on one line. The first that fits is taken.
CAUSES = [
    (r"^(?:.*/)?(.*?:\d+):\d+: runtime error: (.*)", r"\1: \2"),
    (r"^SUMMARY: (\w+Sanitizer: .*)", r"\1"),
    (r'^Exception in thread ".*?" (.*)\n(?:(?:\tat (?:java|jdk|sun)\..*\n)*\tat .*\((.*)\))?', r"\1 \2"),
    (r'(?s:.*)^  File ".*", (line \d+).*\n(?:[ \t].*\n)*(\w[\w.]*(?::.*)?)$', r"\1: \2"),
    (r"^terminate called after throwing an instance of '(.*)'\n(?:  what\(\):  (.*))?", r"uncaught \1 \2"),
    (r"^(?:\S+: )?(?:\S*/)?(.*Assertion .* failed.*)", r"\1"),
    (r"^(thread '.*' .*panicked at .*)\n(.*)", r"\1 \2"),
    (r"^(panic: .*)", r"\1"),
]


def _text(stderr: bytes) -> str:
    """Lines are cut short, which also keeps the patterns quick."""
    return "".join(line[: 2 * LONGEST_LINE] + "\n" for line in stderr.decode(errors="replace").splitlines())


def _cause(text: str) -> str:
    for pattern, form in CAUSES:
        search = re.match if pattern.startswith("(?s:") else re.search
        if found := search(pattern, text, re.MULTILINE):
            return found.expand(form).strip()[:LONGEST_LINE]
    return ""


def first_error(stderr: bytes) -> str:
    """A compiler's."""
    text = _text(stderr)
    lines = text.splitlines() or ["the compiler failed, and said nothing"]
    errors = (
        line
        for line in lines
        if re.search(r": (fatal )?error:|undefined reference|multiple definition", line)
    )
    return (next(errors, "") or _cause(text) or lines[-1]).removeprefix("./")[:LONGEST_LINE]


def crash_cause(execution: Execution) -> str:
    code, text = execution.exit_code, _text(execution.stderr_end)
    ending = f"exit code {code}" if code > 0 else f"killed by signal {-code} ({signal.strsignal(-code)})"
    if cause := _cause(text):
        return f"{ending}; {cause}"
    return "; stderr ends: ".join([ending, *(line[:LONGEST_LINE] for line in text.strip().splitlines()[-1:])])


def sanitizer_finding(stderr: bytes, file: str) -> str:
    """The kind of fault, at the innermost line of that source file. Empty if there is no finding."""
    text = _text(stderr)
    if "runtime error: " in text:
        return _cause(text)
    kind = re.search(r"ERROR: AddressSanitizer: ([\w-]+)", text)
    line = re.search(rf"^ +#\d+ .*[ /]{re.escape(file)}:(\d+)", text, re.MULTILINE)
    return f"{file}:{line[1]}: {kind[1]}" if kind and line else ""
