"""`knn judge` on a class, as a folder or as Moodle and Canvas export it."""

import csv
import io
import json
import os
import zipfile

import pytest
from helpers import SAMPLES, failure, knn, needs, unsanitized

from knn_cli.core.observer import Observer
from knn_cli.judge.submissions.classroom import read_submissions, told_apart

TEST = SAMPLES / "hdu4347.in"
ANSWER = json.dumps(TEST.with_suffix(".out").read_text())  # as a string literal, in any of the languages
PYTHON = f"print({ANSWER}, end='')"
C = f"#include <stdio.h>\nint main() {{ printf({ANSWER}); }}"
READS = "int main() { getchar(); }"
# Right programs in several files, with what editors and build tools leave among them.
PROJECTS = {
    "C": {
        "src/knn.c": '#include <stdio.h>\n#include "kd.h"\nint main() { printf("%s", answer()); }',
        "src/kd.c": f'#include "kd.h"\nconst char *answer(void) {{ return {ANSWER}; }}',
        "include/kd.h": "const char *answer(void);",
        "cmake-build-debug/CMakeFiles/CMakeCCompilerId.c": "int main() {}",
        "tests/test_kd.c": "#include <criterion.h>",
    },
    "C++": {
        "Main.CPP": '#include <cstdio>\n#include "树.cpp"\nint main() { printf("%s", answer()); }',
        "树.cpp": f"const char *answer() {{ return {ANSWER}; }}",
        "makedata.cpp": "int main() {}",
        "plot.py": "",
        "Main.CPP~": "oops",
    },
    "Python": {
        "hw/run.py": "from kd.tree import ANSWER\nprint(ANSWER, end='')",
        "hw/kd/__init__.py": "",
        "hw/kd/tree.py": f"ANSWER = {ANSWER}",
        "hw/test_tree.py": "import run",
        "hw/venv/bin/activate_this.py": "",
    },
    "Java": {
        "src/hw/Solver.java": "package hw; public class Solver { public static void main(String[] words) "
        "{ System.out.print(new Tree().answer); } }",
        "src/hw/Tree (1).java": f"package hw; public class Tree {{ String answer = {ANSWER}; }}",
        "src/module-info.java": "module hw { requires junit; }",
        "src/hw/TreeTest.java": "import org.junit.Test;",
    },
    "Rust": {
        "Cargo.toml": '[package]\nname = "my-hw"',
        "src/main.rs": 'fn main() { print!("{}", my_hw::tree::ANSWER); }',
        "src/lib.rs": "pub mod tree;",
        "src/tree.rs": f"pub const ANSWER: &str = {ANSWER};",
        "target/debug/build/out.rs": "fn main() {}",
    },
    "Go": {
        "go.mod": "module hw\ngo 1.18\n",
        "main.go": 'package main\nimport "hw/kd"\nfunc main() { show(kd.Answer) }',
        "show.go": 'package main\nimport "fmt"\nfunc show(text string) { fmt.Print(text) }',
        "show_test.go": "package main\noops",
        "kd/kd.go": f"package kd\nconst Answer = {ANSWER}",
    },
    "JavaScript": {
        "package.json": '{"type": "module"}',
        "app.js": "import { answer } from './lib/tree.js'\nprocess.stdout.write(answer)",
        "lib/tree.js": f"export const answer = {ANSWER}",
        "node_modules/left/index.js": "",
    },
}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def marks(folder, *arguments, **options):
    """The rows of `judge --csv`, by the submission's name."""
    done = knn("judge", TEST, *arguments, "--csv", cwd=folder, **options)
    rows = list(csv.DictReader(done.stdout.splitlines()))
    assert done.returncode == any(row["verdict"] != "AC" for row in rows), done.stderr
    assert len({row["submission"] for row in rows}) == len(rows)
    return {row["submission"]: row for row in rows}


def submissions_in(path):
    return read_submissions([path], Observer(), may_be_class=True).submissions


def read_as(path):
    """What each submission in the class is built from, or its fault, by its name within the class."""
    return {
        submission.name.removeprefix(f"{path}/"): submission.fault or submission.sources.compiled_paths()
        for submission in told_apart(submissions_in(str(path)))
    }


@unsanitized
@needs("javac")
@needs("rustc")
@needs("go")
@needs("node")
def test_projects_in_every_language_are_marked_from_one_export(tmp_path):
    export = {}
    for number, (language, files) in enumerate(PROJECTS.items()):
        student = f"学生{language}_{number}_assignsubmission_file_"
        handed_in = {"作业.zip": zipped(files)} if number % 2 else files
        export |= {f"{student}/{name}": content for name, content in handed_in.items()}
    rows = marks(write(tmp_path, {"class.zip": zipped(export)}), "class.zip", "--jobs", 2)
    results = {row["language"]: (row["verdict"], row["diagnosis"]) for row in rows.values()}
    assert results == dict.fromkeys(PROJECTS, ("AC", ""))


@pytest.mark.parametrize("jobs", [1, 3])
def test_every_entry_gets_a_row_whatever_the_others_do(tmp_path, jobs):
    files = {
        "=1+1.py": PYTHON,
        "s10.py": "import os\nos.kill(os.getppid(), 9)",
        "s2/main.py": "print(",
        "s3.py": "print(1)",
        "s4/report.pdf": "",
        "s5.zip": "PK",
        "s6/one.py": "1",
        "s6/two.py": "2",
        "s7.go": "",
        "s8.zip": zipped({"a/main.c": C, "a/main.c/b.h": ""}),
        "s9.rar": "",
        ".hidden.py": "",
    }
    write(tmp_path / "class", files)
    (tmp_path / "class" / "empty").mkdir()
    (tmp_path / "class" / "gone.c").symlink_to("nowhere")
    os.mkfifo(tmp_path / "class" / "pipe.c")
    rows = marks(tmp_path, "class", "--jobs", jobs, env={**os.environ, "GO": "nogo"})
    expected = [
        ("=1+1.py", "AC", ""),
        ("empty", "NJ", "it is empty"),
        ("gone.c", "NJ", "no file that can be read"),
        ("pipe.c", "NJ", "no file that can be read"),
        ("s2", "CE", "SyntaxError"),
        ("s3.py", "WA", "expected"),
        ("s4", "NJ", "only report.pdf"),
        ("s5.zip", "NJ", "cannot be unpacked"),
        ("s6", "NJ", "several programs (one.py, two.py)"),
        ("s7.go", "NJ", "cannot find nogo"),
        ("s8.zip", "NJ", "cannot be saved"),
        ("s9.rar", "NJ", "only s9.rar"),
        ("s10.py", "RE", "PermissionError"),
    ]
    assert list(rows) == [f"class/{name}" for name, _, _ in expected]
    for row, (_, verdict, diagnosis) in zip(rows.values(), expected, strict=True):
        assert (row["verdict"], diagnosis in row["diagnosis"]) == (verdict, True), row


def test_identical_submissions_name_each_other(tmp_path):
    files = {"a.py": f"\n{PYTHON}", "b/main.py": f"\r\n{PYTHON}\r\n", "c.py": PYTHON, "d.py": f"\n{PYTHON}"}
    rows = marks(write(tmp_path / "class", files), ".")
    assert [row["identical_to"] for row in rows.values()] == ["./b", "./a.py", "", "./a.py"]


def test_the_table_fail_fast_and_names_that_look_like_formulas(tmp_path):
    write(tmp_path, {"=1+1.py": PYTHON, "s3.py": "print(1)"})
    write(tmp_path / "tests", dict.fromkeys(["1.in", "2.in"], TEST.read_text()))
    judge = "judge", "tests", "=1+1.py", "s3.py"
    table = [line.split()[:4] for line in knn(*judge, cwd=tmp_path).stdout.splitlines()]
    assert (table[1][:3], table[2]) == (["AC", "=1+1.py", "2/2"], ["WA", "s3.py", "0/2", "1"])
    assert knn(*judge, "--csv", cwd=tmp_path).stdout.splitlines()[1].startswith("'=1+1.py,AC,2,2,")
    printed = knn(*judge, "--json", "--fail-fast", "--jobs", 2, cwd=tmp_path).stdout
    runs = [(test["submission"], test["name"]) for test in map(json.loads, printed.splitlines())]
    assert runs == [("=1+1.py", "1"), ("=1+1.py", "2"), ("s3.py", "1")]


def test_feedback_gives_each_author_the_first_failure_and_is_never_overwritten(tmp_path):
    write(tmp_path, {"tests/1.in": TEST.read_text(), "tests/1.desc": "the sample, against typing errors"})
    write(
        tmp_path / "class",
        {"li.py": "print(1)", "Li.py": "print(1)", "wu/main.py": "print(", "xu.py": PYTHON},
    )
    judge = "judge", "tests", "class", "--feedback", "notes"
    knn(*judge, cwd=tmp_path)
    texts = {path.name: path.read_text() for path in (tmp_path / "notes").iterdir()}
    assert sorted(texts) == ["Li.py.txt", "li.py (2).txt", "wu.txt", "xu.py.txt"]
    for words in ("passed 0 of 1 test", "test 1: wrong answer", "against typing errors", "found '1'"):
        assert words in texts["Li.py.txt"]
    assert "li.py" not in texts["Li.py.txt"]
    assert "Compile error: main.py:1: SyntaxError" in texts["wu.txt"]
    assert "passed 1 of 1 test" in texts["xu.py.txt"]
    assert "exists already" in failure(*judge, cwd=tmp_path)


@pytest.mark.parametrize("saved", ["on disk", "in a zip", "flagged as UTF-8"])
def test_names_in_gbk_are_read_and_stay_distinct(tmp_path, saved):
    names = ["张三.py".encode("gbk"), "李四.py".encode("gbk"), b"\xff\xfd\xff\xfd.py"]
    if saved == "on disk":
        path = write(tmp_path / "class", {os.fsdecode(name): PYTHON for name in names}).name
    else:
        stand_ins = [f"{'éé' if saved.startswith('flagged') else 'abcd'}.p{number}" for number in range(3)]
        packed = zipped(dict.fromkeys(stand_ins, PYTHON))
        for stand_in, name in zip(stand_ins, names, strict=True):
            packed = packed.replace(stand_in.encode(), name)
        write(tmp_path, {(path := "class.zip"): packed})
    rows = marks(tmp_path, path)
    assert [row["verdict"] for row in rows.values()] == ["AC"] * 3
    assert {f"{path}/张三.py", f"{path}/李四.py"} < set(rows)
    printed = knn("judge", TEST, path, "--json", cwd=tmp_path).stdout
    assert [json.loads(line)["submission"] for line in printed.splitlines()] == list(rows)


def test_one_name_in_two_encodings_gets_two_rows(tmp_path):
    write(tmp_path, {"张三.py": "1", os.fsdecode("张三.py".encode("gbk")): "2"})
    assert list(read_as(tmp_path)) == ["张三.py", "张三.py (2)"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {
                "lidong_1234_90001_main-1.c": '#include "kd.h"\nint main() {}',
                "lidong_1234_90002_kd.c": "int x;",
                "lidong_1234_90003_kd.h": "",
                "wuyan_LATE_1235_90004_Main.java": "public class Main {}",
            },
            {"lidong_1234": ["main.c", "kd.c"], "wuyan_LATE_1235_90004_Main.java": ["Main.java"]},
        ),
        (
            {
                "Li Dong_7_assignsubmission_file_main.c": "int main() {}",
                "Li Dong_7_assignsubmission_file_kd.c": "",
                "Li Dong_8_assignsubmission_file_/a.py": "",
                "Li Dong_8_assignsubmission_onlinetext_/onlinetext.html": "",
            },
            {"Li Dong_7": ["main.c", "kd.c"], "Li Dong_8": ["Li Dong_8_assignsubmission_file_/a.py"]},
        ),
        (
            {"cs_101_2024001_main.py": "1", "cs_101_2024002_knn.py": "2"},
            {
                "cs_101_2024001_main.py": ["cs_101_2024001_main.py"],
                "cs_101_2024002_knn.py": ["cs_101_2024002_knn.py"],
            },
        ),
        ({"bin/Debug/a.c": "int main() {}", "out.c": ""}, {"bin": ["Debug/a.c"], "out.c": ["out.c"]}),
        (
            {
                "计科_2101_20210001_张三.c": READS,
                "计科_2101_20210002_李四.c": READS,
                "软工_2102_20210003_王五.c": READS,
            },
            {name: [name] for name in ("计科_2101_20210001_张三.c", "计科_2101_20210002_李四.c")}
            | {"软工_2102_20210003_王五.c": ["王五.c"]},
        ),
        ({"main.c": READS, "li/Debug/a.c": READS}, {"li": ["Debug/a.c"], "main.c": ["main.c"]}),
        ({"li.py": "input()", "thief.py": "import li"}, {"li.py": ["li.py"], "thief.py": ["thief.py"]}),
        ({"a.c": '#include "kd.h"', "b.c": READS, "kd.h": ""}, {"a.c": ["a.c"], "b.c": ["b.c"]}),
        ({"main.py": "1", "li.py": "2"}, {"li.py": ["li.py"], "main.py": ["main.py"]}),
    ],
    ids=lambda files: next(iter(files)),
)
@pytest.mark.parametrize("saved", ["class", "class.zip", "in a folder.zip"])
def test_a_students_files_make_one_submission(tmp_path, files, expected, saved):
    above = "class/" if saved.startswith("in") else ""
    packed = zipped({above + name: content for name, content in files.items()})
    write(tmp_path, {saved: packed}) if saved.endswith("zip") else write(tmp_path / saved, files)
    assert read_as(tmp_path / saved) == expected


@pytest.mark.parametrize(
    ("files", "main"),
    [
        ({"kd.c": READS, "makedata.c": "int main() {}", "plot.py": ""}, "kd.c"),
        ({"main.py": "print('Hi, PyCharm')  # input()", "knn.py": "input()"}, "knn.py"),
        ({"knn.py": "import sys, 树, geo\nsys.stdin", "geo.py": "input()", "树.py": "input()"}, "knn.py"),
        ({"main.c": READS, "brute.c": f"{READS} "}, "main.c"),
        ({"kd.c": READS, "old/kd.c": READS, "kd.zip": zipped({"kd.c": READS})}, "kd.c"),
        ({"A.java": "void main() { new Kd(System.in); }", "Kd.java": "void main() {}"}, "A.java"),
        ({"kd.c": READS, "brute.c": f"{READS} "}, None),
        ({"knn.py": "if __name__ == '__main__': input()", "plot.py": "import knn"}, None),
    ],
)
def test_the_solution_is_found_by_elimination_or_not_at_all(tmp_path, files, main):
    write(tmp_path / "li", files)
    (submission,) = submissions_in(str(tmp_path))
    assert submission.sources.main == main if main else "several programs" in submission.fault


def test_one_authors_project_is_no_class(tmp_path):
    write(tmp_path, PROJECTS["C"] | {"README.md": ""})
    assert read_as(tmp_path) == {str(tmp_path): ["src/knn.c", "src/kd.c"]}


@pytest.mark.parametrize(
    "files",
    [
        {"knn.c": f'#include "kd.h"\n{READS}', "kd.h": "", "kd.c": "int x;"},
        {"App.java": "void main() { new Kd(System.in); }", "Kd.java": "", "report.pdf": ""},
        {"hw.sln": "", "hw/kd.c": READS, "hw/gen.c": "int main() {}", "x64/a.obj": "", "venv/a.py": ""},
    ],
)
def test_files_that_make_one_program_are_one_submission(tmp_path, files):
    assert list(read_as(write(tmp_path, files))) == [str(tmp_path)]


def test_single_takes_each_path_as_one_submission_and_none_stops_another(tmp_path):
    write(tmp_path, {"li/main.py": PYTHON, "li/old.py": "1", "wu/report.pdf": ""})
    assert [row["verdict"] for row in marks(tmp_path, "li", "wu", "--single").values()] == ["AC", "NJ"]


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_zip_members_of_one_name_get_a_row_each(tmp_path):
    with zipfile.ZipFile(tmp_path / "class.zip", "w") as archive:
        archive.writestr("li.c", READS)
        archive.writestr("li.c", C)
    assert set(read_as(tmp_path / "class.zip")) == {"li.c", "li (2).c"}


def test_projects_as_their_own_tools_build_them(tmp_path):
    uses = "#include <queue>\n#include <cstdio>\n%s const char *answer();\nint main() { printf(answer()); }"
    defines = f"const char *answer() {{ return {ANSWER}; }}"
    files = {
        "queue/main.cpp": uses % "",
        "queue/queue.cpp": f"{defines}\n#ifdef KD_TEST\nint main() {{}}\n#endif",
        "queue/test.cpp": "#include <catch.hpp>",
        "mixed/test/main.cpp": uses % 'extern "C"',
        "mixed/test/kd.c": defines,
        "root/src/main.py": "import src.near, bin.kd",
        "root/src/near.py": "",
        "root/bin/kd.py": PYTHON,
        "module/hw/__main__.py": "from . import kd",
        "module/hw/kd.py": PYTHON,
        "deep.py": f"import os\nfor _ in range(1500): os.mkdir('a'), os.chdir('a')\n{PYTHON}",
    }
    rows = marks(write(tmp_path, files), ".", "--jobs", 2)
    assert [(row["verdict"], row["diagnosis"]) for row in rows.values()] == [("AC", "")] * 5


def test_loose_sources_share_loose_headers_but_not_each_other(tmp_path):
    files = {
        "a.c": f'#include "kd.h"\n{C}',
        "kd.h": "",
        "thief.c": '#include "a.c"',
        "spy.c": '#include "../x.h"',
    }
    write(tmp_path, {"x.h": C})
    rows = marks(write(tmp_path / "class", files), ".")
    assert {name: row["verdict"] for name, row in rows.items()} == {
        "./a.c": "AC",
        "./spy.c": "CE",
        "./thief.c": "CE",
    }


def test_a_link_out_of_a_students_folder_is_not_followed(tmp_path):
    write(tmp_path, {"li/a.c": C, "thief/notes.txt": ""})
    (tmp_path / "thief" / "a.c").symlink_to("../li/a.c")
    assert read_as(tmp_path)["thief"].endswith("only notes.txt")


def test_a_submission_past_the_limit_is_not_unpacked(tmp_path):
    with zipfile.ZipFile(tmp_path / "huge.zip", "w") as archive:
        archive.writestr("a.c", "1")
        archive.getinfo("a.c").file_size = 1 << 30
    assert read_as(tmp_path) == {"huge.zip": "its sources pass 2000 files or 16 MB"}


def test_stress_takes_a_folder(tmp_path):
    done = knn("stress", write(tmp_path / "li", PROJECTS["Python"]), "--seed", 1, cwd=tmp_path)
    assert done.stdout.splitlines()[-1].startswith("WA ")
