"""Each solution in tests/solutions gets the verdict that it must, from the suite and from `stress`."""

import json
import os
import subprocess
import sys

import pytest
from helpers import KNN, SAMPLES, SOLUTIONS, knn, needs, output, unsanitized

KDTREE = SOLUTIONS / "kdtree.c"
# The faults that kdtree.c can be compiled with. The last two cannot show in the training format, which has
# only one case and prints no list.
FAULTS = [
    "EAGER_BY_ONE",
    "EAGER_BY_A_HAIR",
    "NO_CROSSING",
    "AXIS_IGNORED",
    "SINGLE_PRECISION",
    "SMALL_INFINITY",
    "STALE_STATE",
    "REVERSED",
]
WRONG = [*(("closest", fault) for fault in FAULTS), *(("classify", fault) for fault in FAULTS[:-2])]


def with_fault(fault):
    """The environment in which kdtree.c compiles with that fault."""
    return {"env": {**os.environ, "CC": f"{os.environ.get('CC', 'cc')} -DFAULT={fault}"}}


def last_verdict(tests, solution, *options, **process):
    done = knn("judge", tests, solution, "--fail-fast", "--json", *options, **process)
    return json.loads(done.stdout.splitlines()[-1])["verdict"]


@pytest.mark.parametrize(("command", "count"), [("closest", 23), ("classify", 20)])
def test_the_right_solution_passes(suites, command, count):
    assert f"{count} tests: {count} AC" in output(
        "judge", suites / command, KDTREE, "--time-limit", 60, "--jobs", 2
    )
    assert "no failure" in output("stress", command, KDTREE, "--seed", 1, "--seconds", 1, "--time-limit", 60)
    assert output("validate", suites / command).count(": ok: ") == count


@pytest.mark.parametrize(("command", "fault"), [*WRONG, ("closest", "ONE_POINT_SHORT")])
def test_the_suite_catches_each_fault(suites, command, fault):
    assert last_verdict(suites / command, KDTREE, **with_fault(fault)) == "WA"


@needs("c++")
@pytest.mark.parametrize(
    ("solution", "purpose", "seconds"),
    [
        ("insertion_tree.cpp", "unbalanced trees", 8),
        ("scan.cpp", "every pair", 2),
        ("kdtree.c", "every pair", 2),
    ],
)
def test_the_suite_is_too_large_for_slow_methods(suites, solution, purpose, seconds):
    purposes = json.loads((suites / "closest" / "knn-assignment").read_text())["purposes"]
    (test,) = [suites / "closest" / f"{name}.in" for name, text in purposes.items() if purpose in text]
    assert (
        last_verdict(test, SOLUTIONS / solution, "--time-limit", seconds, **with_fault("NEVER_PRUNES"))
        == "TLE"
    )


@unsanitized
@needs("c++")
def test_the_stack_may_use_the_memory_limit():
    assert last_verdict(SAMPLES / "hdu4347.in", SOLUTIONS / "stack.cpp") == "AC"


@unsanitized
@needs("javac")
def test_java_fits_the_limits(suites):
    assert last_verdict(suites / "closest", SOLUTIONS / "Main.java", "--jobs", 2) == "AC"


@pytest.mark.parametrize(("command", "fault"), WRONG)
def test_stress_catches_and_shrinks(command, fault, tmp_path):
    done = knn(
        "stress", command, KDTREE, "--seed", 1, "--seconds", 100, "--save", tmp_path, **with_fault(fault)
    )
    failing = (tmp_path / "failing.in").read_text()
    assert (done.returncode, done.stdout[: len(failing) + 3]) == (1, failing + "WA ")
    assert failing.count("\n") <= 25
    assert output("validate", stdin=failing).startswith("ok")
    assert (
        output(stdin=failing)
        == (tmp_path / "failing.out").read_text()
        != (tmp_path / "failing.stdout").read_text()
    )
    assert last_verdict(tmp_path, KDTREE, **with_fault(fault)) == "WA"


@pytest.mark.parametrize(("fault", "count"), [("ONE_POINT_SHORT", "50000 "), ("ONE_QUERY_SHORT", "10000\n")])
def test_stress_reaches_the_limits_however_short_its_time(fault, count, tmp_path):
    script = "import knn_cli.judge.stress.search as s; s.SHRINKING_SECONDS = 1; import knn_cli.__main__"
    command = [sys.executable, "-c", script, "stress", KDTREE, "--seed", "1", "--seconds", "0.1"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True, **with_fault(fault)).returncode == 1
    assert count in (tmp_path / "failing.in").read_text()


def test_an_earlier_finding_is_kept_and_the_streams_are_saved(tmp_path):
    (tmp_path / "failing.out").write_text("earlier")
    assert (
        knn("stress", "--seed", 1, "--", "sh", "-c", "echo out; echo err >&2", cwd=tmp_path).returncode == 1
    )
    saved = [
        (tmp_path / name).read_text()
        for name in ("failing.out", "failing-2.in", "failing-2.stdout", "failing-2.stderr")
    ]
    assert saved == ["earlier", "1 1\n0\n1\n0\n1\n", "out\n", "err\n"]


@needs("c++")
def test_a_target_read_as_an_integer_is_caught(tmp_path):
    output("makedata", "regress", "--suite", tmp_path, "-n", 20, "-m", 5, "--seed", 1)
    assert last_verdict(tmp_path, SOLUTIONS / "int_target.cpp") == "WA"
    done = knn("stress", "regress", SOLUTIONS / "int_target.cpp", "--seed", 1, cwd=tmp_path)
    assert done.stdout.splitlines()[-1].startswith("WA ")


def test_stress_shrinks_words_and_keeps_the_given_k(tmp_path):
    script = f"{KNN[0]} classify | cut -c 1"
    done = knn(
        "stress",
        "classify",
        "--labels",
        "words",
        "-k",
        2,
        "--seed",
        1,
        "--",
        "sh",
        "-c",
        script,
        cwd=tmp_path,
    )
    header, row, *_ = done.stdout.splitlines()
    assert header == "2 1 2 1"
    assert row.split()[-1][0].isalpha()


def test_stress_names_the_line_of_a_presentation_error(tmp_path):
    done = knn("stress", "--seed", 1, "--", "sh", "-c", f"{KNN[0]} | sed '2s/$/ /'", cwd=tmp_path)
    assert done.stdout.endswith(
        "PE right apart from spaces or blank lines: line 2: printed '0 ', expected '0'\n"
    )
