"""Lays a problem out as the Hydro judge imports it."""

from knn_cli.core.errors import KnnError, counted
from knn_cli.judge.package.problem import PackagedProblem, numbered

# Hydro's default settings refuse to judge more.
MAX_TOTAL_SECONDS, MAX_TESTS = 60, 100


def hydro_files(problem: PackagedProblem) -> dict[str, bytes]:
    """Return the package's files by path. Raise KnnError if Hydro would refuse so many tests."""
    tests = list(dict.fromkeys(problem.samples + problem.secrets))  # a test that is both comes once
    if len(tests) > MAX_TESTS:
        raise KnnError(f"Hydro takes {MAX_TESTS} tests, and there are {len(tests)}")
    if len(tests) * problem.seconds > MAX_TOTAL_SECONDS:
        raise KnnError(
            f"{counted(len(tests), 'test')} at {problem.seconds} s each come to over {MAX_TOTAL_SECONDS} s, "
            "which Hydro refuses; use fewer tests or a quicker solution"
        )
    files: dict[str, bytes] = {}
    cases = ""
    for number, test in numbered(tests):
        files |= {f"testdata/{number}.in": test.input, f"testdata/{number}.out": test.answer}
        cases += f"      - input: {number}.in\n        output: {number}.out\n"
    story, input_section, output_section = problem.task.statement
    samples = "".join(
        f"\n```input{number}\n{test.input.decode(errors='replace')}```\n"
        f"\n```output{number}\n{test.answer.decode(errors='replace')}```\n"
        for number, test in enumerate(problem.samples, 1)
    )
    statement = f"{story}\n\n## Input\n\n{input_section}\n\n## Output\n\n{output_section}\n{samples}"
    texts = {
        "problem.yaml": f'title: "{problem.task.title}"\n',
        "problem_en.md": statement,
        "testdata/config.yaml": f"""\
type: default
checker_type: default
time: {problem.seconds}s
memory: {problem.memory_mb}m
subtasks:
  - id: 1
    type: sum
    score: 100
    cases:
{cases}""",
    }
    return files | {path: text.encode() for path, text in texts.items()}
