"""Runs commands one after another, under limits, by asking a supervisor process to do so."""

import marshal
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from typing import NamedTuple

from knn_cli.core.errors import KnnError
from knn_cli.judge.run.workspace import Workspace

MEGABYTE = 1 << 20
UNLIMITED = float("inf")
MAX_STACK_MB = 1 << 14  # each thread reserves as much, so more could exhaust the address space
# Given the folder that holds the supervisor's package, this runs it without importing the rest of knn.
START_SUPERVISOR = "import sys; sys.path.append(sys.argv.pop()); from supervisor.service import main; main()"


class Limits(NamedTuple):
    """What one run may use, together with all the processes that it starts."""

    seconds: float  # of CPU time
    memory_mb: float
    output_mb: float
    stack_mb: float = 0  # 0 stands for the memory limit

    @property
    def cpu_and_sleep_seconds(self) -> float:
        """The limit on CPU time and time asleep together. Time spent waiting for a core is neither."""
        return 2 * self.seconds + 1


class Execution(NamedTuple):
    """What happened in one run of a command."""

    exceeded: str  # the limit that it went over: "time", "sleep", "memory" or "output", or empty if none
    exit_code: int  # if a signal ended it, that signal's number negated
    seconds: float  # of CPU time, with that of its descendants
    wall_seconds: float
    peak_bytes: int  # of resident memory, with that of its descendants
    stderr_end: bytes
    output: bytes  # its stdout, or only the start of that if it printed too much


class Runner:
    """Runs one command at a time, within a `with` block.

    Its temporary files have no names, so nothing is left behind however the judge ends.
    """

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.output = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self.input = tempfile.TemporaryFile()  # noqa: SIM115
        self.supervisor: subprocess.Popen[bytes] | None = None  # started when needed, and again if it dies
        self._scratch: str | None = None  # made when needed, and again if a run leaves something in it

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, *failure: object) -> None:
        self._stop_supervisor()
        self.output.close()
        self.input.close()

    def store_input(self, text: bytes) -> str:
        """Return a path from which this runner's commands can read the text, until another is stored."""
        self.input.seek(0)
        self.input.truncate()
        self.input.write(text)
        self.input.flush()
        return f"/dev/fd/{self.input.fileno()}"

    def empty_scratch(self) -> str:
        """Return an empty folder for the next run, after removing whatever the last one left in it."""
        if self._scratch:
            with suppress(OSError):  # an unconfined run may even have removed it
                if not os.listdir(self._scratch):
                    return self._scratch
            with suppress(RecursionError):  # the workspace removes what is nested too deeply for this
                shutil.rmtree(self._scratch, ignore_errors=True)
        self._scratch = self.workspace.new_folder()
        return self._scratch

    def run(
        self,
        command: list[str],
        input_path: str,
        limits: Limits,
        folder: str = "",
        variables: dict[str, str] | None = None,
        rights: dict[str, int] | None = None,
    ) -> Execution:
        """Run the command with that file as its stdin, and wait for it. Raise KnnError if it cannot start.

        It runs in `folder`, or else in the current one, with `variables` added to its environment. Given
        Landlock `rights` by path, it is confined to those, and `variables` are its whole environment.
        """
        stack_mb = limits.stack_mb or limits.memory_mb
        stack_bytes = 0 if stack_mb == UNLIMITED else int(min(max(stack_mb, 1), MAX_STACK_MB) * MEGABYTE)
        request = (  # the arguments of Supervisor.run
            (command, input_path, folder, stack_bytes, variables or {}, rights),
            float(limits.seconds),
            limits.cpu_and_sleep_seconds,
            limits.memory_mb * MEGABYTE,
            int(limits.output_mb * MEGABYTE),
        )
        supervisor = self.supervisor = self.supervisor or self._new_supervisor()
        assert supervisor.stdin and supervisor.stdout
        marshal.dump(request, supervisor.stdin)
        supervisor.stdin.flush()
        try:
            reply = marshal.load(supervisor.stdout)
        except EOFError:
            self._stop_supervisor()
            return Execution("", -signal.SIGKILL, 0, 0, 0, b"the process that watched it was killed", b"")
        if isinstance(reply, str):
            raise KnnError(reply)
        size = self.output.tell()  # we share the file's position with the supervisor
        if reply[0] == "output":
            size = min(size, MEGABYTE)
        return Execution._make([*reply, os.pread(self.output.fileno(), size, 0)])

    def _new_supervisor(self) -> subprocess.Popen[bytes]:
        files = [self.output.fileno(), self.input.fileno(), self.workspace.lifeline]
        above = os.path.dirname(os.path.dirname(__file__))
        return subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", START_SUPERVISOR, *map(str, files), above],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=files,
            start_new_session=True,
        )

    def _stop_supervisor(self) -> None:
        """Close the supervisor's stdin, which tells it to end, and wait until it has."""
        if self.supervisor:
            self.supervisor.communicate()
            self.supervisor = None
