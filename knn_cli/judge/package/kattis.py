"""Lays a problem out in Kattis's legacy package format, which DOMjudge imports too."""

import re
from hashlib import sha256
from uuid import UUID

from knn_cli.judge.package.problem import TIME_MULTIPLIER, PackagedProblem, numbered
from knn_cli.judge.run.runner import MEGABYTE

MIN_OUTPUT_MB = 8  # Kattis's own default for the limit on output


def kattis_files(problem: PackagedProblem) -> dict[str, bytes]:
    """Return the package's files by path."""
    files: dict[str, bytes] = {}
    for group, tests in (("sample", problem.samples), ("secret", problem.secrets)):
        for number, test in numbered(tests):
            files |= {f"data/{group}/{number}.in": test.input, f"data/{group}/{number}.ans": test.answer}
            if test.purpose and group == "secret":
                files[f"data/{group}/{number}.desc"] = f"{test.purpose}\n".encode()
    longest_answer = max(len(test.answer) for test in problem.samples + problem.secrets)
    # The identifier comes from the tests, so that the same tests give the same package.
    identity = UUID(bytes=sha256(b"".join(files.values())).digest()[:16], version=4)
    story, input_section, output_section = map(_with_latex_quotes, problem.task.statement)
    texts = {
        "problem.yaml": f"""\
name: "{problem.task.title}"
uuid: {identity}
validator_flags: case_sensitive
limits:
  memory: {problem.memory_mb}
  output: {max(2 * longest_answer // MEGABYTE + 1, MIN_OUTPUT_MB)}
  time_multiplier: {TIME_MULTIPLIER}
""",
        # Kattis derives the limit on its own machines; DOMjudge reads it here.
        "domjudge-problem.ini": f"timelimit = {problem.seconds}\n",
        "problem_statement/problem.en.tex": f"""\
\\problemname{{{problem.task.title}}}

{story}

\\section*{{Input}}

{input_section}

\\section*{{Output}}

{output_section}
""",
        "input_validators/layout.ctd": problem.task.grammar,
    }
    # Kattis allows only these characters in a file's name.
    name = re.sub(r"^[^A-Za-z0-9]|[^\w.-]", "x", problem.solution.file, flags=re.ASCII)
    return (
        files
        | {path: text.encode() for path, text in texts.items()}
        | {f"submissions/accepted/{name}": problem.solution.source}
    )


def _with_latex_quotes(text: str) -> str:
    return re.sub(r'"(.*?)"', r"``\1''", text)
