"""`knn judge`, and the faults that such runners are known for."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
import zipfile

import pytest
from helpers import KNN, SAMPLES, accept_ctrl_c, failure, knn, lines, output, unsanitized


@pytest.fixture
def folder(tmp_path):
    for ending in ("in", "out"):
        shutil.copy(SAMPLES / f"hdu4347.{ending}", tmp_path / f"1.{ending}")
    return tmp_path


def judged(folder, *command, options=()):
    """The objects that `judge --json` prints for that command, or for knn itself."""
    done = knn("judge", folder, "--json", *options, "--", *command)
    results = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.returncode == any(result["verdict"] != "AC" for result in results), done.stderr
    return results


def is_alive(pid_file):
    return os.path.exists(f"/proc/{int(pid_file.read_text())}")


def test_knn_passes_its_samples():
    assert output("judge", SAMPLES).splitlines()[-1].startswith("6 tests: 6 AC")


def test_natural_order_subfolders_and_recomputed_answers(folder):
    (folder / "more").mkdir()
    for name in ("10.in", "2.in", "more/1.in"):
        shutil.copy(folder / "1.in", folder / name)
    assert [(test["name"], test["verdict"]) for test in judged(folder)] == [
        ("1", "AC"),
        ("2", "AC"),
        ("10", "AC"),
        ("more/1", "AC"),
    ]


@pytest.mark.parametrize("has_answer", [True, False])
@pytest.mark.parametrize(
    ("script", "verdict"),
    [
        ("cat $0", "AC"),
        ("sed 's/$/\r/' $0", "AC"),
        ('printf %s "$(cat $0)"', "AC"),
        ("head -c 50000000 /dev/zero >&2; cat $0", "AC"),
        ("sed 's/$/ /' $0", "PE"),
        ("cat $0; echo", "PE"),
        ("tr '\n' ' ' < $0", "PE"),
        ("sed s/4/5/ $0", "WA"),
        ("true", "WA"),
        ("cat $0; exit 3", "RE"),
        ("kill -SEGV $$", "RE"),
        ("yes", "OLE"),
    ],
)
def test_each_kind_of_run_gets_its_verdict(folder, script, verdict, has_answer):
    if not has_answer:
        (folder / "1.out").unlink()
    (result,) = judged(folder, "sh", "-c", script, SAMPLES / "hdu4347.out", options=["--output-limit", 1])
    assert result["verdict"] == verdict
    assert len(result["diagnosis"]) < 300


def test_a_valid_tie_is_accepted(folder):
    (folder / "1.in").write_text(lines("2 1 1 1/0 A/2 B/1"))
    (folder / "1.out").write_text("A\n")
    assert judged(folder, "echo", "B")[0]["verdict"] == "AC"


def test_solver_options_reach_both_sides(tmp_path):
    (tmp_path / "1.in").write_text(lines("2 2 1 1/2 2 5/3 0 7/0 0"))
    assert judged(tmp_path, options=["--metric", "manhattan", "--regress"])[0]["verdict"] == "AC"
    assert judged(tmp_path, "echo", "5", options=["--metric", "manhattan"])[0]["verdict"] == "WA"


@pytest.mark.parametrize(
    "script", ["sleep 100 & echo $! > $0; wait", "setsid sleep 100 & echo $! > $0; wait"]
)
def test_no_child_survives_a_time_out(folder, script):
    (result,) = judged(folder, "sh", "-c", script, folder / "pid", options=["--time-limit", 0.2])
    assert (result["verdict"], result["diagnosis"]) == ("TLE", "still waiting or asleep after 1.4 s")
    assert not is_alive(folder / "pid")


def test_time_is_cpu_time_summed_over_children(folder):
    (asleep,) = judged(folder, "sh", "-c", "sleep 1.2; cat $0", folder / "1.out", options=["--time-limit", 1])
    assert asleep["verdict"] == "AC"
    assert asleep["seconds"] < 1.2 <= asleep["wall_seconds"]
    spin = f"{sys.executable} -c 'import time\nwhile time.process_time() < 0.4: pass'"
    (busy,) = judged(
        folder,
        "sh",
        "-c",
        f"{spin} & {spin} & {spin}; wait; cat $0",
        folder / "1.out",
        options=["--time-limit", 1],
    )
    assert (busy["verdict"], busy["diagnosis"]) == ("TLE", "over the limit of 1 s of CPU time")


@unsanitized
@pytest.mark.parametrize(("children", "verdict"), [("pass", "AC"), ("own = b'y' * (40 << 20)", "MLE")])
def test_shared_pages_count_once(folder, children, verdict):
    script = f"""import os, sys, time
held = b'x' * (40 << 20)
for _ in range(2):
    if not os.fork():
        {children}
        time.sleep(0.5)
        os._exit(0)
os.wait(), os.wait()
print(open(sys.argv[1]).read(), end='')"""
    assert judged(folder, sys.executable, "-c", script, folder / "1.out")[0]["verdict"] == verdict


def test_ans_outranks_out_and_an_empty_file_is_no_answer(folder):
    (folder / "1.out").rename(folder / "1.ans")
    (folder / "1.out").write_text("mine\n")
    assert judged(folder, "echo", "mine")[0]["verdict"] == "WA"
    (folder / "1.ans").write_text("")
    assert judged(folder, "true")[0]["diagnosis"].startswith("printed nothing")


def test_links_are_followed_and_clutter_is_not(folder, tmp_path_factory):
    root = tmp_path_factory.mktemp("linking")
    (root / "linked").symlink_to(folder)
    (folder / "back").symlink_to(root)
    (root / "__MACOSX").mkdir()
    for name in ("__MACOSX/1.in", "._1.in"):
        (root / name).write_bytes(b"\0\5")
    assert [(test["name"], test["verdict"]) for test in judged(root)] == [("linked/1", "AC")]


@pytest.mark.parametrize(
    ("file", "encoding", "cause"),
    [
        ("1.in", "utf-8-sig", "input starts with a byte order mark"),
        ("1.in", "utf-16", "input is in UTF-16"),
        ("1.out", "utf-16-le", "answer is in UTF-16"),
    ],
)
def test_a_badly_saved_test_is_the_tests_fault(folder, file, encoding, cause):
    (folder / file).write_text((folder / file).read_text(), encoding)
    assert f"test 1: its {cause}" in failure("judge", folder, "--", "true")


@pytest.mark.parametrize("spelling", ["4.0", "+4", "4e0", "04"])
def test_integer_points_must_be_plain(folder, spelling):
    script = f"sed s/4/{spelling}/ $0"
    (result,) = judged(folder, "sh", "-c", script, folder / "1.out")
    assert (result["verdict"], result["diagnosis"]) == (
        "WA",
        f"case 1, query 1, rank 2: printed '{spelling}'; a judge's diff accepts only '4'",
    )
    printed = (folder / "1.out").read_text().replace("4", spelling)
    assert [
        knn("check", *strict, folder / "1.in", "-", stdin=printed).returncode for strict in ([], ["--strict"])
    ] == [0, 2]


def test_pe_may_count_as_a_pass(folder):
    assert "1 test: 1 PE" in output("judge", folder, "--accept-pe", "--", "sed", "s/$/ /", folder / "1.out")


@pytest.mark.parametrize(
    ("question", "answer", "name"),
    [
        ("tests/01", "tests/01.a", "tests/01"),
        ("input1.txt", "output1.txt", "input1"),
        ("input/input7.txt", "output/output7.txt", "input/input7"),
        ("x\\A.IN", "x/a.OUT", "x/A"),
    ],
)
def test_zips_and_other_namings(tmp_path, question, answer, name):
    with zipfile.ZipFile(tmp_path / "tests.zip", "w") as archive:
        archive.writestr(question, (SAMPLES / "hdu4347.in").read_text())
        archive.writestr(answer, "nonsense\n")
        archive.writestr("../../escaped.in", "")
        for ending in ("in", "out"):
            archive.writestr(f"/absolute.{ending}", (SAMPLES / f"hdu4347.{ending}").read_text())
    (scratch := tmp_path / "scratch").mkdir()
    done = knn(
        "judge",
        tmp_path / "tests.zip",
        "--json",
        "--diff",
        "--",
        "echo",
        "nonsense",
        env={**os.environ, "TMPDIR": str(scratch)},
    )
    verdicts = {test["name"]: test["verdict"] for test in map(json.loads, done.stdout.splitlines())}
    assert verdicts == {"/absolute": "WA", name: "AC"}
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["scratch", "tests.zip"]


def test_a_zip_past_the_limit_or_damaged_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "huge.zip", "w") as archive:
        archive.writestr("1.in", "1")
        archive.getinfo("1.in").file_size = 3 << 30
    assert "unpacks to more than 2 GB" in failure("judge", tmp_path / "huge.zip")
    (tmp_path / "broken.zip").write_text("PK")
    assert "cannot be unpacked" in failure("validate", tmp_path / "broken.zip")


def test_no_child_survives_a_normal_end(folder):
    (result,) = judged(
        folder, "sh", "-c", "sleep 100 & echo $! > $0; cat $1", folder / "pid", folder / "1.out"
    )
    assert result["verdict"] == "AC"
    assert not is_alive(folder / "pid")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_no_child_survives_the_judge(folder, stop):
    pid_file = folder / "pid"
    with subprocess.Popen(
        [*KNN, "judge", folder, "--", "sh", "-c", "sleep 100 & echo $! > $0; wait", pid_file],
        stderr=subprocess.PIPE,
        preexec_fn=accept_ctrl_c,
    ) as judge:
        while not (pid_file.exists() and pid_file.read_text()):
            assert judge.poll() is None
            time.sleep(0.01)
        judge.send_signal(stop)
        assert judge.stderr.read() == b""  # it ends when the supervisor has
    assert not is_alive(pid_file)


@unsanitized
def test_the_judges_memory_is_not_the_childs(folder):
    """`true` also never reads its large input."""
    output("makedata", "-n", 1000000, "-m", 10, "--seed", 1, "-o", folder / "0.in")
    assert all(result["memory_mb"] < 20 for result in judged(folder, "true"))


@pytest.mark.parametrize("wrapper", [[], ["sh", "-c", '"$@"; true', "sh"]])
def test_a_memory_hog_is_stopped(folder, wrapper):
    hog = "import time\nheld = []\nwhile len(held) < 2000: held.append(b'x' * 2**20)\ntime.sleep(100)"
    (result,) = judged(folder, *wrapper, sys.executable, "-c", hog)
    assert result["verdict"] == "MLE"
    assert 96 <= result["memory_mb"] < 1000  # rounded to a tenth, so a peak just over the limit shows as 96.0


def test_a_missing_command_and_an_empty_folder_are_errors(folder):
    assert "cannot run ./nowhere" in failure("judge", folder, "--", "./nowhere")
    (folder / "empty").mkdir()
    assert "no tests" in failure("judge", folder / "empty")
