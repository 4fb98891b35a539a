"""`knn package`. test_statement.py covers the statement, the grammar and the sample."""

import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest
from helpers import KNN, SAMPLES, SOLUTIONS, failure, knn, needs, output, unsanitized

from knn_cli.core.errors import KnnError
from knn_cli.judge.languages.registry import PYTHON, C
from knn_cli.judge.package.kattis_sources import kattis_sources
from knn_cli.judge.submissions.sources import Sources

pytestmark = unsanitized

KDTREE = SOLUTIONS / "kdtree.c"
CONTESTANT = Path(__file__).with_name("statement_solver.py")
VERIFYPROBLEM = Path(KNN[0]).with_name("verifyproblem")
needs_problemtools = pytest.mark.skipif(
    not VERIFYPROBLEM.exists(), reason="problemtools is not installed: `make .venv/.judges`"
)
# With the `trivial` tests, a program passes by printing this.
ANSWER = r"the closest 1 points are:\n0\n"
JAVA_MAIN = "public static void main(String[] words)"


@pytest.fixture
def tests(tmp_path):
    (tmp_path / "tests").mkdir()
    shutil.copy(SAMPLES / "hdu4347.in", tmp_path / "tests" / "sample.in")
    output("makedata", "closest", "-n", 50, "-m", 20, "--seed", 1, "-o", tmp_path / "tests" / "1.in")
    return tmp_path / "tests"


@pytest.fixture
def trivial(tmp_path):
    return written(tmp_path / "trivial", {"sample.in": "1 1\n0\n1\n0\n1\n"})


def written(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return folder


def solutions(*paths):
    return [word for path in paths for word in ("--solution", path)]


def small_suite(folder, *arguments):
    output("makedata", *arguments, "--suite", folder / "suite", "-n", 30, "-d", 3, "-m", 10, "--seed", 1)
    return folder / "suite"


def contestant(folder, rules):
    """Write a solution in two files that follows those sentences of a statement."""
    program = "import naive, sys\nprint(*naive.Contestant(%r).solve(sys.stdin.read()), sep='\\n')"
    return written(folder / "contestant", {"solve.py": program % rules, "naive.py": CONTESTANT.read_text()})


def verify(package, *parts):
    parts = "config", "validators", "data", *parts
    done = subprocess.run([VERIFYPROBLEM, package, "-p", *parts], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "0 errors" in done.stdout
    assert "No validator rejects" not in done.stdout + done.stderr


@needs_problemtools
@pytest.mark.parametrize("command", ["closest", "classify"])
def test_problemtools_accepts_the_kattis_package(tmp_path, command):
    output("package", "kattis", small_suite(tmp_path, command), "-o", tmp_path / "p", "--solution", KDTREE)
    verify(tmp_path / "p", "submissions")


@needs_problemtools
@needs("lualatex")
def test_problemtools_typesets_the_statement(tmp_path):
    tests = written(tmp_path / "tests", {"sample.in": "1 2 1 1\n0 0 a\n50 50\n"})
    solution = written(tmp_path, {"none.py": "print('<$|_%')"}) / "none.py"
    rules = "--metric", "haversine", "--weights", "gaussian", "--radius", "1e-20", "--none", "<$|_%"
    output("package", "kattis", tests, "-o", tmp_path / "p", "--solution", solution, *rules)
    verify(tmp_path / "p", "statement")


@needs_problemtools
def test_a_suite_is_packed_under_its_recorded_rules(tmp_path):
    suite = small_suite(tmp_path, "regress", "--metric", "manhattan", "-k", 2)
    rules = "$|a_1 - b_1| + . Every neighbour has the weight $1$. the mean of their targets"
    solution = "--solution", contestant(tmp_path, rules)
    output("package", "kattis", suite, "-o", tmp_path / "p", *solution)
    verify(tmp_path / "p")
    assert (
        "validator_flags: case_sensitive float_tolerance 1e-06\n" in (tmp_path / "p/problem.yaml").read_text()
    )
    page = (tmp_path / "p/problem_statement/problem.html").read_text()
    assert all(words in page for words in ("Manhattan", "<i>k</i> = 2", "<i>n</i> &le; 30", "<pre>6 2 2 3\n"))
    output("validate", tmp_path / "p")
    output("judge", tmp_path / "p")
    output("package", "hydro", suite, "-o", tmp_path / "h", *solution, "--metric", "manhattan")
    assert "checker_type: testlib\nchecker: rcmp6\n" in (tmp_path / "h/testdata/config.yaml").read_text()
    assert "--metric euclidean contradicts the suite" in failure(
        "package", "kattis", suite, "-o", tmp_path / "q", *solution, "--metric", "euclidean", status=2
    )


def test_the_kattis_zip_is_flat_and_judges_as_tests(tests, tmp_path):
    output("package", "kattis", tests, "-o", tmp_path / "p.zip", "--solution", KDTREE)
    with zipfile.ZipFile(tmp_path / "p.zip") as archive:
        assert archive.read("data/sample/01.ans") == (SAMPLES / "hdu4347.out").read_bytes()
        assert archive.read("domjudge-problem.ini") == b"timelimit = 1\n"
        assert archive.read("submissions/accepted/kdtree.c") == KDTREE.read_bytes()
        assert rb"$1 \le n \le 50000$" in archive.read("problem_statement/problem.en.tex")
        assert b"1 &le; <i>n</i> &le; 50000" in archive.read("problem_statement/problem.html")
    assert "2 tests: 2 AC" in output("judge", tmp_path / "p.zip")


@needs("javac")
def test_java_that_passes_here_fits_domjudges_heap(trivial, tmp_path):
    program = (
        f'class Main {{ {JAVA_MAIN} {{ byte[] a = new byte[105 << 20]; System.out.print("{ANSWER}"); }} }}'
    )
    written(tmp_path, {"Main.java": program})
    output("package", "kattis", trivial, "-o", tmp_path / "p", "--solution", tmp_path / "Main.java")
    heap = int(re.search(r"memory: (\d+)", (tmp_path / "p/problem.yaml").read_text())[1]) - 128
    subprocess.run(["javac", "Main.java"], cwd=tmp_path, check=True)
    subprocess.run(["java", "-XX:+UseSerialGC", "-Xss64m", f"-Xmx{heap}m", "Main"], cwd=tmp_path, check=True)


@needs_problemtools
def test_solutions_of_several_files_go_in_whole_under_distinct_names(trivial, tmp_path):
    main = f'#include <cstdio>\nint main() {{ printf("{ANSWER}"); return ZERO; }}\n'
    files = {
        "with header/main.cpp": '#include "kd.h"\n' + main,
        "with header/kd.h": "#define ZERO 0\n",
        "project/src/run.C": '#include <树.h>\n#include "part.cpp"\n' + main,
        "project/src/part.cpp": "int part;\n",
        "project/src/other.c": "int zero() { return 0; }\n",
        "project/include/树.h": "int zero();\n#define ZERO zero()\n",
        "张三.cpp": "#define ZERO 0\n" + main,
        "李四.cpp": "#define ZERO 0\n\n" + main,
    }
    written(tmp_path, files)
    given = solutions("with header/main.cpp", "project", "张三.cpp", "李四.cpp", "李四.cpp")
    output("package", "kattis", trivial, "-o", "p.zip", *given, cwd=tmp_path)
    with zipfile.ZipFile(tmp_path / "p.zip") as archive:
        names = [name.partition("accepted/")[2] for name in archive.namelist() if "accepted/" in name]
        archive.extractall(tmp_path / "p")
    # DOMjudge needs each folder's own entry, and the main file first.
    assert names[:5] == [
        "with_header/",
        "with_header/main.cpp",
        "with_header/kd.h",
        "project/",
        "project/run.cpp",
    ]
    assert sorted(names[5:]) == [
        "", "project/other.cpp", "project/part.cpp.h", "project/solution.h",
        "solution.cpp", "solution/", "solution/solution.cpp",
    ]  # fmt: skip
    verify(tmp_path / "p", "submissions")


@needs("javac")
@pytest.mark.parametrize(
    ("files", "start"),
    [
        ({"my tree.java": "class Node {} class Tree { MAIN }"}, "Tree"),
        ({"Geo.java": "class Geo {}", "Solver.java": "public class Solver { Geo g; MAIN }"}, "Main"),
        ({"Geo.java": "public class Geo {} class Main { MAIN }"}, "Main"),
        (
            {
                "src/app/Main.java": "package app;\nimport geo.Geo;\npublic class Main { Geo g; MAIN }",
                "src/geo/Geo.java": "package geo;\npublic class Geo {}",
            },
            "Main",
        ),
    ],
)
def test_java_starts_from_the_class_that_kattis_names(trivial, tmp_path, files, start):
    main = f'{JAVA_MAIN} {{ System.out.print("{ANSWER}"); }}'
    solution = written(tmp_path / "java", {path: text.replace("MAIN", main) for path, text in files.items()})
    output("package", "kattis", trivial, "-o", tmp_path / "p", "--solution", solution)
    packed = sorted((tmp_path / "p/submissions/accepted").rglob("*.java"))
    assert start in [path.stem for path in packed]
    subprocess.run(["javac", "-d", tmp_path, *packed], check=True)
    assert subprocess.check_output(["java", "-cp", tmp_path, start]) == b"the closest 1 points are:\n0\n"


def test_a_script_starts_from_the_file_that_both_judges_choose():
    sources = kattis_sources(
        Sources(PYTHON, {"src/geo.py": b"x = 1", "src/solve.py": b"import geo"}, "src/solve.py")
    )
    assert list(sources.files.items()) == [("main.py", b"import geo"), ("geo.py", b"x = 1")]
    with pytest.raises(KnnError, match=r"would both be kd\.h on the judge"):
        kattis_sources(Sources(C, {"main.c": b"", "a/kd.h": b"", "b/kd.h": b""}, "main.c"))


def test_a_solution_that_domjudge_cannot_build_gets_a_note(trivial, tmp_path):
    solution = written(tmp_path / "s", {"main.py": "import lib.geo", "lib/geo.py": f'print("{ANSWER}")'})
    done = knn("package", "kattis", trivial, "-o", tmp_path / "p", "--solution", solution)
    assert "will fail on DOMjudge, which leaves out a solution's subfolders" in done.stderr
    assert (tmp_path / "p/submissions/accepted/s/lib/geo.py").exists()


def test_the_time_limit_fits_the_slowest_solution_without_its_factor(trivial, tmp_path):
    slow = f'import time\nwhile time.process_time() < 0.4: pass\nprint("{ANSWER}")'
    given = solutions(KDTREE, written(tmp_path, {"slow.py": slow}) / "slow.py")
    for name, options, seconds in (("p", [], "2"), ("q", ["--time-limit", "0.75"], "0.75")):
        output("package", "kattis", trivial, "-o", tmp_path / name, *given, *options)
        assert (tmp_path / name / "domjudge-problem.ini").read_text() == f"timelimit = {seconds}\n"
    assert "slow.py gets TLE on test sample: it takes 0." in failure(
        "package", "kattis", trivial, "-o", tmp_path / "r", *given, "--time-limit", 0.3
    )


def test_every_solution_that_fails_is_named(trivial, tmp_path):
    written(tmp_path, {"wrong.py": "print(1)", "broken.c": "int main("})
    given = solutions("wrong.py", KDTREE, "broken.c")
    error = failure("package", "kattis", trivial, "-o", "p", *given, cwd=tmp_path)
    assert re.fullmatch(r"knn: wrong.py gets WA on test sample: .*; and broken.c gets CE: .*\n", error)
    assert not (tmp_path / "p").exists()


def test_hydro_lists_every_test_within_its_limits(tests, tmp_path):
    output("package", "hydro", tests, "-o", tmp_path / "p", "--solution", KDTREE)
    config = (tmp_path / "p/testdata/config.yaml").read_text()
    assert "checker_type: default\ntime: 1s\nmemory: 256m\nmemory_limit_rate:\n  java: 2\n" in config
    assert "input: 02.in\n        output: 02.out\n" in config
    assert "```input1\n3 2\n" in (tmp_path / "p/problem_en.md").read_text()
    assert "2 tests: 2 AC" in output("judge", tmp_path / "p/testdata")


def test_quick_tests_make_room_for_a_slow_one_in_hydros_total(tmp_path):
    inputs = {f"{number}.in": f"1 1 1 1\n0 a\n{number}\n" for number in range(1, 21)}
    tests = written(tmp_path / "tests", inputs | {"sample.in": "1 1 1 1\n0 a\n0\n"})
    slow = "import time\nend = 0.5 * ('20' in open(0).read())\nwhile time.process_time() < end: 0\nprint('a')"
    written(tmp_path, {"slow.py": slow})
    done = knn("package", "hydro", tests, "-o", tmp_path / "p", "--solution", tmp_path / "slow.py")
    assert "the quicker tests get as little as 1.4 s" in done.stderr
    times = re.findall(r"time: (\d+)ms", (tmp_path / "p/testdata/config.yaml").read_text())
    assert times[:19] == ["1400"] * 19
    assert int(times[19]) > 1500
    assert 2 * sum(map(int, times)) <= 60_000


@pytest.mark.parametrize(
    ("judge", "count", "options", "cause"),
    [
        ("hydro", 101, "--time-limit 0.1", "Hydro takes 100 tests, and there are 101"),
        (
            "hydro",
            61,
            "",
            "61 tests at the least that each needs, doubled for Java, come to 61 s",
        ),
        (
            "hydro",
            4,
            "--time-limit 8",
            "come to 64 s, and Hydro refuses over 60 s; use fewer tests, or a --time-limit up to 7.5",
        ),
        ("hydro", 1, "--memory-limit 400", "Hydro refuses over 512 MB; use a --memory-limit up to 352"),
        ("hydro", 1, "--regress --radius 1", "checker for real numbers cannot read the answer '?'"),
        ("kattis", 1, "--radius 1 --none 无", "LaTeX cannot typeset --none '无'"),
    ],
)
def test_what_a_judge_would_refuse_is_refused(tmp_path, judge, count, options, cause):
    tests = written(tmp_path / "tests", {f"{number}.in": "1 1 1 1\n0 1\n5\n" for number in range(count)})
    assert cause in failure(
        "package", judge, tests, "-o", tmp_path / "p", "--solution", KDTREE, *options.split()
    )


def test_a_long_test_is_no_sample_whatever_its_name(tests, tmp_path):
    output("makedata", "closest", "-n", 500, "-m", 20, "--seed", 1, "-o", tests / "sample.in")
    done = knn("package", "kattis", tests, "-o", tmp_path / "p", "--solution", KDTREE)
    assert "test sample is too long for a statement" in done.stderr
    assert (tmp_path / "p/data/sample/01.in").read_text().startswith("6 2\n")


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
