"""Ways to run knn: as the real command, or in this process where a test needs thousands of runs."""

import io
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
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
# The metrics that oracle.py can rank by. test_metrics.py covers the others.
METRICS = ["euclidean", "manhattan", "chebyshev"]
POOLS = {threads: Pool(threads) for threads in (1, 2, 5)}


unsanitized = pytest.mark.skipif(
    "KNN_SANITIZE" in os.environ, reason="AddressSanitizer changes every process's memory"
)


def needs(program):
    """Return a mark that skips a test unless the program is installed."""
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def accept_ctrl_c():
    """Restore SIGINT and SIGHUP in a child, as a test run in the background inherits them ignored."""
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def within_memory(megabytes):
    """Return a `preexec_fn` that limits a child's address space, as `ulimit -v` does."""
    return lambda: resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20,) * 2)


def lines(text):
    """Return the text with a newline for each `/`, and one at its end."""
    return text.replace("/", "\n") + "\n"


def knn(*arguments, stdin="", **options):
    """Run the command, and return the finished process with its streams as text. A traceback fails."""
    data = stdin.encode() if isinstance(stdin, str) else stdin
    done = subprocess.run(
        [*KNN, *map(str, arguments)], input=data, capture_output=True, timeout=300, **options
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.stderr, done.stderr[-500:]
    return done


def output(*arguments, **options):
    """Run the command, which must succeed, and return its stdout."""
    done = knn(*arguments, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def failure(*arguments, status=1, **options):
    """Run a command that must fail with that status and no stdout, and return its one error line."""
    done = knn(*arguments, **options)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (status, "", 1), done
    return done.stderr


def solve(text, threads=1, **options):
    """Solve a judge format in this process, with those fields of Settings, and return the output."""
    return answer_text(text.encode(), Settings(**options), POOLS[threads]).decode()


def explained(text, **options):
    """Solve a judge format in this process, and return the objects that --json would print."""
    answers = io.BytesIO()
    stream = AnswerStream(Settings(**options), OutputOptions(as_json=True), POOLS[1], answers, Observer())
    stream.solve_input(io.BytesIO(text.encode()))
    return [json.loads(line) for line in answers.getvalue().splitlines()]


def accepts(text, printed, rules=None, **options):
    """Return whether `knn check` would accept the printed text as an answer to the input."""
    source, rules = io.BytesIO(text.encode()), rules or CheckRules()
    return not check_outputs(source, [printed.encode()], Settings(**options), POOLS[1], rules)[0].fault


def row_text(*values):
    """Return the values as one line of an input."""
    return " ".join(map(str, values)) + "\n"


def closest_input(points, queries, counts):
    """Return one case in the HDU 4347 format. `counts` holds each query's k."""
    query_lines = "".join(row_text(*query) + row_text(k) for query, k in zip(queries, counts, strict=True))
    return (
        row_text(len(points), len(points[0]))
        + "".join(row_text(*point) for point in points)
        + row_text(len(queries))
        + query_lines
    )


def training_input(points, labels, queries, k):
    """Return an input in the training format. The labels may be targets."""
    rows = "".join(row_text(*point, label) for point, label in zip(points, labels, strict=True))
    return (
        row_text(len(points), len(points[0]), k, len(queries))
        + rows
        + "".join(row_text(*query) for query in queries)
    )


def npy(array):
    """Return the bytes of a .npy file that holds the array."""
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def solver_of(points, queries, k, **options):
    """Return the solver for each query's k nearest points, where both are NumPy arrays."""
    problem = Problem(Dataset(to_points(points)), Dataset(to_points(queries)), k)
    return solver_for(problem, Settings(**options), POOLS[2])
