"""A small process that starts each judged command, watches its limits and leaves nothing of it alive.

It is a script of its own because a child inherits its parent's peak memory, and because it can still
clean up when the judge is killed: the end of its stdin tells it so. It imports nothing of ours.
Requests and replies are marshalled tuples; the command's stdout goes to the file open as argv[1].
"""

import ctypes
import marshal
import os
import resource
import select
import signal
import sys
from time import perf_counter

Reply = tuple[str, int, float, int, bytes]

POLL_SECONDS = 0.005
STDERR_KEPT = 2000
PR_SET_CHILD_SUBREAPER = 36
IGNORED = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Family:
    """Our descendants. As their subreaper we adopt the orphans, so none can slip away."""

    def __init__(self) -> None:
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        self.known: dict[int, bool] = {}

    def members(self) -> list[int]:
        alive = {int(name) for name in os.listdir("/proc") if name.isdigit()}
        self.known = {pid: ours for pid, ours in self.known.items() if pid in alive}
        return [pid for pid in alive if self._is_ours(pid)]

    def resident_bytes(self) -> int:
        return sum(self._status(pid)[1] for pid in self.members()) * resource.getpagesize()

    def kill_all(self) -> None:
        try:
            while True:
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass
                self.known = {}
                for pid in self.members():
                    try:
                        os.kill(pid, signal.SIGKILL)
                    except ProcessLookupError:
                        pass
        except ChildProcessError:
            return

    def _is_ours(self, pid: int) -> bool:
        if pid not in self.known:
            parent = self._status(pid)[0]
            self.known[pid] = parent == os.getpid() or (parent > 1 and self._is_ours(parent))
        return self.known[pid]

    def _status(self, pid: int) -> tuple[int, int]:
        """The parent and the resident pages, from proc_pid_stat(5); zeros if the process has gone."""
        try:
            with open(f"/proc/{pid}/stat", "rb", buffering=0) as status:
                fields = status.read().rpartition(b")")[2].split()
            return int(fields[1]), int(fields[21])
        except (OSError, IndexError):
            return 0, 0


class Capture:
    """Drains the command's pipes, keeping its stdout up to a limit and the end of its stderr."""

    def __init__(self, output_file: int, output_limit: int) -> None:
        self.stdout, self.child_stdout = os.pipe()
        self.stderr, self.child_stderr = os.pipe()
        self.open_pipes = [self.stdout, self.stderr]
        self.output_file = output_file
        self.room = output_limit
        self.errors = b""
        os.ftruncate(output_file, 0)
        os.lseek(output_file, 0, os.SEEK_SET)

    def read(self, pipe: int) -> None:
        data = os.read(pipe, 1 << 16)
        if not data:
            self.open_pipes.remove(pipe)
            os.close(pipe)
        elif pipe == self.stderr:
            self.errors = (self.errors + data)[-STDERR_KEPT:]
        else:
            self.room -= len(data)
            while data and self.room >= 0:
                data = data[os.write(self.output_file, data) :]


class Supervisor:
    def __init__(self, output_file: int) -> None:
        self.output_file = output_file
        self.family = Family()
        self.wakeup, alarm = os.pipe()
        os.set_blocking(alarm, False)
        signal.set_wakeup_fd(alarm, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda number, frame: None)

    def run(self, command: list[str], input_path: str, seconds: float, memory: float, output: int) -> Reply:
        """Returns the limit exceeded if any, the exit code, seconds, peak bytes and the end of stderr."""
        capture = Capture(self.output_file, output)
        with open(input_path, "rb", buffering=0) as source:
            streams = source.fileno(), capture.child_stdout, capture.child_stderr
            actions = [(os.POSIX_SPAWN_DUP2, ours, theirs) for theirs, ours in enumerate(streams)]
            started = perf_counter()
            defaults = (*IGNORED, signal.SIGPIPE, signal.SIGXFSZ)
            pid = os.posix_spawnp(
                command[0], command, os.environ, file_actions=actions, setpgroup=0, setsigdef=defaults
            )
        os.close(capture.child_stdout)
        os.close(capture.child_stderr)
        peak, next_poll = 0, started + POLL_SECONDS
        while True:
            within_limits = perf_counter() - started <= seconds and peak <= memory and capture.room >= 0
            if not within_limits:
                os.kill(pid, signal.SIGKILL)
            ended, status, usage = os.wait4(pid, os.WNOHANG if within_limits else 0)
            if ended:
                break
            self._wait(capture)
            if perf_counter() >= next_poll:
                peak, next_poll = max(peak, self.family.resident_bytes()), perf_counter() + POLL_SECONDS
        elapsed, peak = perf_counter() - started, max(peak, usage.ru_maxrss * 1024)
        self.family.kill_all()
        while capture.open_pipes:
            capture.read(capture.open_pipes[0])
        exceeded = (
            "OLE" if capture.room < 0 else "MLE" if peak > memory else "TLE" if elapsed > seconds else ""
        )
        return exceeded, os.waitstatus_to_exitcode(status), elapsed, peak, capture.errors

    def _wait(self, capture: Capture) -> None:
        for ready in select.select([0, self.wakeup, *capture.open_pipes], [], [], POLL_SECONDS)[0]:
            if ready == 0:
                raise EOFError
            if ready == self.wakeup:
                os.read(ready, 4096)
            else:
                capture.read(ready)


def main() -> None:
    for number in IGNORED:  # the judge gets these too, and its end is ours
        signal.signal(number, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for descriptor in sys.argv[1:]:
        os.set_inheritable(int(descriptor), False)
    supervisor = Supervisor(int(sys.argv[1]))
    try:
        while True:
            request = marshal.load(sys.stdin.buffer)
            try:
                reply: Reply | str = supervisor.run(*request)
            except OSError as error:
                reply = f"cannot run {error.filename or request[0][0]}: {error.strerror}"
            os.write(1, marshal.dumps(reply))
    except (EOFError, BrokenPipeError):
        pass
    finally:
        supervisor.family.kill_all()


if __name__ == "__main__":
    main()
