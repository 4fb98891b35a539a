"""`knn makedata --suite`, held to a program that follows the textbook."""

import json
import re

import pytest
from helpers import accepts, failure, output
from solutions import textbook

from knn_cli.generate.record import parse_record

SIZES = "-n", 30, "-m", 6, "--seed", 1


def make_suite(folder, *words):
    """Write a small suite, and return its inputs and their answers."""
    output("makedata", "--suite", folder, *SIZES, *words)
    return [(path.read_text(), path.with_suffix(".out").read_text()) for path in sorted(folder.glob("*.in"))]


def headers(tests):
    return [list(map(int, text.split()[:4])) for text, _ in tests]


def outcomes(tests):
    return {row.split()[-1] for text, _ in tests for row in text.splitlines()[1 : 1 + int(text.split()[0])]}


# The rules, and then the rules of each program that must fail.
@pytest.mark.parametrize(
    "case",
    [
        "closest --metric manhattan / / --metric chebyshev",
        "closest --metric cosine /",
        "closest --metric dot / / --metric cosine",
        "classify --metric dot / / --metric cosine",
        "regress --metric dot /",
        "closest --metric haversine --radius 3000 / --radius 3000 / --metric haversine",
        "closest --radius 5 / / --radius 4.999",
        "classify --metric chebyshev /",
        "classify --metric minkowski -p 3 /",
        "classify --metric cosine --weights inverse / --metric cosine / --weights inverse",
        "classify --metric haversine --radius 20 / --metric haversine",
        "classify --weights gaussian / / --weights inverse",
        "classify --radius 2 --none nobody / / --radius 2 / --radius 1.999999 --none nobody",
        "classify --scale minmax / / --scale zscore",
        "classify --centroid --metric manhattan / --centroid / --metric manhattan",
        "regress --weights inverse --offset 0.5 / / --weights inverse",
        "regress --weights gaussian --sigma 0.01 / / --weights gaussian",
        "regress --metric cosine --weights inverse / --metric cosine",
        "regress --scale zscore --radius 0.5 / --scale zscore / --radius 0.5",
    ],
)
def test_a_suite_is_legal_and_passes_only_a_program_with_its_rules(tmp_path, case):
    (command, *rules), *rivals = map(str.split, case.split("/"))
    tests = make_suite(tmp_path, command, *rules)
    assert output("validate", tmp_path).count(": ok: ") == len(tests) == len(set(tests))
    settings = parse_record((tmp_path / "knn-assignment").read_bytes(), "").assignment.settings

    def passes(words):
        return all(
            accepts(text, textbook.solve(text, [command, *words]), **settings.given) for text, _ in tests
        )

    assert passes(rules)
    assert not any(map(passes, rivals))
    assert all(accepts(text, answer, **settings.given) for text, answer in tests)


def test_a_radius_leaves_some_queries_a_neighbour_even_with_one_query_a_test(tmp_path):
    answers = {answer for _, answer in make_suite(tmp_path, "--radius", 0.001, "-m", 1)}
    assert "?\n" in answers
    assert len(answers) > 1


@pytest.mark.parametrize("sizes", [(1, 1, 1), (7, 2, 3), (400, 12, 50)])
def test_the_largest_sizes_are_reached_and_never_passed(tmp_path, sizes):
    n, d, m = sizes
    found = [(n, d, m) for n, d, _, m in headers(make_suite(tmp_path, "-n", n, "-d", d, "-m", m))]
    assert tuple(map(max, zip(*found, strict=True))) == sizes
    assert sizes in found


def test_small_sizes_leave_out_the_tests_of_speed(tmp_path):
    tests = make_suite(tmp_path, "closest", "-d", 2, "-k", 3)
    record = json.loads((tmp_path / "knn-assignment").read_text())
    assert record["largest"] == {"n": 30, "d": 2, "k": 3, "m": 6}
    assert not re.search("every pair|unbalanced|K = 3", " ".join(record["purposes"].values()))
    assert {count for _, answer in tests for count in re.findall(r"closest (\d+)", answer)} == {"1", "2", "3"}


def test_the_given_k_is_in_every_input(tmp_path):
    assert {k for _, _, k, _ in headers(make_suite(tmp_path, "-k", 7))} == {7}


def test_labels_and_targets_catch_the_usual_mistakes(tmp_path):
    assert outcomes(make_suite(tmp_path / "digits")) <= set("123456789")
    integers = sorted(map(int, outcomes(make_suite(tmp_path / "integers", "--labels", "integers"))))
    assert -(2**31) < integers[0] < 0 < 2**24 < integers[-1] < 2**31
    word_tests = make_suite(tmp_path / "words", "--labels", "words")
    assert {"cat", "Cat", "caterpillar"} <= outcomes(word_tests)
    assert max(len(outcomes([test])) for test in word_tests) > 10
    targets = list(map(float, outcomes(make_suite(tmp_path / "targets", "regress"))))
    assert min(targets) < 0 < max(targets)
    assert sum(target.is_integer() for target in targets) < len(targets) / 10


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("closest --weights inverse", 2, "does not go with closest"),
        ("closest -n 50001", 2, "statement allows 1 to 50000"),
        ("regress --labels words", 2, "for classify only"),
        ("-m 0", 2, "-m is 0"),
        ("-k 31", 2, "-n must be at least 31"),
        ("--metric haversine -d 3", 2, "a latitude and a longitude"),
        ("--metric cosine -d 1", 2, "at least 2"),
        ("--ties share", 2, "a suite has no ties"),
        ("--weights inverse -k 1", 1, "--weights inverse changes an answer"),
        ("--metric manhattan -d 1", 1, "--metric manhattan changes an answer"),
        ("--metric cosine --radius 3", 1, "leaves a query no neighbour"),
    ],
)
def test_a_suite_that_cannot_be_made_is_refused(tmp_path, words, status, cause):
    assert cause in failure("makedata", "--suite", tmp_path / "suite", *SIZES, *words.split(), status=status)
    assert not list(tmp_path.iterdir())


def test_a_single_test_takes_no_rule_for_answers():
    assert "needs --suite" in failure("makedata", "--metric", "manhattan", status=2)


def test_oj_takes_the_folder_as_it_is(tmp_path):
    oj = pytest.importorskip("onlinejudge_command.format_utils")
    tests = make_suite(tmp_path, "-n", 2, "-m", 1)
    files = oj.drop_backup_or_hidden_files(oj.glob_with_format(tmp_path, "%s.%e"))
    assert len(oj.construct_relationship_of_files(files, tmp_path, "%s.%e")) == len(tests)


def test_only_tests_have_a_dot_and_nothing_is_hidden(tmp_path):
    make_suite(tmp_path, "-n", 2, "-m", 1)
    others = [path.name for path in tmp_path.iterdir() if not re.fullmatch(r"\d+\.(in|out)", path.name)]
    assert others == ["knn-assignment"]
