"""How `judge` and `validate` use a suite's record, and how `judge` treats the stored answers."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from helpers import SOLUTIONS, failure, knn, lines, needs, output

RECORD = "knn-assignment"
UNRECORDED = Path(__file__).with_name("unrecorded_suite")  # for regress, with purposes in .desc files
# The nearer row is the first by Manhattan distance, and the second by Euclidean.
TWO_ROWS = lines("2 2 1 1/3 0 1/2 2 2/0 0")


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    output("makedata", "--suite", folder, "--metric", "manhattan", "-n", 3, "-d", 2, "-m", 2, "--seed", 1)
    for path in folder.glob("*.*"):
        if int(path.stem) > 2:
            path.unlink()
    return folder


@pytest.fixture
def suite(made, tmp_path):
    """The first two tests of a Manhattan suite. A Euclidean program fails the second."""
    return shutil.copytree(made, tmp_path / "top" / "suite")


def edit_record(folder, **changes):
    (folder / RECORD).write_text(json.dumps(json.loads((folder / RECORD).read_text()) | changes))


def add_test(folder, text, answer=None):
    folder.mkdir(exist_ok=True)
    (folder / "extra.in").write_text(text)
    if answer:
        (folder / "extra.out").write_text(answer)


@pytest.mark.parametrize("form", ["folder", "parent", "zip", "zip with a top folder", "one input"])
def test_the_record_is_found(suite, tmp_path, form):
    tests = {"folder": suite, "parent": suite.parent, "one input": suite / "2.in"}.get(form)
    tests = tests or shutil.make_archive(tmp_path / "tests", "zip", suite if form == "zip" else suite.parent)
    assert "AC" in output("judge", tests)
    assert "against ignoring it]" in knn("judge", tests, "--", "true").stdout
    for command in ("judge", "validate"):
        assert "`classify --metric manhattan`" in failure(command, tests, "--metric", "euclidean", status=2)


@pytest.mark.parametrize("option", ["--regress", "-k 1", "--radius 0.0", "--ties share", "--scale minmax"])
def test_an_option_that_the_suite_lacks_is_a_contradiction(suite, option):
    assert f"{option} contradicts the suite" in failure("judge", suite, *option.split(), status=2)


def test_an_option_may_be_repeated(suite):
    output("judge", suite, "--metric", "manhattan", "--weights", "uniform", "--ties", "first")


@needs("c++")
def test_a_euclidean_program_fails_a_manhattan_suite(suite):
    assert "1 AC, 1 WA" in knn("judge", suite, SOLUTIONS / "euclid.cpp").stdout


def test_a_regression_needs_no_option(tmp_path):
    output("makedata", "regress", "--suite", tmp_path, "-n", 2, "-m", 1, "-d", 1, "--seed", 1)
    output(
        "judge", tmp_path, "--memory-limit", 2000, "--", sys.executable, SOLUTIONS / "textbook.py", "regress"
    )


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"version": 2, "novelty": 1}, "format version 2"),
        ({"version": "1"}, '"version" must'),
        ({"novelty": 1}, "its keys must"),
        ({"command": []}, '"command" must'),
        ({"labels": None}, '"labels" must'),
        ({"largest": {"n": 1}}, '"largest" must'),
        ({"purposes": {"1": 1}}, '"purposes" must'),
        ({"options": {"--index": "lsh"}}, "no option that decides"),
        ({"options": {"--metric": "minkowski"}}, "needs -p"),
        ({"options": {"--radius": "-1"}}, "--radius: must not be negative"),
    ],
)
def test_a_newer_or_damaged_record_is_refused(suite, changes, cause):
    edit_record(suite, **changes)
    assert cause in failure("judge", suite)


@pytest.mark.parametrize("text", [b"", b"[]", b"\xff\xfe{", b"[" * 100_000], ids=len)
def test_a_record_that_is_no_json_object_is_refused(suite, text):
    (suite / RECORD).write_bytes(text)
    assert f"{RECORD} of test 1 is damaged" in failure("validate", suite)


def test_suites_go_together_only_if_their_answers_agree(suite):
    other = shutil.copytree(suite, suite.with_name("wider"))
    edit_record(other, labels="words", largest={"n": 9, "d": 9, "k": 9, "m": 9})
    add_test(other, lines("1 3 1 1/0 0 0 cat/1 1 1"))
    assert output("validate", suite.parent).count(": ok: ") == 5
    edit_record(other, options={})
    assert "test wider/1 is for `classify`; name one suite" in failure("judge", suite.parent)


def test_extra_tests_follow_the_record_and_borrow_no_purpose(suite):
    add_test(suite / "more", TWO_ROWS)
    (suite / "more" / "extra.in").rename(suite / "more" / "1.in")
    (line,) = [line for line in knn("judge", suite, "--", "echo", 2).stdout.splitlines() if "more/1" in line]
    assert "expected '1'" in line
    assert "[" not in line
    add_test(suite.with_name("mine"), lines("1 1/0/1/0/1"))
    assert "test mine/extra: the input is in the HDU 4347 format" in failure("judge", suite.parent)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1 3 1 1/0 0 0 1/0 0 0", f"line 1: d is 3; the suite's file {RECORD} allows up to 2"),
        ("2 1 1 1/0 1/5 10/0", "line 3: the label '10' does not fit the suite's --labels digits"),
        ("1 1/0/1/0/1", "line 1: the input is in the HDU 4347 format"),
    ],
)
def test_validate_holds_a_test_to_the_record(suite, text, cause):
    add_test(suite, lines(text))
    assert cause in failure("validate", suite / "extra.in")


def test_a_suite_without_a_record_takes_options_and_keeps_its_purposes():
    assert "2 tests: 2 AC" in output("judge", UNRECORDED, "--regress")
    assert output("validate", UNRECORDED, "--regress").count(": ok: ") == 2
    assert "[the smallest input]" in knn("judge", UNRECORDED, "--regress", "--", "true").stdout


@pytest.mark.parametrize("report", [[], ["--csv"], ["--json"], ["--fail-fast"]])
def test_a_wrong_stored_answer_stops_all_marks(suite, report):
    add_test(suite, TWO_ROWS, "2\n")
    line = failure("judge", suite, *report, "--", "echo", 2)
    assert line.startswith("knn: test extra: its stored answer is wrong for `classify --metric manhattan`")
    assert "printed '2', expected '1'" in line
    assert "--diff" in line


def test_diff_compares_with_the_stored_answers_alone(tmp_path):
    add_test(tmp_path, TWO_ROWS, "2\n")
    assert "give the options" in failure("judge", tmp_path, "--metric", "manhattan", "--", "echo", 2)
    add_test(tmp_path, TWO_ROWS, "seven\n")
    assert "1 AC" in output("judge", tmp_path, "--diff", "--", "echo", "seven")
    assert "printed '2', expected 'seven'" in knn("judge", tmp_path, "--diff", "--", "echo", 2).stdout
    (tmp_path / "extra.out").unlink()
    assert "test extra has no stored answer" in failure("judge", tmp_path, "--diff", "--", "true")


def test_a_stored_answer_may_break_a_tie_its_own_way(tmp_path):
    add_test(tmp_path, lines("2 1 1 1/0 A/2 B/1"), "B \r\n")
    assert "1 AC" in output("judge", tmp_path, "--", "echo", "A")
    assert "line 1: printed ' B', expected 'B'" in knn("judge", tmp_path, "--", "echo", " B").stdout


def test_an_input_that_knn_cannot_read_is_judged_by_its_stored_answer(tmp_path):
    add_test(tmp_path, "one plus two\n", "3\n")
    assert "1 AC" in output("judge", tmp_path, "--", "echo", 3)
    assert "the input does not read" in knn("judge", tmp_path, "--", "echo", 4).stdout


def test_right_stored_answers_load_no_checker(suite):
    profiled = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    imports = knn("judge", suite / "1.in", "--", "cat", suite / "1.out", env=profiled).stderr
    assert "knn_cli.solve.streaming" in imports
    assert "numpy" not in imports
    assert "check.checker" not in imports
