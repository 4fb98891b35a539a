"""Hydro's own layout for importing a problem."""

from knn_cli.core.errors import KnnError, counted
from knn_cli.judge.package.problem import PackagedProblem, numbered

# Hydro's default settings refuse to judge more.
MOST_TOTAL_SECONDS, MOST_TESTS = 60, 100


def hydro_files(problem: PackagedProblem) -> dict[str, bytes]:
    tests = list(dict.fromkeys(problem.samples + problem.secrets))
    if len(tests) > MOST_TESTS:
        raise KnnError(f"Hydro takes {MOST_TESTS} tests, and there are {len(tests)}")
    if len(tests) * problem.seconds > MOST_TOTAL_SECONDS:
        raise KnnError(
            f"{counted(len(tests), 'test')} at {problem.seconds} s each come to over {MOST_TOTAL_SECONDS} s, "
            "which Hydro refuses; use fewer tests or a quicker solution"
        )
    files: dict[str, bytes] = {}
    cases = ""
    for number, test in numbered(tests):
        files |= {f"testdata/{number}.in": test.input, f"testdata/{number}.out": test.answer}
        cases += f"      - input: {number}.in\n        output: {number}.out\n"
    story, given, wanted = problem.task.sections()
    samples = "".join(
        f"\n```input{number}\n{test.input.decode(errors='replace')}```\n"
        f"\n```output{number}\n{test.answer.decode(errors='replace')}```\n"
        for number, test in enumerate(problem.samples, 1)
    )
    texts = {
        "problem.yaml": f'title: "{problem.task.title}"\n',
        "problem_en.md": f"{story}\n\n## Input\n\n{given}\n\n## Output\n\n{wanted}\n{samples}",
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
