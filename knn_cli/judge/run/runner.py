"""Runs a command on one input after another, under limits, through the supervisor."""

import marshal
import os
import subprocess
import sys
import tempfile
from typing import NamedTuple

from knn_cli.core.errors import KnnError

MEGABYTE = 1 << 20


class Limits(NamedTuple):
    seconds: float
    memory_mb: float
    output_mb: float


class Execution(NamedTuple):
    exceeded: str  # TLE, MLE, OLE or nothing
    exit_code: int  # a signal's number, negated
    seconds: float
    peak_bytes: int
    stderr_end: bytes
    output: bytes


class Runner:
    """Its files have no names, so nothing is left behind however the judge ends."""

    def __init__(self, command: list[str], limits: Limits) -> None:
        self.command = command
        self.limits = limits
        self.output = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self.input = tempfile.TemporaryFile()  # noqa: SIM115
        files = [self.output.fileno(), self.input.fileno()]
        script = os.path.join(os.path.dirname(__file__), "supervisor.py")
        self.supervisor = subprocess.Popen(
            [sys.executable, "-I", "-S", script, *map(str, files)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=files,
            start_new_session=True,
        )

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, *failure: object) -> None:
        self.supervisor.communicate()
        self.output.close()
        self.input.close()

    def run_file(self, path: str) -> Execution:
        seconds, memory_mb, output_mb = self.limits
        assert self.supervisor.stdin and self.supervisor.stdout
        marshal.dump(
            (self.command, path, float(seconds), memory_mb * MEGABYTE, int(output_mb * MEGABYTE)),
            self.supervisor.stdin,
        )
        self.supervisor.stdin.flush()
        try:
            reply = marshal.load(self.supervisor.stdout)
        except EOFError:
            reply = "the process that watches the command was killed"
        if isinstance(reply, str):
            raise KnnError(reply)
        self.output.seek(0)
        return Execution._make([*reply, b"" if reply[0] else self.output.read()])

    def run_text(self, text: bytes) -> Execution:
        self.input.seek(0)
        self.input.truncate()
        self.input.write(text)
        self.input.flush()
        return self.run_file(f"/dev/fd/{self.input.fileno()}")
