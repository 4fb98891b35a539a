"""Picks the line that matters from what a compiler or a crashing program wrote to stderr.

`own_files` are always the paths of the author's files. A diagnosis points into them, and not into a library.
"""

import posixpath
import re
import signal
from collections.abc import Sequence

from knn_cli.judge.languages.language import Language, without_comments
from knn_cli.judge.languages.registry import LANGUAGES, language_of
from knn_cli.judge.run.runner import Execution
from knn_cli.judge.submissions.sources import Sources

MAX_LINE_LENGTH = 200
COMPILER_ERROR = re.compile(r": (fatal )?error(\[\w+\])?:|undefined reference|multiple definition")


def _shortened_text(stderr: bytes) -> str:
    """Decode stderr and cut its long lines short, which also keeps the patterns quick."""
    return "".join(
        line[: 2 * MAX_LINE_LENGTH] + "\n" for line in stderr.decode(errors="replace").splitlines()
    )


def _own_lines(text: str, own_files: Sequence[str]) -> list[str]:
    """Return each place in the author's files that the text mentions, in order, as FILE:LINE."""
    if not own_files:
        return []
    names = "|".join(re.escape(posixpath.basename(path)) for path in own_files)
    places = re.findall(rf'(?:^|[ \t/("])({names})(?::|", line |, line )(\d+)', text, re.MULTILINE)
    return [f"{name}:{line}" for name, line in places]


def _likely_languages(own_files: Sequence[str]) -> list[Language]:
    """Return the languages of the files, or all of them for a command that names no source."""
    return [language for language in LANGUAGES if language in map(language_of, own_files)] or LANGUAGES


def _known_cause(text: str, own_files: Sequence[str]) -> str:
    """Return the first crash that a language's pattern finds, after its innermost line of the author's."""
    for language in _likely_languages(own_files):
        for pattern in language.crashes:
            # Searching with a pattern that skips ahead by itself would take quadratic time.
            search = re.match if pattern.startswith("(?s:") else re.search
            if found := search(pattern, text, re.MULTILINE):
                cause = ": ".join(filter(None, found.groups()))
                if language.has_innermost_frame_last:
                    innermost = _own_lines(text[: found.end()], own_files)[-1:]
                else:
                    line_start = text.rfind("\n", 0, found.start()) + 1
                    innermost = (_own_lines(text[line_start:], own_files) or _own_lines(text, own_files))[:1]
                return ": ".join([*innermost, cause.strip()])[:MAX_LINE_LENGTH]
    return ""


def first_compiler_error(stderr: bytes, own_files: Sequence[str]) -> str:
    """Return a failed compiler's first error. One inside a library is given the line that led there."""
    text = _shortened_text(stderr)
    lines = text.strip().splitlines() or ["the compiler failed, and said nothing"]
    for index, line in enumerate(lines):
        if found := COMPILER_ERROR.search(line):
            led_there = [before for before in lines[:index] if "required from here" in before][-1:]
            if not _own_lines(line, own_files) and (places := _own_lines("".join(led_there), own_files)):
                line = places[0] + line[found.start() :]
            return line.removeprefix("./")[:MAX_LINE_LENGTH]
    first_own = next((line for line in lines if _own_lines(line, own_files)), lines[-1])
    return (_known_cause(text, own_files) or first_own).removeprefix("./")[:MAX_LINE_LENGTH]


def hints_on(sources: Sources, compiler_stderr: bytes) -> list[str]:
    """Return the first telling warning of a compiler that succeeded, and each pitfall in the sources."""
    hints, language = [], sources.language
    if language.telling_warning:
        lines = _shortened_text(compiler_stderr).splitlines()
        warnings = (line for line in lines if re.search(language.telling_warning, line))
        hints += [re.sub(r"^\./| \[-W.*", "", line)[:MAX_LINE_LENGTH] for line in warnings][:1]
    for sign, unless, advice in language.pitfalls:
        for path, source in sources.files.items():
            code = without_comments(source, language.comments) if re.search(sign, source) else b""
            if (found := re.search(sign, code)) and not re.search(unless, source):
                line_number = code.count(b"\n", 0, found.start()) + 1
                hints.append(f"{posixpath.basename(path)}:{line_number}: {advice}")
                break
    return hints


def ran_out_of_memory(execution: Execution, own_files: Sequence[str]) -> bool:
    """Return whether the runtime of a program that failed says that its memory was used up."""
    text = _shortened_text(execution.stderr_end)
    patterns = (language.out_of_memory for language in _likely_languages(own_files))
    return any(re.search(pattern, text, re.MULTILINE) for pattern in patterns if pattern)


def crash_cause(execution: Execution, own_files: Sequence[str]) -> str:
    """Say how a program that failed has ended, and why, as far as its stderr tells."""
    code, text = execution.exit_code, _shortened_text(execution.stderr_end)
    ending = f"exit code {code}" if code > 0 else f"killed by signal {-code} ({signal.strsignal(-code)})"
    if cause := _known_cause(text, own_files):
        return f"{ending}; {cause}"
    lines = text.strip().splitlines()
    return f"{ending}; stderr ends: {lines[-1][:MAX_LINE_LENGTH]}" if lines else ending


def sanitizer_finding(stderr: bytes, own_files: Sequence[str]) -> str:
    """Return the fault that a sanitizer reports, at the author's innermost line, or else an empty string."""
    text = _shortened_text(stderr)
    start = re.search(r"^.*(: runtime error: |ERROR: \w+Sanitizer)", text, re.MULTILINE)
    report = text[start.start() :] if start else ""
    return _known_cause(report, own_files) if _own_lines(report, own_files) else ""
