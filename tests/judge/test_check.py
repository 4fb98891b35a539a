"""`knn check` and `knn validate`."""

import itertools
import random
import subprocess
import sys
from xml.etree import ElementTree

import oracle
import pytest
from helpers import SAMPLES, accepts, closest_input, failure, knn, lines, output, row_text, training_input
from hypothesis import given, strategies as st

CROSS = lines("5 2/1 0/0 1/0 1/-1 0/5 5/1/0 0/2")


def tiny_problem(seed):
    rng = random.Random(seed)
    points = [[rng.randint(-1, 1), rng.randint(0, 1)] for _ in range(rng.randint(1, 6))]
    return rng, points, [rng.randint(-1, 1), 0], rng.randint(1, len(points))


def valid_orders(points, query, k):
    distances = [oracle.reduced(point, query) for point in points]
    return [
        rows
        for rows in itertools.permutations(range(len(points)), k)
        if [distances[row] for row in rows] == sorted(distances)[:k]
    ]


@given(st.integers(0, 10**9))
def test_exactly_the_valid_point_lists_pass(seed):
    rng, points, query, k = tiny_problem(seed)
    valid = [[points[row] for row in rows] for rows in valid_orders(points, query, k)]
    for listed in [rng.choice(valid), *(rng.choices(points, k=k) for _ in range(5))]:
        printed = f"the closest {k} points are:\n" + "".join(row_text(*point) for point in listed)
        assert accepts(closest_input(points, [query], [k]), printed) == (listed in valid)


@given(st.integers(0, 10**9))
def test_exactly_the_attainable_labels_and_means_pass(seed):
    rng, points, query, k = tiny_problem(seed)
    labels = [rng.randint(1, 3) for _ in points]
    text = training_input(points, labels, [query], k)
    voters = [[labels[row] for row in rows] for rows in valid_orders(points, query, k)]
    for label in range(1, 5):
        assert accepts(text, f"{label}.0") == any(label in oracle.winners(votes) for votes in voters)
    low, high = min(map(sum, voters)) / k, max(map(sum, voters)) / k
    for value, fits in (
        (low - 9e-7, True),
        ((low + high) / 2, True),
        (low - 1e-4, False),
        (high + 1e-4, False),
    ):
        assert accepts(text, str(value), regress=True) == fits


def test_an_overlong_printed_number_is_just_wrong():
    assert not accepts(lines("1 1 1 1/0 7/0"), "7" * 5000)
    assert not accepts(lines("1 1/7/1/0/1"), f"the closest {'1' * 5000} points are: 7")


def test_decimals_tie_within_rounding_and_integers_do_not():
    assert all(accepts(lines("2 1 1 1/1000.1 A/1000.3 B/1000.2"), label) for label in "AB")
    assert not accepts(lines("2 2 1 1/100000000 1 A/100000000 0 B/0 0"), "A")
    assert all(accepts(lines("1 1 1 1/0.4 A/0.1"), label, radius=0.3) for label in "A?")


@pytest.fixture
def check(tmp_path):
    def run(text, *contents, options=()):
        paths = [tmp_path / str(number) for number in range(len(contents) + 1)]
        for path, content in zip(paths, [text, *map(lines, contents)], strict=True):
            path.write_text(content)
        done = knn("check", *options, *paths)
        assert (done.stdout, done.stderr.count("\n")) == ("", 1)
        return done.returncode, done.stderr

    return run


@pytest.mark.parametrize(
    ("printed", "status", "message"),
    [
        ("the closest 2 points are:/-1 0/0 1", 0, "ok "),
        ("the closest 2 points are:\r/0  1\r//0 1.0 ", 0, "ok "),
        (
            "the closest 2 points are:/1 0/5 5",
            1,
            "wrong answer case 1, query 1, rank 2: printed (5 5) at distance 7.07",
        ),
        ("the closest 2 points are:/1 0/0 -1", 1, "not in the input; missed (0 1) at distance 1"),
        ("the closest 2 points are:/1 0/1 0", 1, "occurs only 1 time"),
        ("the closest 1 points are:/1 0", 1, "printed 1 point, 2 were asked for"),
        ("the closest 2 points are:/1 0/0 1/0 1", 2, "printed 3 points, 2 were asked for"),
        (
            "the closest 3 points are:/1 0/0 1",
            1,
            "expected 'the closest 2 points are:', found 'the closest 3",
        ),
        (
            "the closest m points are:/1 0/0 1",
            2,
            "expected 'the closest 2 points are:', found 'the closest m",
        ),
        ("", 2, "printed nothing"),
        ("the closest 2 points are:/1 0", 2, "wrong output format case 1, query 1: printed 1 point, 2 were"),
        ("the closest 2 points are:/1 0/0 nan", 2, "expected a coordinate"),
        ("The closest 2 points are:/1 0/0 1", 2, "found 'The closest 2 points are:'"),
        ("the closest 2 points are:/1 0/0 1/done", 2, "extra output after the last answer, on line 4"),
    ],
)
def test_testlib_verdicts(check, printed, status, message):
    code, line = check(CROSS, printed)
    assert code == status
    assert message in line


def test_strict_checking_and_faults_that_are_not_the_outputs(check):
    ours, other, wrong = (
        f"the closest 2 points are:/{points}" for points in ("1 0/0 1", "0 1/1 0", "5 5/1 0")
    )
    assert check(CROSS, ours, options=["--strict"])[0] == check(CROSS, other, ours)[0] == 0
    assert check(CROSS, other, options=["--strict"])[0] == 1
    for failed in (
        check(CROSS, ours, wrong),
        check(CROSS, wrong, wrong),
        check(CROSS + "x", wrong),
        check(CROSS),
        check(CROSS, ours, options=["--oops"]),
    ):
        assert (failed[0], failed[1][:5]) == (3, "FAIL ")
    assert check(CROSS, ours, other, options=["--protocol", "hustoj"])[0] == 0
    assert check(CROSS, ours, wrong, options=["--protocol", "hustoj"])[0] == 1


def test_a_bug_in_the_checker_is_no_wrong_answer():
    script = "import knn_cli.judge.check.checker as c; c.solver_for = None; import knn_cli.__main__"
    files = SAMPLES / "hdu4347.in", SAMPLES / "hdu4347.out"
    done = subprocess.run([sys.executable, "-c", script, "check", *files], capture_output=True, text=True)
    assert (done.returncode, done.stderr[:28]) == (3, "FAIL a bug in knn: TypeError")


def test_reports_and_the_kattis_protocol(tmp_path):
    files = SAMPLES / "hdu4347.in", SAMPLES / "hdu4347.out"
    for printed, status, start in ((files[1].read_text(), 42, "ok"), ("1", 43, "wrong")):
        assert (
            knn("check", "--protocol", "kattis", *files, tmp_path, "case_sensitive", stdin=printed).returncode
            == status
        )
        assert (tmp_path / "judgemessage.txt").read_text().startswith(start)
    assert knn("check", *files, files[1], tmp_path / "report").returncode == 0
    assert (tmp_path / "report").read_text() == "ok 2 queries\n"
    assert knn("check", *files, "").returncode == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: the input is empty"),
        ("1 6/1 2 3 4 5 6/0", "line 1: K is 6"),
        ("1 1/5/0", "line 3: t is 0"),
        ("2 1/5/10001/1/0/1", "line 3: coordinate 10001"),
        ("1 1/5/1/-10001/1", "line 4: coordinate -10001"),
        ("1 1/5.0/1/0/1", "line 2: only a plain integer may stand here, found '5.0'"),
        *(
            (
                f"1 1/{x}/1/0/1",
                f"and zero has no minus; found '{x}'",
            )
            for x in ("01", "+1", "-0")
        ),
        *((f"1 1 1 0/{x} A", "line 2: a number has no plus sign") for x in ("-0.0", ".5", "5.", "01.5")),
        ("1  1/5/1/0/1", "line 1: a space too many"),
        ("1 1/5 /1/0/1", "line 2: a space too many"),
        ("1\t1/5/1/0/1", "line 1: a tab"),
        ("1 1\r/5/1/0/1", "line 1: a carriage return"),
        ("1 1//5/1/0/1", "line 2: a blank line"),
        ("1 1/5/1/0/1/", "line 6: a blank line"),
        ("1 1/5/1/0 1", "line 4: expected 1 value on the line, found more"),
        ("\ufeff1 1/5/1/0/1", "line 1: a byte order mark"),
        ("1 1/5/1/0/2", "line 5: m is 2, above n = 1"),
        ("1 1/5/1/0/1/3 1/0/2/4/2/0/1/2/2", "line 13: case 2, query 2: the points at ranks 2 and 3"),
        ("2 1 3 0/0 A/1 B", "line 1: k is 3"),
        ("3 1 1 3/0 A/2 A/4 B/1/3/9", "line 6: the answer hangs on a tie for 1 of 3 queries: query 2"),
        ("2 1 2 1/0 A/5 B/1", "line 4: the answer hangs on a tie"),
    ],
)
def test_an_illegal_test_is_refused_with_its_line(text, message):
    assert message in failure("validate", stdin=lines(text))
    assert knn("validate", "--protocol", "kattis", stdin=lines(text)).returncode == 43


def test_legal_tests_pass():
    assert output("validate", stdin=lines("3 1/0/2/-2/1/1000/1")).startswith("ok")
    assert knn("validate", "--protocol", "kattis", SAMPLES / "hdu4347.in").returncode == 42
    assert output(
        "validate", "--testset", "tests", "--group", "", stdin=lines("1 1 1 1/-0.5 02134/1e-05")
    ).startswith("ok")
    assert "line 5: the last line has no newline" in failure("validate", stdin="1 1\n5\n1\n0\n1")


def test_every_file_is_validated():
    done = knn("validate", "ties-and-decimals.in", "hdu4347.in", cwd=SAMPLES)
    assert (done.returncode, done.stdout) == (1, "hdu4347.in: ok: HDU 4347 format, 1 case, 2 queries\n")
    assert done.stderr.startswith("knn: ties-and-decimals.in: line 7: ")


def test_the_appes_flag_gives_testlibs_xml_report(tmp_path):
    files = SAMPLES / "hdu4347.in", "-", SAMPLES / "hdu4347.out", tmp_path / "report"
    assert knn("check", *files, "-appes", stdin="<猫>").returncode == 2
    result = ElementTree.parse(tmp_path / "report").getroot()
    assert (result.get("outcome"), result.text[-11:]) == ("presentation-error", "found '<猫>'")


@pytest.mark.parametrize(
    ("flags", "printed", "status"),
    [
        ("", "1000.0005", 42),
        ("", "1000.5", 43),
        ("float_tolerance 1e-3", "1000.5", 42),
        ("float_absolute_tolerance 1e-4", "1000.0005", 43),
        ("float_relative_tolerance 1e-9", "1000.0005", 43),
        ("float_tolerance x", "1000", 3),
    ],
)
def test_kattis_tolerances_an_empty_answer_and_judge_errors(tmp_path, flags, printed, status):
    (tmp_path / "in").write_text(lines("1 1 1 1/0 1000/0"))
    (tmp_path / "ans").touch()
    done = knn(
        "check",
        "--regress",
        "--protocol",
        "kattis",
        "in",
        "ans",
        ".",
        *flags.split(),
        stdin=printed,
        cwd=tmp_path,
    )
    assert (done.returncode, (tmp_path / "judgeerror.txt").exists()) == (status, status == 3)
