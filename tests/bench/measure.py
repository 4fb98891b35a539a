"""Times whole processes. This one stays small, because a child inherits its parent's peak memory."""

import os
import re
import signal
import subprocess
import threading
import time
from pathlib import Path
from typing import NamedTuple

# Variables that would slow the peers' BLAS, or every Python process, by how their names start.
UNSET = ("OPENBLAS_", "PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE")
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith(UNSET)}
# The OpenBLAS in faiss's wheel does not know the newest processors, and would run at a quarter of its speed.
if (PROCESSORS := Path("/proc/cpuinfo")).exists() and " avx512vl " in PROCESSORS.read_text():
    ENVIRONMENT["OPENBLAS_CORETYPE"] = "SkylakeX"


class Side(NamedTuple):
    """One command in a comparison."""

    name: str
    command: list
    stdin: Path | None = None
    exact: bool = True  # whether its answers must be right, and so are checked
    piped: bool = False  # whether stdin comes through a pipe, and not as a file
    statuses: tuple = (0,)  # the exit codes that are expected


class Timing(NamedTuple):
    """What one run took."""

    seconds: float  # of wall time
    megabytes: float  # the peak of resident memory
    search_seconds: float  # build plus search, where the side reports them
    cpu_seconds: float


def run_once(side, output, limit):
    """Run the side with stdout to `output`. Return its Timing, or None if it takes `limit` seconds."""
    with (
        open(side.stdin or os.devnull, "rb") as source,
        output.open("wb") as sink,
        output.with_suffix(".err").open("w+") as log,
    ):
        started = time.perf_counter()
        feeder = subprocess.Popen(["cat"], stdin=source, stdout=subprocess.PIPE) if side.piped else None
        stdin = feeder.stdout if feeder else source
        process = subprocess.Popen(side.command, stdin=stdin, stdout=sink, stderr=log, env=ENVIRONMENT)
        timer = threading.Timer(limit, os.kill, (process.pid, signal.SIGKILL))
        timer.start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        timer.cancel()
        process.returncode = os.waitstatus_to_exitcode(status)
        if feeder:
            feeder.stdout.close()
            feeder.wait()
        log.seek(0)
        report = log.read()
    if seconds >= limit:
        return None
    if process.returncode not in side.statuses:
        raise SystemExit(f"{side.name} failed with {process.returncode}: {side.command}\n{report[-2000:]}")
    searching = sum(map(float, re.findall(r"(?:build|search) ([0-9.]+) s", report)))
    return Timing(seconds, usage.ru_maxrss / 1024, searching, usage.ru_utime + usage.ru_stime)
