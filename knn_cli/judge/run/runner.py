"""Runs commands one after another, under limits, through the supervisor."""

import marshal
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from typing import NamedTuple

from knn_cli.core.errors import KnnError
from knn_cli.judge.run.workspace import Workspace

MEGABYTE = 1 << 20
UNLIMITED = float("inf")
LARGEST_STACK_MB = 1 << 14  # each thread reserves as much, so more could exhaust the addresses


class Limits(NamedTuple):
    seconds: float  # of CPU time
    memory_mb: float
    output_mb: float
    stack_mb: float = 0  # the memory limit, unless given

    @property
    def wall_seconds(self) -> float:
        """Ends a program that sleeps or waits, with room for a busy machine."""
        return 2 * self.seconds + 1


class Execution(NamedTuple):
    exceeded: str  # time, wall, memory, output or nothing
    exit_code: int  # a signal's number, negated
    seconds: float
    wall_seconds: float
    peak_bytes: int
    stderr_end: bytes
    output: bytes


class Runner:
    """Its files have no names, so nothing is left behind however the judge ends."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.output = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self.input = tempfile.TemporaryFile()  # noqa: SIM115
        self.supervisor: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, *failure: object) -> None:
        self._dismiss_supervisor()
        self.output.close()
        self.input.close()

    def stored(self, text: bytes) -> str:
        """A path from which the next commands can read that text."""
        self.input.seek(0)
        self.input.truncate()
        self.input.write(text)
        self.input.flush()
        return f"/dev/fd/{self.input.fileno()}"

    def run(
        self, command: list[str], input_path: str, limits: Limits, folder: str = "", **variables: str
    ) -> Execution:
        """In that folder, or else in ours, with those variables added to the environment."""
        stack_mb = limits.stack_mb or limits.memory_mb
        stack = 0 if stack_mb == UNLIMITED else int(min(max(stack_mb, 1), LARGEST_STACK_MB) * MEGABYTE)
        sizes = limits.memory_mb * MEGABYTE, int(limits.output_mb * MEGABYTE)
        request = (
            (command, input_path, folder, variables, stack),
            float(limits.seconds),
            limits.wall_seconds,
            *sizes,
        )
        supervisor = self.supervisor = self.supervisor or self._new_supervisor()
        assert supervisor.stdin and supervisor.stdout
        marshal.dump(request, supervisor.stdin)
        supervisor.stdin.flush()
        try:
            reply = marshal.load(supervisor.stdout)
        except EOFError:
            self._dismiss_supervisor()
            return Execution("", -signal.SIGKILL, 0, 0, 0, b"the process that watched it was killed", b"")
        if isinstance(reply, str):
            raise KnnError(reply)
        self.output.seek(0)
        return Execution._make([*reply, self.output.read(MEGABYTE if reply[0] else -1)])

    def run_in_scratch(
        self, command: list[str], input_path: str, limits: Limits, **variables: str
    ) -> Execution:
        """In an empty folder, so that the files it writes harm nothing."""
        folder = self.workspace.new_folder()
        try:
            return self.run(command, input_path, limits, folder, **variables)
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def _new_supervisor(self) -> subprocess.Popen[bytes]:
        files = [self.output.fileno(), self.input.fileno(), self.workspace.lifeline]
        script = os.path.join(os.path.dirname(__file__), "supervisor.py")
        return subprocess.Popen(
            [sys.executable, "-I", "-S", script, *map(str, files)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=files,
            start_new_session=True,
        )

    def _dismiss_supervisor(self) -> None:
        if self.supervisor:
            self.supervisor.communicate()
            self.supervisor = None
