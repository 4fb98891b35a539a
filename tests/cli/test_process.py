"""How the command behaves as a process."""

import os
import pty
import select
import signal
import subprocess
import sys
import time

import pytest
from helpers import KNN, SAMPLES, accept_ctrl_c, failure, knn, lines, output, unsanitized, within_memory

SAMPLE, ANSWER = (SAMPLES / "hdu4347.in").read_text(), (SAMPLES / "hdu4347.out").read_text()
SLOW = "--index", "ball", "--threads", "1"


@pytest.fixture(scope="module")
def long_job(tmp_path_factory):
    path = tmp_path_factory.mktemp("long") / "long.in"
    output("makedata", "-n", 60000, "-d", 30, "-m", 200000, "--seed", 1, "-o", path)
    return path


def imported(*arguments):
    """The modules that Python imports when it runs with those arguments, with the sample on stdin."""
    log = subprocess.run(
        [sys.executable, "-X", "importtime", *arguments],
        input=SAMPLE,
        text=True,
        capture_output=True,
        check=True,
    )
    return {
        line.split("|")[-1].strip() for line in log.stderr.splitlines() if line.startswith("import time:")
    }


@pytest.mark.parametrize(
    ("arguments", "needed"),
    [
        ([], "knn_cli.solve.tiny_cases"),
        ([SAMPLES / "hdu4347.in"], "knn_cli.solve.tiny_cases"),
        (["--threads", "1", "--time", "-o", "-", "--metric=Manhattan"], "knn_cli.solve.tiny_cases"),
        (["closest", "--index", "kd"], "knn_cli.search.tree.tree_search"),
        (["classify", "-k3", SAMPLES / "fruit.in"], "knn_cli.predict.votes"),
    ],
)
def test_start_up_imports_stay_on_the_allow_list(arguments, needed):
    extra = imported("-c", "from knn_cli.cli.entry import main; main()", *arguments) - imported("-c", "pass")
    assert needed in extra
    others = {name for name in extra if not name.startswith("knn_cli")}
    assert others <= {"__future__", "errno", "io", "select"}
    assert not [name for name in extra if name.endswith(("ball", "screen", "group", ".ties"))]


@pytest.mark.parametrize(
    "arguments",
    [
        [SAMPLES / "hdu4347.in"],
        ["--threads", "2"],
        ["--time"],
        ["-o", "answers"],
        ["--metric=chebyshev"],
        ["--json"],
        ["classify", "--train", SAMPLES / "birds.csv", SAMPLES / "sightings.csv", "-k", "3"],
    ],
    ids=["FILE", "--threads", "--time", "-o", "--metric", "--json", "--train"],
)
def test_solving_never_imports_click(arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    modules = imported("-m", "knn_cli", *arguments)
    assert "knn_cli.cli.solving" in modules
    assert "click" not in modules


def test_help_does_import_click():
    assert "click" in imported("-m", "knn_cli", "--time", "--help")


def test_tiny_cases_start_no_thread():
    script = "import _thread; _thread.start_new_thread = None; from knn_cli.cli.entry import main; main()"
    done = subprocess.run([sys.executable, "-c", script], input=SAMPLE * 500, text=True, capture_output=True)
    assert (done.returncode, done.stdout) == (0, ANSWER * 500)


def test_module_file_and_dash_all_work():
    assert subprocess.check_output([sys.executable, "-m", "knn_cli"], input=SAMPLE, text=True) == ANSWER
    assert output("closest", SAMPLES / "hdu4347.in") == output("closest", "-", stdin=SAMPLE) == ANSWER
    assert output("--index", "ball", stdin=SAMPLE) == output(SAMPLES / "hdu4347.in") == ANSWER


def test_time_goes_to_stderr():
    done = knn("closest", "--time", "--index", "ball", stdin=SAMPLE)
    assert done.stdout == ANSWER
    assert all(word in done.stderr for word in ("read", "build", "search", "write", "index ball"))


def test_a_case_is_answered_before_the_next_arrives():
    with subprocess.Popen(KNN, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(SAMPLE.encode())
        assert select.select([process.stdout], [], [], 60)[0]
        assert process.stdout.read(1000).decode() == ANSWER


def test_a_closed_pipe_ends_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(KNN, input=SAMPLE.encode(), stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (-signal.SIGPIPE, b"")


@pytest.mark.parametrize(
    "arguments", [[], ["closest"], ["makedata", "--seed", "1"], ["validate"], ["--help"]]
)
def test_a_full_disk_is_an_error(arguments):
    with open("/dev/full", "w") as full:
        done = subprocess.run(KNN + arguments, input=SAMPLE, text=True, stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "No space left" in done.stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_stops_a_search_and_leaves_the_output_file_alone(long_job, tmp_path, stop):
    target = tmp_path / "answers"
    target.write_text("earlier")
    with subprocess.Popen(
        [*KNN, "classify", long_job, *SLOW, "-o", target], stderr=subprocess.PIPE, preexec_fn=accept_ctrl_c
    ) as process:
        time.sleep(1)
        process.send_signal(stop)
        assert (process.wait(20), process.stderr.read()) == (-stop, b"")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@unsanitized
@pytest.mark.parametrize("megabytes", [40, 60, 80])
def test_running_out_of_memory_is_one_line(long_job, megabytes):
    assert "out of memory" in failure("classify", long_job, preexec_fn=within_memory(megabytes))


@unsanitized
def test_threads_that_start_without_memory_neither_print_nor_hang(long_job):
    for megabytes in range(28, 60):
        limit = within_memory(megabytes)
        assert "out of memory" in failure("classify", long_job, "--threads", 8, preexec_fn=limit)


def test_running_out_of_memory_for_the_report_is_one_line():
    script = """import knn_cli.cli.streams as streams
streams.BUFFER_BYTES = 1 << 60
import knn_cli.__main__"""
    done = subprocess.run([sys.executable, "-c", script, SAMPLES / "hdu4347.in"], capture_output=True)
    assert (done.returncode, done.stderr) == (1, b"knn: out of memory\n")


def test_output_is_whole_or_untouched(tmp_path):
    target = tmp_path / "answers"
    assert output("closest", "-o", target, stdin=SAMPLE) == ""
    failure("closest", "-o", target, stdin=SAMPLE * 2 + "oops")
    assert [path.read_text() for path in tmp_path.iterdir()] == [ANSWER]


@pytest.mark.parametrize("setup", ["", "del os.O_TMPFILE"])
def test_a_hangup_while_the_output_gets_its_name_leaves_only_the_output(tmp_path, setup):
    script = f"""import os, signal
{setup}
replace = os.replace
os.replace = lambda *paths: (signal.raise_signal(signal.SIGHUP), replace(*paths))
import knn_cli.__main__"""
    command = [sys.executable, "-c", script, "closest", "-o", tmp_path / "answers"]
    assert (
        subprocess.run(command, input=SAMPLE, text=True, preexec_fn=accept_ctrl_c).returncode
        == -signal.SIGHUP
    )
    assert [path.read_text() for path in tmp_path.iterdir()] == [ANSWER]


@pytest.mark.parametrize("redirection", ["/dev/stdout >> log", "/dev/stderr 2>> log", "/dev/fd/3 3>> log"])
def test_output_to_an_open_stream_appends(tmp_path, redirection):
    (tmp_path / "log").write_text("earlier\n")
    subprocess.run(
        ["sh", "-c", f'"$0" closest -o {redirection}', *KNN], input=SAMPLE, text=True, cwd=tmp_path
    )
    assert (tmp_path / "log").read_text() == "earlier\n" + ANSWER


@pytest.mark.parametrize("closed", ["2>&-", ">&- 2>&-"])
def test_a_note_never_lands_in_the_output_file(tmp_path, closed):
    command = ["sh", "-c", f'"$0" classify -o answers {closed}', *KNN]
    subprocess.run(command, input=lines("1 1 5 1/0 A/0"), text=True, cwd=tmp_path, check=True)
    assert (tmp_path / "answers").read_text() == "A\n"


def test_a_folder_is_no_output_file(tmp_path):
    assert "newdir/ is no name for a file" in failure("closest", "-o", "newdir/", stdin=SAMPLE, cwd=tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("arguments", [[], ["closest", "--index", "kd"], ["validate"]])
def test_non_blocking_streams_are_waited_for(arguments):
    (stdin, feed), (drain, stdout) = os.pipe(), os.pipe()
    os.set_blocking(stdin, False)
    os.set_blocking(stdout, False)
    case = lines("1 1/5/4000/" + "/".join(["0/1"] * 4000))
    with subprocess.Popen(KNN + arguments, stdin=stdin, stdout=stdout) as process, open(drain) as answers:
        os.close(stdin)
        os.close(stdout)
        with open(feed, "w") as source:
            for part in (case[:9], case[9:]):
                print(part, end="", file=source, flush=True)
                time.sleep(0.3)
        assert answers.read() == output(*arguments, stdin=case)
    assert process.returncode == 0


def test_output_never_replaces_the_input(tmp_path):
    source, link = tmp_path / "in", tmp_path / "link"
    source.write_text(SAMPLE)
    link.symlink_to(source)
    assert "is the input" in failure("closest", source, "-o", link)
    with source.open() as stdin:
        assert (
            subprocess.run([*KNN, "closest", "-o", source], stdin=stdin, capture_output=True).returncode == 1
        )
    assert source.read_text() == SAMPLE


def test_missing_file_and_usage_errors():
    assert "No such file" in failure("closest", "nowhere.in")
    assert "'--index': 'oak' is not one of" in failure("closest", "--index", "oak", status=2)
    assert failure("closest", "\x1b[2J") == "knn: \\x1b[2J: No such file or directory\n"


def test_labels_survive_an_ascii_locale():
    env = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert output("classify", stdin=lines("1 1 1 1/0 猫/0"), env=env) == "猫\n"
    assert "猫" in output("evaluate", "-k", 1, stdin=lines("0,猫/1,猫/5,é/6,é"), env=env)


def on_terminal(arguments, until, **env):
    """What the command shows on a terminal, up to the given bytes or its end."""
    ours, theirs = pty.openpty()
    shown = b""
    with subprocess.Popen(
        [*KNN, *arguments],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        env={**os.environ, "NO_COLOR": "", **env},
    ) as process:
        while until not in shown and select.select([ours], [], [], 60)[0]:
            shown += os.read(ours, 65536)
        process.kill()
    os.close(ours)
    os.close(theirs)
    return shown


def test_a_terminal_gets_help_progress_and_colour(long_job):
    assert b"Usage:" in on_terminal([], b"Commands")
    assert b"\r\x1b[K" in on_terminal(["classify", long_job, *SLOW, "-o", "/dev/null"], b"\r\x1b[K")
    assert b"\x1b[32m" in on_terminal(["judge", SAMPLES], b"at most")
    plain = on_terminal(["judge", SAMPLES], b"at most", NO_COLOR="1")
    assert b"6 tests: 6 AC; at most" in plain
    assert b"\x1b[32m" not in plain


def test_version_and_completion():
    assert output("--version").startswith("knn 0.")
    env = {
        **os.environ,
        "_KNN_COMPLETE": "bash_complete",
        "COMP_WORDS": "knn closest --index b",
        "COMP_CWORD": "3",
    }
    assert output(env=env).split() == ["plain,ball", "plain,brute"]


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("knn --metric m", "plain,manhattan\nplain,minkowski\n"),
        ("knn -k 3 --wei", "plain,--weights\n"),
        ("knn cla", "plain,classify\n"),
        ("knn plot --output fr", "file,fr\n"),
    ],
)
def test_the_shell_completes(typed, offered):
    asking = {"_KNN_COMPLETE": "bash_complete", "COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}
    assert output(env=os.environ | asking) == offered
