"""`knn package`."""

import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest
from helpers import KNN, SAMPLES, SOLUTIONS, failure, knn, output, unsanitized

KDTREE = SOLUTIONS / "kdtree.c"
VERIFYPROBLEM = Path(KNN[0]).with_name("verifyproblem")


@pytest.fixture
def tests(tmp_path):
    (tmp_path / "tests").mkdir()
    shutil.copy(SAMPLES / "hdu4347.in", tmp_path / "tests" / "sample.in")
    output("makedata", "closest", "-n", 50, "-m", 20, "--seed", 1, "-o", tmp_path / "tests" / "1.in")
    return tmp_path / "tests"


@unsanitized
@pytest.mark.skipif(not VERIFYPROBLEM.exists(), reason="problemtools is not installed: `make .venv/.judges`")
@pytest.mark.parametrize("command", ["closest", "classify"])
def test_problemtools_accepts_the_kattis_package(suites, tmp_path, command):
    output("package", "kattis", suites / command, "-o", tmp_path / "nearest", "--solution", KDTREE)
    parts = "config", "validators", "data", "submissions"
    done = subprocess.run([VERIFYPROBLEM, tmp_path / "nearest", "-p", *parts], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "0 errors" in done.stdout
    assert "No validator rejects" not in done.stdout + done.stderr


def test_the_kattis_zip_is_flat_and_judges_as_tests(tests, tmp_path):
    output("package", "kattis", tests, "-o", tmp_path / "p.zip", "--solution", KDTREE)
    with zipfile.ZipFile(tmp_path / "p.zip") as archive:
        assert archive.read("data/sample/01.ans") == (SAMPLES / "hdu4347.out").read_bytes()
        assert archive.read("domjudge-problem.ini") == b"timelimit = 1\n"
        assert rb"$1 \le n \le 50000$" in archive.read("problem_statement/problem.en.tex")
    assert "2 tests: 2 AC" in output("judge", tmp_path / "p.zip")


def test_hydro_lists_every_test_and_refuses_a_long_total(tests, tmp_path):
    output("package", "hydro", tests, "-o", tmp_path / "p", "--solution", KDTREE)
    config = (tmp_path / "p/testdata/config.yaml").read_text()
    assert all(
        line in config for line in ("time: 1s\n", "memory: 96m\n", "input: 02.in\n        output: 02.out\n")
    )
    assert "```input1\n3 2\n" in (tmp_path / "p/problem_en.md").read_text()
    assert "2 tests: 2 AC" in output("judge", tmp_path / "p/testdata")
    for number in range(2, 61):
        shutil.copy(tests / "1.in", tests / f"{number}.in")
    assert "61 tests at 1 s each come to over 60 s" in failure(
        "package", "hydro", tests, "-o", tmp_path / "q", "--solution", KDTREE
    )


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        ("2.in", "2 1\n0\n2\n1\n1\n1\n", "test 2: line 5: case 1, query 1: the points at ranks 1 and 2 tie"),
        ("2.in", "1 1 1 1\n0 1\n0\n", "test 2: line 1: it is in the training format, unlike"),
        ("1.ans", "nonsense\n", "test 1: its stored answer is not the one right answer"),
        ("wrong.py", "print(1)", "wrong.py gets WA on test 1: line 1: printed '1'"),
    ],
)
def test_nothing_is_written_unless_all_is_right(tests, tmp_path, file, text, cause):
    (tests / file).write_text(text)
    solution = tests / file if file.endswith(".py") else KDTREE
    assert cause in failure("package", "kattis", tests, "-o", tmp_path / "p", "--solution", solution)
    assert not (tmp_path / "p").exists()


def test_nothing_is_overwritten(tests):
    assert "exists already" in knn("package", "kattis", tests, "-o", tests, "--solution", KDTREE).stderr
