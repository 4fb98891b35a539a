"""Picks the line that matters from what a compiler or a crashing program wrote to stderr."""

import re
import signal

from knn_cli.judge.run.runner import Execution

MAX_LINE_LENGTH = 200
JAVA_OUT_OF_MEMORY = re.compile(rb"^Exception in thread .*java\.lang\.OutOfMemoryError", re.MULTILINE)

# A pattern for what each kind of crash leaves on stderr, and a template that puts it on one line. The first
# that matches is taken.
CAUSES = [
    (r"^(?:.*/)?(.*?:\d+):\d+: runtime error: (.*)", r"\1: \2"),  # UndefinedBehaviorSanitizer
    (r"^SUMMARY: (\w+Sanitizer: .*)", r"\1"),  # the other sanitizers
    # Java, with the innermost frame outside its own library.
    (r'^Exception in thread ".*?" (.*)\n(?:(?:\tat (?:java|jdk|sun)\..*\n)*\tat .*\((.*)\))?', r"\1 \2"),
    # Python, with the innermost frame of the last traceback.
    (r'(?s:.*)^  File ".*", (line \d+).*\n(?:[ \t].*\n)*(\w[\w.]*(?::.*)?)$', r"\1: \2"),
    # C++.
    (r"^terminate called after throwing an instance of '(.*)'\n(?:  what\(\):  (.*))?", r"uncaught \1 \2"),
    (r"^(?:\S+: )?(?:\S*/)?(.*Assertion .* failed.*)", r"\1"),  # C's assert
    (r"^(thread '.*' .*panicked at .*)\n(.*)", r"\1 \2"),  # Rust
    (r"^(panic: .*)", r"\1"),  # Go
]


def _shortened_text(stderr: bytes) -> str:
    """Decode stderr and cut its long lines short, which also keeps the patterns quick."""
    return "".join(
        line[: 2 * MAX_LINE_LENGTH] + "\n" for line in stderr.decode(errors="replace").splitlines()
    )


def _known_cause(text: str) -> str:
    """Return one line for the first of CAUSES that the text has, or an empty string if it has none."""
    for pattern, template in CAUSES:
        # A pattern that skips ahead by itself is tried only at the start, or it would take quadratic time.
        search = re.match if pattern.startswith("(?s:") else re.search
        if found := search(pattern, text, re.MULTILINE):
            return found.expand(template).strip()[:MAX_LINE_LENGTH]
    return ""


def first_compiler_error(stderr: bytes) -> str:
    """Return the line of a failed compiler's stderr that has its first error, or else the last line."""
    text = _shortened_text(stderr)
    lines = text.splitlines() or ["the compiler failed, and said nothing"]
    errors = (
        line
        for line in lines
        if re.search(r": (fatal )?error:|undefined reference|multiple definition", line)
    )
    return (next(errors, "") or _known_cause(text) or lines[-1]).removeprefix("./")[:MAX_LINE_LENGTH]


def crash_cause(execution: Execution) -> str:
    """Say how a program that failed has ended, and why, as far as its stderr tells."""
    code, text = execution.exit_code, _shortened_text(execution.stderr_end)
    ending = f"exit code {code}" if code > 0 else f"killed by signal {-code} ({signal.strsignal(-code)})"
    if cause := _known_cause(text):
        return f"{ending}; {cause}"
    lines = text.strip().splitlines()
    return f"{ending}; stderr ends: {lines[-1][:MAX_LINE_LENGTH]}" if lines else ending


def sanitizer_finding(stderr: bytes, file_name: str) -> str:
    """Return the fault that a sanitizer reports, at the innermost line of the source file with that name.

    The result is empty if stderr holds no such report.
    """
    text = _shortened_text(stderr)
    if "runtime error: " in text:
        return _known_cause(text)
    kind = re.search(r"ERROR: AddressSanitizer: ([\w-]+)", text)
    line = re.search(rf"^ +#\d+ .*[ /]{re.escape(file_name)}:(\d+)", text, re.MULTILINE)
    return f"{file_name}:{line[1]}: {kind[1]}" if kind and line else ""
