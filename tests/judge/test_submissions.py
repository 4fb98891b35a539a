"""`knn judge` on one source: how each language is built, and how its failures are explained."""

import json
import os
import signal
import subprocess
import time
from functools import partial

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
        (cpp(f'freopen("out.txt", "w", stdout); printf({ANSWER});'), "WA", "-a.cpp:7: freopen puts a file"),
        (cpp("oops();\nagain();"), "CE", "-a.cpp:7:1: error:"),
        (cpp("vector<int>().at(3);"), "RE", "a sanitizer finds -a.cpp:7"),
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
        ("import json\n\njson.loads('x')", "RE", "solution.py:3: json.decoder.JSONDecodeError"),
        ("held = bytearray(1 << 50)", "MLE", "224 MB"),
        ("print 1", "CE", ".py:1: SyntaxError: Missing parentheses"),
        (
            "import atexit, sys\natexit.register(print, 'bye', file=sys.stderr)\n[][1]",
            "RE",
            ".py:3: IndexError: list",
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
        (java("int x = 1 // 点"), "CE", "Main.java:3: error: ';' expected"),
        (
            java("new java.util.ArrayList<>().get(2);"),
            "RE",
            "Main.java:3: java.lang.IndexOutOfBoundsException: Index 2 out of bounds for length 0",
        ),
        (java("long[] all = new long[1 << 26];"), "MLE", "224 MB"),
        (java(f"int[] all = new int[22 << 20]; System.out.print({ANSWER});"), "AC", ""),
        (
            java(f"System.out.print({ANSWER});", "最近点").replace("public class", "public strictfp class"),
            "AC",
            "",
        ),
    ],
    ids=["package and GBK", "CE", "exception", "heap", "an array of 88 MB", "strictfp and a Chinese name"],
)
def test_verdicts_on_java_sources(tmp_path, source, verdict, diagnosis):
    result = result_of(tmp_path, "2024001 Li.java", source, "gbk")
    assert result[0] == verdict
    assert diagnosis in result[1]


def test_a_missing_compiler_and_a_stray_file_are_our_errors(tmp_path):
    assert "cannot find nocc" in failure(
        "judge", TEST, SOLUTIONS / "kdtree.c", env={**os.environ, "CC": "nocc"}
    )
    assert "is no source file in C, C++, Python, Java, Rust, Go or JavaScript" in failure(
        "judge", TEST, TEST, status=2
    )
    assert "sol.cpp does not exist" in failure("stress", "sol.cpp", status=2)


@needs("c++")
@pytest.mark.parametrize(
    ("body", "above", "diagnosis"),
    [
        ('printf("%I64d", 1LL);', "", "a.cpp:7: %I64d is Windows only"),
        ("f(); return 1;", 'int f() { puts(""); }', "a.cpp:5:21: warning: no return statement"),
        (
            "priority_queue<int> empty;\nreturn empty.top();",
            "#include <queue>",
            "a sanitizer finds a.cpp:8: ",
        ),
        (
            "vector<P> p(2);\nsort(p.begin(), p.end());",
            "#include <algorithm>\nstruct P {};",
            "a.cpp:9: error: no match",
        ),
    ],
    ids=["%I64d", "no return", "a crash in a header", "an error in a header"],
)
@unsanitized
def test_a_diagnosis_leads_to_the_authors_own_line(tmp_path, body, above, diagnosis):
    assert diagnosis in result_of(tmp_path, "a.cpp", cpp(body, above))[1]


@pytest.mark.parametrize(("printed", "is_right"), [(ANSWER, True), ('"the closest"', False)])
def test_a_program_that_does_not_end_is_told_if_its_output_was_right(tmp_path, printed, is_right):
    (tmp_path / "a.c").write_text(
        f"#include <stdio.h>\nint main() {{ printf({printed}); fflush(stdout); for (;;); }}"
    )
    report = knn("judge", TEST, tmp_path / "a.c", "--time-limit", 0.2).stdout
    assert "TLE" in report
    assert ("its output was right" in report) == is_right


def case(tool, *values):
    return pytest.param(*values, marks=needs(tool), id=f"{values[0]} {values[2]}")


@unsanitized
@pytest.mark.parametrize(
    ("name", "source", "verdict", "diagnosis"),
    [
        case("rustc", "张 三.rs", f'fn main() {{ let async = {ANSWER}; print!("{{}}", async); }}', "AC", ""),
        case("rustc", "a.rs", "fn main() {\noops();\n}", "CE", "a.rs:2:1: error[E0425]"),
        case(
            "rustc",
            "a.rs",
            'fn main() {\nlet v: Vec<u8> = vec![];\nprint!("{}", v[0]);\n}',
            "RE",
            "a.rs:3: index out",
        ),
        case(
            "go",
            "_hw_test.go",
            f'package main\nimport "fmt"\nfunc main() {{ fmt.Print({ANSWER}) }}',
            "AC",
            "",
        ),
        case("go", "b.go", "package library", "RE", "cannot run solution"),
        case("go", "a.go", "package main\nfunc main() { oops() }", "CE", "a.go:2:15: undefined: oops"),
        case(
            "go",
            "a.go",
            "package main\nvar v []int\nfunc main() { v[1] = 1 }",
            "RE",
            "a.go:3: panic: runtime error",
        ),
        case(
            "node",
            "a.mjs",
            f"import fs from 'fs'; fs.readFileSync('/dev/stdin'); fs.writeSync(1, {ANSWER})",
            "AC",
            "",
        ),
        case("node", "a.js", "\nlet let", "CE", "a.js:2: SyntaxError"),
        case("node", "a.js", "\nrequire('fs').readFileSync('nothing')", "RE", "a.js:2: Error: ENOENT"),
        case("node", "b.js", "function f() { return f() + 1 }\nf()", "RE", "RangeError: Maximum call stack"),
        case("node", "a.js", "const all = []; for (;;) all.push(new Array(1e5).fill(1.5))", "MLE", "256 MB"),
    ],
)
def test_verdicts_on_rust_go_and_javascript(tmp_path, name, source, verdict, diagnosis):
    result = result_of(tmp_path, name, source)
    assert result[0] == verdict, result
    assert diagnosis in result[1]


def test_a_source_in_utf16_compiles(tmp_path):
    source = f"#include <stdio.h>\nint main() {{ printf({ANSWER}); }} // 点"
    assert result_of(tmp_path, "a.c", source, "utf-16") == ("AC", "")


def test_a_compiler_that_cannot_compile_anything_is_not_the_authors_fault(tmp_path):
    error = failure("judge", TEST, SOLUTIONS / "kdtree.c", env={**os.environ, "CC": "cc -fno-such-flag"})
    assert "the C toolchain does not work" in error


def test_the_report_shows_what_the_language_adds_to_the_limits(tmp_path):
    (tmp_path / "a.py").write_text(RIGHT_PYTHON)
    judge = "judge", TEST, tmp_path / "a.py", "--time-limit", 2, "--memory-limit", 50
    assert knn(*judge).stdout.endswith("limits for Python: 6 s (x3), 178 MB (+128)\n")
    result = json.loads(knn(*judge, "--json").stdout)
    assert (result["language"], result["time_limit"], result["memory_limit"]) == ("Python", 6, 178)


def test_waiting_for_a_core_is_not_sleep(tmp_path):
    """Eight runs of 0.25 s share one core, so each lasts longer than the 1.6 s that would end a sleeper."""
    for number in range(8):
        (tmp_path / f"{number}.in").write_text(TEST.read_text())
    spin = "while (clock() < 0.25 * CLOCKS_PER_SEC);"
    (tmp_path / "a.c").write_text(
        f"#include <stdio.h>\n#include <time.h>\nint main() {{ {spin} printf({ANSWER}); }}"
    )
    one_core = partial(os.sched_setaffinity, 0, {min(os.sched_getaffinity(0))})
    done = knn("judge", tmp_path, tmp_path / "a.c", "--time-limit", 0.3, "--jobs", 8, preexec_fn=one_core)
    assert "8 tests: 8 AC" in done.stdout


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
