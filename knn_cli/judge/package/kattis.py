"""Lays a problem out in Kattis's legacy package format, which DOMjudge imports too."""

import os
from collections.abc import Iterator
from hashlib import sha256
from itertools import count
from math import ceil
from uuid import UUID

from knn_cli.core.errors import KnnError, quoted
from knn_cli.core.limits import MEAN_TOLERANCE
from knn_cli.judge.languages.language import Files
from knn_cli.judge.languages.registry import JAVA, RUST
from knn_cli.judge.package.grammar import grammar_of
from knn_cli.judge.package.html_statement import html_statement
from knn_cli.judge.package.kattis_sources import legal_name
from knn_cli.judge.package.limits import TIME_MULTIPLIER, PackageLimits, memory_with_runtime
from knn_cli.judge.package.markup import as_latex
from knn_cli.judge.package.problem import PackagedProblem, numbered
from knn_cli.judge.package.statement import Statement
from knn_cli.judge.run.runner import MEGABYTE
from knn_cli.judge.submissions.authors_files import is_named_main
from knn_cli.judge.submissions.submission import Submission

MIN_OUTPUT_MB = 8  # Kattis's own default for the limit on output
# DOMjudge gives Java a heap of the memory limit less this, which it keeps for the JVM and the stack.
JAVA_RESERVED_MB = 128
HEAP_PER_ARRAY = 1.5  # there, one array can fill only the old generation, which is two thirds of the heap


def check_for_kattis(problem: PackagedProblem, limits: PackageLimits) -> None:
    """Raise KnnError if the statement could not be typeset."""
    none = problem.task.assignment.settings.none
    if not (none.isascii() and none.isprintable()):
        raise KnnError(f"Kattis's LaTeX cannot typeset --none {quoted(none)}; choose a word in ASCII")


def kattis_memory_mb(memory_mb: float) -> int:
    """Return a memory limit under which every language has the room that `knn judge` gives it."""
    java_heap_mb = ceil(HEAP_PER_ARRAY * (memory_mb + JAVA.memory_allowance_mb))
    return max(java_heap_mb + JAVA_RESERVED_MB, memory_with_runtime(memory_mb))


def kattis_files(problem: PackagedProblem, solutions: list[Submission], limits: PackageLimits) -> Files:
    """Return the package's files. The solutions' sources must come from `kattis_sources`."""
    files: Files = {}
    secrets = [test for test in problem.tests if test not in problem.samples] or problem.tests
    for group, tests in (("sample", problem.samples), ("secret", secrets)):
        for number, test in numbered(tests):
            files |= {f"data/{group}/{number}.in": test.input, f"data/{group}/{number}.ans": test.answer}
            if test.purpose and group == "secret":
                files[f"data/{group}/{number}.desc"] = f"{test.purpose}\n".encode()
    longest_answer = max(len(test.answer) for test in problem.tests)
    # The identifier comes from the tests, so that the same tests give the same package.
    identity = UUID(bytes=sha256(b"".join(files.values())).digest()[:16], version=4)
    tolerance = f" float_tolerance {MEAN_TOLERANCE}" if problem.task.assignment.settings.regress else ""
    texts = {
        "problem.yaml": f"""\
name: "{problem.statement.title}"
uuid: {identity}
validator_flags: case_sensitive{tolerance}
limits:
  memory: {limits.memory_mb}
  output: {max(2 * longest_answer // MEGABYTE + 1, MIN_OUTPUT_MB)}
  time_multiplier: {TIME_MULTIPLIER}
""",
        # Kattis derives the limit on its own machines; DOMjudge reads it here.
        "domjudge-problem.ini": f"timelimit = {limits.seconds:g}\n",
        "problem_statement/problem.en.tex": _latex_statement(problem.statement),
        "problem_statement/problem.html": html_statement(problem),  # DOMjudge reads no LaTeX
        "input_validators/layout.ctd": grammar_of(problem.task),
    }
    files |= problem.task.record_file()
    return files | {path: text.encode() for path, text in texts.items()} | _accepted_files(solutions)


def kattis_notes(
    problem: PackagedProblem, solutions: list[Submission], limits: PackageLimits
) -> Iterator[str]:
    """Yield a warning for each solution that Kattis can build and DOMjudge cannot."""
    for name, sources, *_ in solutions:
        assert sources
        if any("/" in path for path in sources.files):
            yield f"{name} will fail on DOMjudge, which leaves out a solution's subfolders"
        elif sources.language is RUST and len(sources.files) > 1:
            yield f"{name} will fail on DOMjudge, which compiles Rust only from one file"


def _accepted_files(solutions: list[Submission]) -> Files:
    """Return each solution as a file or, if it has several or its file's name is taken, as a folder."""
    files: Files = {}
    taken: set[str] = set()  # in lower case, as the package may be unpacked where case does not count
    for solution in solutions:
        assert solution.sources
        _, own_files, main = solution.sources
        if len(own_files) == 1 and main.lower() not in taken:
            name, folder = main, ""
        else:
            stem = _folder_name(solution.name)
            names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
            name = next(name for name in names if name.lower() not in taken)
            folder = f"{name}/"
        taken.add(name.lower())
        files |= {f"submissions/accepted/{folder}{path}": text for path, text in own_files.items()}
    return files


def _folder_name(path: str) -> str:
    """Name a solution for its path: for its folder if the file is just called main."""
    above, name = os.path.split(os.path.normpath(path))
    name = os.path.basename(above) if is_named_main(name) and above else os.path.splitext(name)[0]
    return legal_name(name.replace(".", "_"))


def _latex_statement(statement: Statement) -> str:
    """Return the statement without its samples, which Kattis adds."""
    blocks = [rf"\problemname{{{statement.title}}}"]
    for heading, paragraphs in statement.sections():
        blocks += [rf"\section*{{{heading}}}"] if heading else []
        blocks += map(as_latex, paragraphs)
    return "\n\n".join(blocks) + "\n"
