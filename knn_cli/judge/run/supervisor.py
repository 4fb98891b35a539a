"""A small process that starts each judged command, watches its limits and leaves nothing of it alive.

It is a script of its own because a child inherits its parent's peak memory, and because it can still
clean up when the judge is killed: the end of its stdin tells it so. It imports nothing of ours, and it is
the only module that needs Linux. Requests and replies are marshalled tuples; the command's stdout goes to
the file open as argv[1].
"""

import ctypes
import marshal
import os
import resource
import select
import signal
import sys
from time import perf_counter

# The limit exceeded if any, the exit code, CPU seconds, wall seconds, peak bytes and the end of stderr.
Reply = tuple[str, int, float, float, int, bytes]

POLL_SECONDS = 0.01  # the kernel counts CPU time in such ticks
STDERR_KEPT = 1 << 17  # enough for a stack overflow's trace and the line above it
PIPE_BYTES = 1 << 20  # a roomy pipe spares the command waiting for us
PR_SET_CHILD_SUBREAPER, F_SETPIPE_SZ = 36, 1031
IGNORED = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
LIBC = ctypes.CDLL(None)
# Fields of proc_pid_stat(5), counted from the one after the name.
STATE, PARENT, TIMES, ADDRESSES, RESIDENT_PAGES = 0, 1, slice(11, 15), 20, 21


def _read(pid: int, name: str) -> bytes:
    """Empty if the process has gone."""
    try:
        with open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""


def _status(pid: int) -> list[bytes]:
    return _read(pid, "stat").rpartition(b")")[2].split()


def _reaped_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class ProcessTree:
    """Our descendants. As their subreaper we adopt the orphans, so none can slip away."""

    def __init__(self) -> None:
        LIBC.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        self.known: dict[int, bool] = {}

    def members(self) -> list[int]:
        alive = {int(name) for name in os.listdir("/proc") if name.isdigit()}
        self.known = {pid: ours for pid, ours in self.known.items() if pid in alive}
        return sorted(pid for pid in alive if self._is_ours(pid))

    def usage(self, peak: int) -> tuple[float, int]:
        """Their CPU seconds, and their resident bytes if those are above `peak`.

        Parents are read first, so that a child that is reaped meanwhile does not count twice.
        """
        statuses = {pid: status for pid in self.members() if (status := _status(pid))}
        ticks = sum(int(field) for status in statuses.values() for field in status[TIMES])
        # Between vfork and exec a child lives in the memory of its parent, which waits in state D.
        lenders = {(pid, status[ADDRESSES]) for pid, status in statuses.items() if status[STATE] == b"D"}
        owners = [
            pid for pid, status in statuses.items() if (int(status[PARENT]), status[ADDRESSES]) not in lenders
        ]
        sizes = [int(statuses[pid][RESIDENT_PAGES]) * resource.getpagesize() for pid in owners]
        resident = sum(sizes)
        if resident > peak and len(sizes) > 1:
            # A process that ends during one reading passes its share on, so that it counts twice.
            resident = max(min(self._shared_out(owners), self._shared_out(owners)), *sizes)
        return ticks / os.sysconf("SC_CLK_TCK"), max(peak, resident)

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

    def _shared_out(self, pids: list[int]) -> int:
        """Resident bytes, with each shared page divided among those that have it."""
        return sum(
            int(size) << 10
            for pid in pids
            for size in _read(pid, "smaps_rollup").partition(b"\nPss:")[2].split()[:1]
        )

    def _is_ours(self, pid: int) -> bool:
        if pid not in self.known:
            parent = int(status[PARENT]) if (status := _status(pid)) else 0
            self.known[pid] = parent == os.getpid() or (parent > 1 and self._is_ours(parent))
        return self.known[pid]


class Capture:
    """Drains the command's pipes, keeping its stdout up to a limit and the end of its stderr."""

    def __init__(self, output_file: int, output_limit: int) -> None:
        self.stdout, self.child_stdout = os.pipe()
        self.stderr, self.child_stderr = os.pipe()
        LIBC.fcntl(self.stdout, F_SETPIPE_SZ, PIPE_BYTES)
        self.open_pipes = [self.stdout, self.stderr]
        self.output_file = output_file
        self.room = output_limit
        self.errors = bytearray()
        os.ftruncate(output_file, 0)
        os.lseek(output_file, 0, os.SEEK_SET)

    def read(self, pipe: int) -> None:
        data = os.read(pipe, 1 << 16)
        if not data:
            self.open_pipes.remove(pipe)
            os.close(pipe)
        elif pipe == self.stderr:
            self.errors += data
            del self.errors[:-STDERR_KEPT]
        else:
            self.room -= len(data)
            while data and self.room >= 0:
                data = data[os.write(self.output_file, data) :]

    def finish(self) -> None:
        """Once no writer is alive."""
        os.close(self.child_stdout)
        os.close(self.child_stderr)
        while self.open_pipes:
            self.read(self.open_pipes[0])


class Supervisor:
    def __init__(self, output_file: int) -> None:
        self.output_file = output_file
        self.processes = ProcessTree()
        self.home = os.open(".", os.O_PATH)
        self.wakeup, alarm = os.pipe()
        os.set_blocking(alarm, False)
        signal.set_wakeup_fd(alarm, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda number, frame: None)

    def run(
        self,
        launch: tuple[list[str], str, str, dict[str, str], int],
        seconds: float,
        wall: float,
        memory: float,
        output: int,
    ) -> Reply:
        capture, before, started = Capture(self.output_file, output), _reaped_seconds(), perf_counter()
        try:
            pid = self._start(capture, *launch)
            cpu, peak, next_poll = 0.0, 0, started + POLL_SECONDS
            while True:
                within = (
                    cpu <= seconds
                    and perf_counter() - started <= wall
                    and peak <= memory
                    and capture.room >= 0
                )
                if not within:
                    os.kill(pid, signal.SIGKILL)
                ended, status, usage = os.wait4(pid, os.WNOHANG if within else 0)
                if ended:
                    break
                self._wait(capture)
                if perf_counter() >= next_poll:
                    polled, peak = self.processes.usage(peak)
                    cpu, next_poll = max(cpu, polled), perf_counter() + POLL_SECONDS
            elapsed, peak = perf_counter() - started, max(peak, usage.ru_maxrss * 1024)
        finally:
            self.processes.kill_all()
            capture.finish()
        cpu = max(cpu, _reaped_seconds() - before)
        excesses = {
            "output": capture.room < 0,
            "memory": peak > memory,
            "time": cpu > seconds,
            "wall": elapsed > wall,
        }
        exceeded = next((name for name, excess in excesses.items() if excess), "")
        return exceeded, os.waitstatus_to_exitcode(status), cpu, elapsed, peak, bytes(capture.errors)

    def _start(
        self,
        capture: Capture,
        command: list[str],
        input_path: str,
        folder: str,
        variables: dict[str, str],
        stack: int,
    ) -> int:
        """The command inherits our folder and our limit on the stack, so both are its own for a moment."""
        usual, most = resource.getrlimit(resource.RLIMIT_STACK)
        with open(input_path, "rb", buffering=0) as source:
            streams = source.fileno(), capture.child_stdout, capture.child_stderr
            try:
                os.chdir(folder or self.home)
                if stack:
                    resource.setrlimit(resource.RLIMIT_STACK, (stack if most < 0 else min(stack, most), most))
                return os.posix_spawnp(
                    command[0],
                    command,
                    {**os.environ, **variables},
                    file_actions=[(os.POSIX_SPAWN_DUP2, ours, theirs) for theirs, ours in enumerate(streams)],
                    setpgroup=0,
                    setsigdef=(*IGNORED, signal.SIGPIPE, signal.SIGXFSZ),
                )
            finally:
                resource.setrlimit(resource.RLIMIT_STACK, (usual, most))
                os.chdir(self.home)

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
                reply = f"cannot run {error.filename or request[0][0][0]}: {error.strerror}"
            marshal.dump(reply, sys.stdout.buffer)
            sys.stdout.buffer.flush()
    except (EOFError, BrokenPipeError):
        os._exit(0)


if __name__ == "__main__":
    main()
