"""Ways to run knn: as the real command, or in this process where a test needs thousands of runs."""

import io
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from knn_cli.core.arrays import to_points
from knn_cli.core.dataset import Dataset, Problem
from knn_cli.core.observer import Observer
from knn_cli.core.pool import Pool
from knn_cli.judge.check.checker import check_outputs
from knn_cli.judge.check.rules import CheckRules
from knn_cli.search.registry import INDEXES
from knn_cli.solve.output_options import OutputOptions
from knn_cli.solve.problems import solver_for
from knn_cli.solve.settings import Settings
from knn_cli.solve.streaming import AnswerStream, answer_text

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "samples"
SOLUTIONS = ROOT / "tests" / "solutions"
PUBLIC_DATA = ROOT.parent / "shared" / "data"
KNN = [str(Path(sys.executable).with_name("knn"))]
EXACT_INDEXES = [name for name, kind in INDEXES.items() if kind.is_exact]
# Those that oracle.py ranks; test_metrics.py has the others.
METRICS = ["euclidean", "manhattan", "chebyshev"]
POOLS = {threads: Pool(threads) for threads in (1, 2, 5)}


unsanitized = pytest.mark.skipif(
    "KNN_SANITIZE" in os.environ, reason="AddressSanitizer changes every process's memory"
)


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def accept_ctrl_c():
    """A test run in the background inherits ignored signals."""
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def lines(text):
    """`/` stands for a newline."""
    return text.replace("/", "\n") + "\n"


def knn(*arguments, stdin="", **options):
    data = stdin.encode() if isinstance(stdin, str) else stdin
    done = subprocess.run(
        [*KNN, *map(str, arguments)], input=data, capture_output=True, timeout=300, **options
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.stderr, done.stderr[-500:]
    return done


def output(*arguments, **options):
    done = knn(*arguments, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def failure(*arguments, status=1, **options):
    """The one line of a refusal."""
    done = knn(*arguments, **options)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (status, "", 1), done
    return done.stderr


def solve(text, threads=1, **options):
    return answer_text(text.encode(), Settings(**options), POOLS[threads]).decode()


def explained(text, **options):
    """The objects of `--json`."""
    answers = io.BytesIO()
    stream = AnswerStream(Settings(**options), OutputOptions(as_json=True), POOLS[1], answers, Observer())
    stream.solve_input(io.BytesIO(text.encode()))
    return [json.loads(line) for line in answers.getvalue().splitlines()]


def accepts(text, printed, rules=None, **options):
    source, rules = io.BytesIO(text.encode()), rules or CheckRules()
    return not check_outputs(source, [printed.encode()], Settings(**options), POOLS[1], rules)[0].fault


def row_text(*values):
    return " ".join(map(str, values)) + "\n"


def closest_input(points, queries, counts):
    asks = "".join(row_text(*query) + row_text(count) for query, count in zip(queries, counts, strict=True))
    return (
        row_text(len(points), len(points[0]))
        + "".join(row_text(*point) for point in points)
        + row_text(len(queries))
        + asks
    )


def training_input(points, labels, queries, k):
    rows = "".join(row_text(*point, label) for point, label in zip(points, labels, strict=True))
    return (
        row_text(len(points), len(points[0]), k, len(queries))
        + rows
        + "".join(row_text(*query) for query in queries)
    )


def solver_of(points, queries, k, **options):
    """The solver for the k nearest of those NumPy points."""
    problem = Problem(Dataset(to_points(points)), Dataset(to_points(queries)), k)
    return solver_for(problem, Settings(**options), POOLS[2])
