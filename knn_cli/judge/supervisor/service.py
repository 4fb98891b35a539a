"""The supervisor's main loop, which runs one command for each request.

A request is a marshalled tuple on stdin, of the arguments of `Supervisor.run`. It is answered on stdout with
a marshalled `Reply`, or with a message if the command could not start. The end of stdin means that the judge
has ended or died. The process's arguments are open descriptors that commands must not inherit, and the first
is the file that their stdout is copied to.
"""

import marshal
import os
import resource
import select
import signal
import sys
from time import perf_counter

from .capture import Capture
from .confinement import ConfinedThread, sealed_copy
from .process_tree import ProcessTree, reaped_seconds
from .system_calls import LIBC

# The command, the path of its stdin, its folder, its stack's bytes, and the variables of its environment. The
# last item holds its Landlock rights by path, or is None for a command that is not confined.
Launch = tuple[list[str], str, str, int, dict[str, str], dict[str, int] | None]
# The fields of runner.Execution, but for the output: the limit exceeded if any, the exit code, CPU seconds,
# wall seconds, peak bytes and the end of stderr.
Reply = tuple[str, int, float, float, int, bytes]

POLL_SECONDS = 0.01  # the kernel counts CPU time in such ticks
IGNORED_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Meter:
    """What one run has used so far, as far as readings at intervals show."""

    def __init__(self, processes: ProcessTree) -> None:
        self.cpu_seconds = 0.0
        self.asleep_seconds = 0.0  # in which no thread wanted a core, so a busy machine adds none
        self.peak_bytes = 0
        self._processes = processes
        self._last_reading = perf_counter()
        self._was_asleep = False

    def read_if_due(self) -> None:
        """Take a reading, unless the last one is recent."""
        if perf_counter() - self._last_reading < POLL_SECONDS:
            return
        cpu_seconds, self.peak_bytes, is_asleep = self._processes.usage(self.peak_bytes)
        self.cpu_seconds = max(self.cpu_seconds, cpu_seconds)
        now = perf_counter()
        if is_asleep and self._was_asleep:
            self.asleep_seconds += now - self._last_reading
        self._last_reading, self._was_asleep = now, is_asleep


class Supervisor:
    """Runs one command at a time. Each one's stdout is written over `output_file`, a descriptor."""

    def __init__(self, output_file: int) -> None:
        self.output_file = output_file
        self.processes = ProcessTree()
        self.home = os.open(".", os.O_PATH)
        self.environment = dict(os.environ)
        self.confined: ConfinedThread | None = None  # the latest, which serves while the rights stay the same
        # SIGCHLD writes to this pipe, so that `_wait` returns as soon as the command ends.
        self.wakeup, alarm = os.pipe()
        os.set_blocking(alarm, False)
        signal.set_wakeup_fd(alarm, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda number, frame: None)

    def run(
        self, launch: Launch, max_cpu: float, max_with_sleep: float, max_memory: float, max_output: int
    ) -> Reply:
        """Run a command until it ends or goes over a limit, and then kill whatever is left of it.

        Limits are in seconds and in bytes. `max_with_sleep` bounds the sum of its CPU time and its time
        asleep.
        """
        capture = Capture(self.output_file, max_output)
        reaped_before, started, used = reaped_seconds(), perf_counter(), Meter(self.processes)

        def exceeded() -> str:
            excesses = {
                "output": capture.remaining_bytes < 0,
                "memory": used.peak_bytes > max_memory,
                "time": used.cpu_seconds > max_cpu,
                "sleep": used.cpu_seconds + used.asleep_seconds > max_with_sleep,
            }
            return next((name for name, excess in excesses.items() if excess), "")

        try:
            pid, ended = self._start(capture, *launch), 0
            while not ended:
                self._wait(capture)
                used.read_if_due()
                if excess := exceeded():
                    os.kill(pid, signal.SIGKILL)
                ended, status, usage = os.wait4(pid, 0 if excess else os.WNOHANG)
            elapsed = perf_counter() - started
        finally:
            self.processes.kill_all()
            capture.finish()
        used.peak_bytes = max(used.peak_bytes, usage.ru_maxrss * 1024)
        used.cpu_seconds = max(used.cpu_seconds, reaped_seconds() - reaped_before)
        exit_code = os.waitstatus_to_exitcode(status)
        return exceeded(), exit_code, used.cpu_seconds, elapsed, used.peak_bytes, bytes(capture.stderr_end)

    def _start(
        self,
        capture: Capture,
        command: list[str],
        input_path: str,
        folder: str,
        stack_bytes: int,
        variables: dict[str, str],
        rights_by_path: dict[str, int] | None,
    ) -> int:
        """Start the command and return its pid. With `stack_bytes` of 0, its stack keeps our own limit.

        posix_spawn can set neither a folder nor a limit, so we take on both for a moment, for it to inherit.
        """

        def spawn(stdin: int, environment: dict[str, str]) -> int:
            streams = stdin, capture.child_stdout, capture.child_stderr
            return os.posix_spawnp(
                command[0],
                command,
                environment,
                file_actions=[(os.POSIX_SPAWN_DUP2, ours, theirs) for theirs, ours in enumerate(streams)],
                setpgroup=0,
                setsigdef=(*IGNORED_SIGNALS, signal.SIGPIPE, signal.SIGXFSZ),
            )

        soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_STACK)
        with open(input_path, "rb", buffering=0) as source:
            try:
                os.chdir(folder or self.home)
                if stack_bytes:
                    is_unlimited = hard_limit == resource.RLIM_INFINITY
                    allowed = stack_bytes if is_unlimited else min(stack_bytes, hard_limit)
                    resource.setrlimit(resource.RLIMIT_STACK, (allowed, hard_limit))
                if rights_by_path is None:
                    return spawn(source.fileno(), self.environment | variables)
                with open(sealed_copy(source.fileno()), "rb", buffering=0) as copy:
                    return self._thread_with(rights_by_path).run(lambda: spawn(copy.fileno(), variables))
            finally:
                resource.setrlimit(resource.RLIMIT_STACK, (soft_limit, hard_limit))
                os.chdir(self.home)

    def _thread_with(self, rights_by_path: dict[str, int]) -> ConfinedThread:
        if self.confined and self.confined.rights_by_path == rights_by_path:
            return self.confined
        previous, self.confined = self.confined, ConfinedThread(rights_by_path)
        if previous:
            previous.close()
        return self.confined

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
    try:
        supervisor = Supervisor(int(sys.argv[1])) if hasattr(LIBC, "prctl") else None
    except OSError:  # an emulation of Linux may have the function without the call
        supervisor = None
    try:
        while True:
            request = marshal.load(sys.stdin.buffer)
            marshal.dump(_reply(supervisor, request), sys.stdout.buffer)
            sys.stdout.buffer.flush()
    except (EOFError, BrokenPipeError):
        os._exit(0)


def _reply(supervisor: Supervisor | None, request: tuple[Launch, float, float, float, int]) -> Reply | str:
    if not supervisor:
        return "running other programs needs Linux, and this system has no working prctl"
    try:
        return supervisor.run(*request)
    except OSError as error:
        return f"cannot run {error.filename or request[0][0][0]}: {error.strerror}"
