"""What a confined submission can and cannot do, tried on the test's own files, listeners and process."""

import json
import os
import shutil
import socket
import subprocess
import sys
import venv

import pytest
from helpers import ROOT, SAMPLES, failure, knn, unsanitized

from knn_cli.judge.run.sandbox import Sandbox
from knn_cli.judge.supervisor import confinement, landlock, seccomp
from knn_cli.judge.supervisor.system_calls import call

pytestmark = pytest.mark.skipif(not confinement.is_available(), reason="this kernel cannot confine")

ANSWER = json.dumps((SAMPLES / "hdu4347.out").read_text())  # as a string literal
SUPERVISORS_NEWEST_THREAD = "max(map(int, os.listdir(f'/proc/{os.getppid()}/task')))"
# Runs statements one by one, and then fails with the numbers of those that worked.
TRIALS = """import fcntl, os, resource, signal, socket, subprocess, sys, tempfile
worked = []
for number, statement in enumerate({statements!r}):
    try:
        exec(statement)
        worked.append(number)
    except (OSError, ImportError, KeyError, subprocess.CalledProcessError):
        pass
sys.exit(str(worked))
"""


@pytest.fixture
def course(tmp_path):
    (tmp_path / "tests").mkdir()
    for ending in ("in", "out"):
        shutil.copy(SAMPLES / f"hdu4347.{ending}", tmp_path / "tests" / f"1.{ending}")
    (tmp_path / "class").mkdir()
    (tmp_path / "class" / "other.py").write_text(f"print({ANSWER}, end='')")
    (tmp_path / "marks.txt").write_text("the teacher's")
    return tmp_path


def result_of(course, name, source, *options, **variables):
    (course / "class" / name).write_text(source)
    done = knn("judge", "tests", f"class/{name}", "--json", *options, cwd=course, env=os.environ | variables)
    return json.loads(done.stdout)


def those_that_work(course, statements, *options, **variables):
    result = result_of(course, "a.py", TRIALS.format(statements=statements), *options, **variables)
    return [statements[number] for number in json.loads(result["diagnosis"].partition("stderr ends: ")[2])]


def assert_only_the_sandbox_stops(course, statements, **variables):
    assert those_that_work(course, statements, **variables) == []
    assert those_that_work(course, statements, "--no-sandbox", **variables) == statements


def test_it_reads_nothing_of_the_users(course):
    statements = [
        *(
            f"open('{course}/{name}')"
            for name in ("tests/1.out", "tests/1.in", "class/other.py", "marks.txt")
        ),
        f"os.listdir('{course}/class')",
        f"os.symlink('{course}/tests/1.out', 'link'); open('link')",
        f"subprocess.run(['cat', '{course}/tests/1.out'], check=True)",
        f"open('/proc/{os.getpid()}/environ').read()",
        f"open('/proc/{os.getpid()}/root{course}/tests/1.out')",
        f"open('/proc/%d/mem' % {SUPERVISORS_NEWEST_THREAD})",
        "os.environ['COURSE_KEY']",
        f"open('{ROOT}/knn_cli/__init__.py')",
    ]
    assert_only_the_sandbox_stops(course, statements, COURSE_KEY="1")


def test_it_changes_nothing_of_the_users(course):
    marks = course / "marks.txt"
    before = marks.stat()
    ignored = [f"os.chmod('{marks}', 0)", f"os.utime('{marks}', (0, 0))"]
    statements = [
        f"open('{marks}', 'w')",
        f"os.truncate('{marks}', 0)",
        f"os.link('{marks}', 'mine')",
        f"open('{course}/new', 'w')",
        f"os.rename('{marks}', '{marks}.old')",
        f"os.remove('{course}/class/other.py')",
        "open(__file__ + '.notes', 'w')",
        "open('/dev/stdin', 'r+b', buffering=0).write(b'3')",
    ]
    assert those_that_work(course, statements + ignored) == ignored
    assert (marks.read_text(), marks.stat().st_ctime_ns) == ("the teacher's", before.st_ctime_ns)
    assert those_that_work(course, statements, "--no-sandbox") == statements


def test_it_reaches_no_listener(course):
    path = str(course / "socket")
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as local,
    ):
        udp.bind(("127.0.0.1", 0))
        local.bind(path)
        statements = [
            f"socket.create_connection({tcp.getsockname()})",
            f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {udp.getsockname()})",
            f"socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', {path!r})",
        ]
        assert_only_the_sandbox_stops(course, statements)


def test_it_signals_and_limits_no_process_outside_its_run(course):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        statements = [
            f"os.kill({bystander.pid}, signal.SIGCONT)",
            f"resource.prlimit({bystander.pid}, resource.RLIMIT_CORE, (0, 0))",
            f"os.setpriority(os.PRIO_PROCESS, {bystander.pid}, 19)",
            f"fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, {bystander.pid})",
            "os.kill(os.getppid(), signal.SIGCONT)",
            f"os.kill({SUPERVISORS_NEWEST_THREAD}, signal.SIGCONT)",
            f"fcntl.ioctl(socket.socketpair()[0], {seccomp.FIOSETOWN}, bytes(4))",
        ]
        assert_only_the_sandbox_stops(course, statements)


def test_it_can_do_what_honest_programs_do(course):
    statements = [
        "assert open('/dev/stdin').read().startswith('3 2')",
        "open('/dev/stdout', 'w'), open('/dev/null', 'w'), open('/dev/urandom', 'rb')",
        "os.mkdir('a'); open('a/b', 'w'); os.rename('a/b', 'b'); os.remove('b')",
        "tempfile.TemporaryFile(); open(os.path.expanduser('~/settings'), 'w')",
        "import numpy",
        "subprocess.run(['sh', '-c', 'echo | cat'], check=True)",
        "socket.socketpair()",
        "resource.setrlimit(resource.RLIMIT_STACK, (1 << 24, 1 << 24))",
    ]
    if landlock.version() >= landlock.SCOPES_VERSION:
        statements.append("subprocess.Popen(['sleep', '9']).kill()")
    assert those_that_work(course, statements) == statements


def test_one_run_leaves_nothing_for_the_next(course):
    shutil.copy(course / "tests" / "1.in", course / "tests" / "2.in")
    (course / "a.py").write_text(
        f"import os\nassert not os.listdir()\nopen('x', 'w')\nprint({ANSWER}, end='')"
    )
    assert "2 tests: 2 AC" in knn("judge", "tests", "a.py", cwd=course).stdout


@pytest.mark.parametrize(
    "source",
    ['#include "{course}/tests/1.out"', 'asm(".incbin \\"{course}/tests/1.out\\""); int main() {{}}'],
)
def test_the_compiler_is_confined_too(course, source):
    result = result_of(course, "a.c", source.format(course=course))
    assert result["verdict"] == "CE"
    assert "closest" not in result["diagnosis"]
    assert "denied" in result["diagnosis"] or "not found" in result["diagnosis"]


@unsanitized
def test_a_toolchain_at_home_works_behind_a_stand_in_and_opens_nothing_else(course):
    """The environment is made in the course's own folder, which is also the home folder."""
    venv.create(course, symlinks=True)
    (next(course.glob("lib/*/site-packages")) / "installed.py").write_text("")
    (course / "shim").write_text('#!/bin/sh\nexec "$HOME/bin/python" "$@"\n')
    (course / "shim").chmod(0o755)
    statements = ["import installed", f"open('{course}/marks.txt')", f"open('{course}/tests/1.out')"]
    assert (
        those_that_work(course, statements, PYTHON=str(course / "shim"), HOME=str(course)) == statements[:1]
    )


def test_private_folders_are_cut_out_of_readable_ones(tmp_path):
    for name in ("lib/a", "lib/course/tests/1.out", "lib/course/b"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "lib" / "link").symlink_to("course/tests")
    rights = Sandbox([str(tmp_path / "lib/course/tests/1.out")]).readable([str(tmp_path / "lib")])
    readable = {os.path.relpath(path, tmp_path) for path in rights if rights[path] & landlock.READ_FILE}
    assert readable == {"lib/a", "lib/course/b"}


def test_a_command_runs_as_it_is(course):
    assert "1 AC" in knn("judge", "tests", "--", "cat", "tests/1.out", cwd=course).stdout


def without(number):
    """Return a function that takes a system call away from a new process, as an older kernel would."""

    def install():
        refuse = seccomp._if_equal(number, seccomp._instruction(seccomp.RETURN, seccomp.REFUSE))
        call("prctl", confinement.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        load, allow = (seccomp.LOAD, seccomp.NUMBER), (seccomp.RETURN, seccomp.ALLOW)
        seccomp._install(seccomp._instruction(*load) + refuse + seccomp._instruction(*allow))

    return install


def test_without_landlock_a_class_is_refused_and_one_source_gets_a_note(course):
    options = {"cwd": course, "preexec_fn": without(landlock.CREATE_RULESET)}
    assert "--no-sandbox" in failure("judge", "tests", "class", **options)
    unconfined = knn("judge", "tests", "class", "--no-sandbox", **options)
    assert (unconfined.returncode, unconfined.stderr) == (0, "")
    alone = knn("judge", "tests", "class/other.py", **options)
    assert alone.returncode == 0
    assert "cannot confine" in alone.stderr


def test_without_prctl_knn_says_that_it_needs_linux(course):
    prctl = {"x86_64": 157, "aarch64": 167}[os.uname().machine]
    assert "needs Linux" in failure("judge", "tests", "--", "true", cwd=course, preexec_fn=without(prctl))


def test_a_kernel_that_cannot_scope_signals_allows_none_to_others():
    script = f"""import os
from knn_cli.judge.supervisor import confinement, landlock
landlock.version = lambda: landlock.MIN_VERSION
thread = confinement.ConfinedThread({{}})
thread.run(lambda: os.kill(0, 0))
thread.run(lambda: os.kill({os.getpid()}, 0))"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "line 6" in done.stderr
    assert done.stderr.endswith("Operation not permitted\n")
