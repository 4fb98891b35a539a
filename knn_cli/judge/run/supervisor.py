"""A small process that starts each judged command, watches its limits and leaves nothing of it alive.

It is a script of its own for two reasons. A child inherits its parent's peak memory, so the parent must be
small. And it can still clean up when the judge is killed, which it learns from the end of its stdin. It
imports nothing of knn's, and it is the only module that needs Linux.

Each request is a marshalled tuple on stdin, of the arguments of `Supervisor.run`. It is answered on stdout
with a marshalled `Reply`, or with a message if the command could not start. The script's arguments are open
descriptors that commands must not inherit, and the first is the file that their stdout is copied to.
"""

import ctypes
import marshal
import os
import resource
import select
import signal
import sys
from time import perf_counter

# The fields of runner.Execution, but for the output: the limit exceeded if any, the exit code, CPU seconds,
# wall seconds, peak bytes and the end of stderr.
Reply = tuple[str, int, float, float, int, bytes]

POLL_SECONDS = 0.01  # the kernel counts CPU time in such ticks
STDERR_KEPT_BYTES = 1 << 17  # enough for a stack overflow's trace and the line above it
PIPE_BYTES = 1 << 20  # a large pipe spares the command from waiting for us
PR_SET_CHILD_SUBREAPER, F_SETPIPE_SZ = 36, 1031
IGNORED_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
LIBC = ctypes.CDLL(None)
# Fields of proc_pid_stat(5), counted from the one after the name.
STATE, PARENT, TIMES, VIRTUAL_BYTES, RESIDENT_PAGES = 0, 1, slice(11, 15), 20, 21


def _read_proc(pid: int, name: str) -> bytes:
    """Return that file of the process's folder in /proc, or nothing if the process has gone."""
    try:
        with open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""


def _status(pid: int) -> list[bytes]:
    """Return the fields of the process's stat file that follow its name, or none if it has gone."""
    return _read_proc(pid, "stat").rpartition(b")")[2].split()


def _reaped_seconds() -> float:
    """Return the CPU time of all the descendants that have been waited for so far."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class ProcessTree:
    """This process's descendants. Making one has this process adopt their orphans, so none can slip away."""

    def __init__(self) -> None:
        LIBC.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        self.is_descendant: dict[int, bool] = {}  # what is known so far, by pid

    def members(self) -> list[int]:
        """Return the descendants' pids in ascending order, which as a rule puts parents first."""
        alive = {int(name) for name in os.listdir("/proc") if name.isdigit()}
        self.is_descendant = {pid: ours for pid, ours in self.is_descendant.items() if pid in alive}
        return sorted(pid for pid in alive if self._descends(pid))

    def usage(self, peak: int) -> tuple[float, int]:
        """Return the descendants' total CPU seconds, and the larger of `peak` and their resident bytes.

        Parents are read first, so that a child that is reaped meanwhile does not count twice. Shared pages
        count once; finding them is slow, so it is done only when the plain sum would be a new peak.
        """
        statuses = {pid: status for pid in self.members() if (status := _status(pid))}
        ticks = sum(int(field) for status in statuses.values() for field in status[TIMES])
        # Between vfork and exec a child lives in the memory of its parent, which waits in state D.
        lenders = {(pid, status[VIRTUAL_BYTES]) for pid, status in statuses.items() if status[STATE] == b"D"}
        owners = [
            pid
            for pid, status in statuses.items()
            if (int(status[PARENT]), status[VIRTUAL_BYTES]) not in lenders
        ]
        sizes = [int(statuses[pid][RESIDENT_PAGES]) * resource.getpagesize() for pid in owners]
        resident = sum(sizes)
        if resident > peak and len(sizes) > 1:
            # If a process ends during a reading, its share of the pages passes to the others and so counts
            # twice. The smaller of two readings guards against that.
            resident = max(min(self._proportional_bytes(owners), self._proportional_bytes(owners)), *sizes)
        return ticks / os.sysconf("SC_CLK_TCK"), max(peak, resident)

    def kill_all(self) -> None:
        """Kill and reap descendants until none is left, however quickly they fork."""
        try:
            while True:
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass
                self.is_descendant = {}
                for pid in self.members():
                    try:
                        os.kill(pid, signal.SIGKILL)
                    except ProcessLookupError:
                        pass
        except ChildProcessError:
            return

    def _proportional_bytes(self, pids: list[int]) -> int:
        """Return the processes' resident bytes, with each shared page divided among those that have it."""
        return sum(
            int(size) << 10
            for pid in pids
            for size in _read_proc(pid, "smaps_rollup").partition(b"\nPss:")[2].split()[:1]
        )

    def _descends(self, pid: int) -> bool:
        if pid not in self.is_descendant:
            parent = int(status[PARENT]) if (status := _status(pid)) else 0
            self.is_descendant[pid] = parent == os.getpid() or (parent > 1 and self._descends(parent))
        return self.is_descendant[pid]


class Capture:
    """The pipes of one command. It keeps stdout in a file, up to a limit, and the end of stderr in memory."""

    def __init__(self, output_file: int, output_limit: int) -> None:
        self.stdout, self.child_stdout = os.pipe()
        self.stderr, self.child_stderr = os.pipe()
        LIBC.fcntl(self.stdout, F_SETPIPE_SZ, PIPE_BYTES)
        self.open_pipes = [self.stdout, self.stderr]
        self.output_file = output_file
        self.remaining_bytes = output_limit  # negative once stdout has gone over the limit
        self.stderr_end = bytearray()
        os.ftruncate(output_file, 0)
        os.lseek(output_file, 0, os.SEEK_SET)

    def read(self, pipe: int) -> None:
        """Take what one of the open pipes holds, or close it if it has ended. This waits if it is empty."""
        data = os.read(pipe, 1 << 16)
        if not data:
            self.open_pipes.remove(pipe)
            os.close(pipe)
        elif pipe == self.stderr:
            self.stderr_end += data
            del self.stderr_end[:-STDERR_KEPT_BYTES]
        else:
            self.remaining_bytes -= len(data)
            while data and self.remaining_bytes >= 0:
                data = data[os.write(self.output_file, data) :]

    def finish(self) -> None:
        """Read both pipes to their ends. No process that could write to them may still be alive."""
        os.close(self.child_stdout)
        os.close(self.child_stderr)
        while self.open_pipes:
            self.read(self.open_pipes[0])


class Supervisor:
    """Runs one command at a time. Each one's stdout replaces the contents of `output_file`, a descriptor."""

    def __init__(self, output_file: int) -> None:
        self.output_file = output_file
        self.processes = ProcessTree()
        self.home = os.open(".", os.O_PATH)
        # SIGCHLD writes to this pipe, so that `_wait` returns as soon as the command ends.
        self.wakeup, alarm = os.pipe()
        os.set_blocking(alarm, False)
        signal.set_wakeup_fd(alarm, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda number, frame: None)

    def run(
        self,
        launch: tuple[list[str], str, str, dict[str, str], int],
        max_cpu: float,
        max_wall: float,
        max_memory: float,
        max_output: int,
    ) -> Reply:
        """Run a command until it ends or goes over a limit, and then kill whatever is left of it.

        `launch` holds the arguments of `_start` that follow the capture. Limits are in seconds and in bytes.
        """
        capture = Capture(self.output_file, max_output)
        reaped_before, started = _reaped_seconds(), perf_counter()
        try:
            pid = self._start(capture, *launch)
            cpu, peak, next_poll = 0.0, 0, started + POLL_SECONDS
            while True:
                is_within_limits = (
                    cpu <= max_cpu
                    and perf_counter() - started <= max_wall
                    and peak <= max_memory
                    and capture.remaining_bytes >= 0
                )
                if not is_within_limits:
                    os.kill(pid, signal.SIGKILL)
                ended, status, usage = os.wait4(pid, os.WNOHANG if is_within_limits else 0)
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
        cpu = max(cpu, _reaped_seconds() - reaped_before)
        excesses = {
            "output": capture.remaining_bytes < 0,
            "memory": peak > max_memory,
            "time": cpu > max_cpu,
            "wall": elapsed > max_wall,
        }
        exceeded = next((name for name, excess in excesses.items() if excess), "")
        return exceeded, os.waitstatus_to_exitcode(status), cpu, elapsed, peak, bytes(capture.stderr_end)

    def _start(
        self,
        capture: Capture,
        command: list[str],
        input_path: str,
        folder: str,
        variables: dict[str, str],
        stack_bytes: int,
    ) -> int:
        """Start the command and return its pid. With `stack_bytes` of 0, its stack keeps our own limit.

        posix_spawn can set neither a folder nor a limit, so we take on both for a moment, for it to inherit.
        """
        soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_STACK)
        with open(input_path, "rb", buffering=0) as source:
            streams = source.fileno(), capture.child_stdout, capture.child_stderr
            try:
                os.chdir(folder or self.home)
                if stack_bytes:
                    allowed = (
                        stack_bytes if hard_limit < 0 else min(stack_bytes, hard_limit)
                    )  # -1 is unlimited
                    resource.setrlimit(resource.RLIMIT_STACK, (allowed, hard_limit))
                return os.posix_spawnp(
                    command[0],
                    command,
                    {**os.environ, **variables},
                    file_actions=[(os.POSIX_SPAWN_DUP2, ours, theirs) for theirs, ours in enumerate(streams)],
                    setpgroup=0,
                    setsigdef=(*IGNORED_SIGNALS, signal.SIGPIPE, signal.SIGXFSZ),
                )
            finally:
                resource.setrlimit(resource.RLIMIT_STACK, (soft_limit, hard_limit))
                os.chdir(self.home)

    def _wait(self, capture: Capture) -> None:
        """Wait for output, a child's end or one tick. Raise EOFError if the judge has gone."""
        for ready in select.select([0, self.wakeup, *capture.open_pipes], [], [], POLL_SECONDS)[0]:
            if ready == 0:
                raise EOFError
            if ready == self.wakeup:
                os.read(ready, 4096)
            else:
                capture.read(ready)


def main() -> None:
    """Answer requests until the judge closes our stdin or dies."""
    for number in IGNORED_SIGNALS:  # the judge gets these too, and we end when it does
        signal.signal(number, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for descriptor in sys.argv[1:]:
        os.set_inheritable(int(descriptor), False)  # noqa: FBT003 (it takes no keywords)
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
