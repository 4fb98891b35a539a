"""`knn judge` on source files, one or many."""

import csv
import json
import os
import signal
import subprocess
import time

import pytest
from helpers import KNN, SAMPLES, SOLUTIONS, failure, knn, needs, unsanitized

TEST = SAMPLES / "hdu4347.in"
ANSWER = json.dumps(TEST.with_suffix(".out").read_text())  # as a string literal, in any of the languages
RIGHT_PYTHON = f"print({ANSWER}, end='')"


def result_of(tmp_path, name, source, encoding="utf-8"):
    (tmp_path / name).write_text(source, encoding)
    result = json.loads(knn("judge", TEST, name, "--json", cwd=tmp_path).stdout)
    assert [path.name for path in tmp_path.iterdir()] == [name]
    return result["verdict"], result["diagnosis"]


def cpp(body, above=""):
    includes = "#include <cstdio>\n#include <vector>\n#include <iterator>\nusing namespace std;"
    return f"{includes}\n{above}\nint main() {{\n{body}\n}}"


def java(body, name="Main"):
    return f"public class {name} {{\npublic static void main(String[] words) {{\n{body}\n}}}}"


@needs("c++")
@pytest.mark.parametrize(
    ("source", "verdict", "diagnosis"),
    [
        (cpp(f'#ifndef ONLINE_JUDGE\nfreopen("out.txt", "w", stdout);\n#endif\nprintf({ANSWER});'), "AC", ""),
        (cpp(f"size = next = 1; printf({ANSWER});", "int size, next;"), "AC", ""),
        (cpp(f"printf({ANSWER});", "consteval int modern() { return 1; }"), "AC", ""),
        (cpp(f'freopen("out.txt", "w", stdout); printf({ANSWER});'), "WA", "printed nothing"),
        (cpp("oops();\nagain();"), "CE", "-a.cpp:7:1: error:"),
        (cpp("vector<int>().at(3);"), "RE", "uncaught std::out_of_range"),
    ],
    ids=["ONLINE_JUDGE", "C++98", "C++20", "freopen", "CE", "exception"],
)
def test_verdicts_on_cpp_sources(tmp_path, source, verdict, diagnosis):
    (tmp_path / "class").mkdir()
    (tmp_path / "class" / "-a.cpp").write_text(source)
    result = json.loads(knn("judge", TEST, "class", "--json", cwd=tmp_path).stdout)
    assert (result["verdict"], len(list(tmp_path.rglob("*")))) == (verdict, 2)
    assert diagnosis in result["diagnosis"]


@unsanitized
def test_a_sanitizer_names_the_line_of_a_crash(tmp_path):
    source = '#include <stdio.h>\nint a[2];\nint main() { int n; scanf("%d", &n);\nreturn a[n << 26]; }'
    verdict, diagnosis = result_of(tmp_path, "a.c", source)
    assert verdict == "RE"
    assert "a sanitizer finds a.c:4: index 201326592 out of bounds" in diagnosis


@pytest.mark.parametrize(
    ("source", "verdict", "diagnosis"),
    [
        ("import heapq\nheapq.heapify([])\n" + RIGHT_PYTHON, "AC", ""),
        ("print 1", "CE", "line 1: SyntaxError: Missing parentheses"),
        (
            "import atexit, sys\natexit.register(print, 'bye', file=sys.stderr)\n[][1]",
            "RE",
            "line 3: IndexError: list",
        ),
    ],
)
def test_verdicts_on_python_sources(tmp_path, source, verdict, diagnosis):
    result = result_of(tmp_path, "heapq.py", source)
    assert result[0] == verdict
    assert diagnosis in result[1]


@unsanitized
@needs("javac")
@pytest.mark.parametrize(
    ("source", "verdict", "diagnosis"),
    [
        ("package hdu.p4347; // 最近点\n" + java(f"System.out.print({ANSWER});", "Solver"), "AC", ""),
        (java("int x = 1"), "CE", "Main.java:3: error: ';' expected"),
        (
            java("new java.util.ArrayList<>().get(2);"),
            "RE",
            "IndexOutOfBoundsException: Index 2 out of bounds for length 0 Main.java:3",
        ),
        (java("long[] all = new long[1 << 26];"), "MLE", "96 MB"),
    ],
    ids=["package and GBK", "CE", "exception", "heap"],
)
def test_verdicts_on_java_sources(tmp_path, source, verdict, diagnosis):
    result = result_of(tmp_path, "2024001 Li.java", source, "gbk")
    assert result[0] == verdict
    assert diagnosis in result[1]


def test_a_missing_compiler_and_a_stray_file_are_our_errors(tmp_path):
    assert "cannot find nocc" in failure(
        "judge", TEST, SOLUTIONS / "kdtree.c", env={**os.environ, "CC": "nocc"}
    )
    assert "is no source file in C, C++, Python or Java" in failure("judge", TEST, TEST, status=2)
    assert "sol.cpp does not exist" in failure("stress", "sol.cpp", status=2)


@pytest.fixture
def classroom(tmp_path):
    sources = {
        "=1+1.py": RIGHT_PYTHON,
        "s10.py": "import os\nos.kill(os.getppid(), 9)",
        "s2/main.py": "print(",
        "s3.py": "print(1)",
        ".hidden.py": "",
        "notes.txt": "",
    }
    for name, source in sources.items():
        (tmp_path / "class" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "class" / name).write_text(source)
    (tmp_path / "tests").mkdir()
    for name in ("1.in", "2.in"):
        (tmp_path / "tests" / name).write_text(TEST.read_text())
    return tmp_path


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_class_is_graded_whatever_one_submission_does(classroom, jobs):
    done = knn("judge", "tests", "class", "--csv", "--jobs", jobs, cwd=classroom)
    rows = [
        [row[key] for key in ("submission", "verdict", "passed", "first_failure")]
        for row in csv.DictReader(done.stdout.splitlines())
    ]
    assert rows == [
        ["class/=1+1.py", "AC", "2", ""],
        ["class/s2/main.py", "CE", "0", ""],
        ["class/s3.py", "WA", "0", "1"],
        ["class/s10.py", "RE", "0", "1"],
    ]
    assert done.returncode == 1
    assert "1 file not judged, being no C, C++, Python or Java: class/notes.txt" in done.stderr


def test_the_table_fail_fast_and_names_that_look_like_formulas(classroom):
    judge, folder = ("judge", "../tests", "=1+1.py", "s3.py"), classroom / "class"
    table = [line.split()[:4] for line in knn(*judge, cwd=folder).stdout.splitlines()]
    assert (table[1][:3], table[2]) == (["AC", "=1+1.py", "2/2"], ["WA", "s3.py", "0/2", "1"])
    assert knn(*judge, "--csv", cwd=folder).stdout.splitlines()[1].startswith("'=1+1.py,AC,2,2,")
    objects = map(
        json.loads, knn(*judge, "--json", "--fail-fast", "--jobs", 2, cwd=folder).stdout.splitlines()
    )
    assert [(test["submission"], test["name"]) for test in objects] == [
        ("=1+1.py", "1"),
        ("=1+1.py", "2"),
        ("s3.py", "1"),
    ]


def test_a_killed_judge_leaves_no_folder(tmp_path):
    (tmp_path / "slow.py").write_text("import time\nopen('started', 'w')\ntime.sleep(100)")
    (scratch := tmp_path / "scratch").mkdir()
    command, env = [*KNN, "judge", TEST, tmp_path / "slow.py"], {**os.environ, "TMPDIR": str(scratch)}
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE) as judge:
        while not list(scratch.glob("*/*/started")):
            assert judge.poll() is None
            time.sleep(0.01)
        judge.send_signal(signal.SIGKILL)
        assert judge.stderr.read() == b""  # it ends when the sweeper has
    assert not list(scratch.iterdir())
