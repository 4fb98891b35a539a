"""Finds, measures and kills all the processes that a command has started, through /proc."""

import os
import resource
import signal

from .system_calls import call

PR_SET_CHILD_SUBREAPER = 36
# Fields of proc_pid_stat(5), counted from the one after the name.
STATE, PARENT, TIMES, VIRTUAL_BYTES, RESIDENT_PAGES = 0, 1, slice(11, 15), 20, 21


def _read_proc(pid: int, name: str) -> bytes:
    """Return that file of the process's folder in /proc, or nothing if the process has gone."""
    try:
        with open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""


def _status(pid: int, file: str = "stat") -> list[bytes]:
    """Return the fields that follow the name in one of the process's stat files, or none if it has gone."""
    return _read_proc(pid, file).rpartition(b")")[2].split()


def _is_runnable(pid: int) -> bool:
    """Return whether any thread of the process is on a core, or is waiting for one."""
    try:
        threads = os.listdir(f"/proc/{pid}/task")
    except OSError:
        return False
    return any(_status(pid, f"task/{thread}/stat")[:1] == [b"R"] for thread in threads)


def reaped_seconds() -> float:
    """Return the CPU time of all the descendants that have been waited for so far."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class ProcessTree:
    """This process's descendants. Making one has this process adopt their orphans, so none can slip away."""

    def __init__(self) -> None:
        call("prctl", PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        self.is_descendant: dict[int, bool] = {}  # what is known so far, by pid

    def members(self) -> list[int]:
        """Return the descendants' pids in ascending order, which as a rule puts parents first."""
        alive = {int(name) for name in os.listdir("/proc") if name.isdigit()}
        self.is_descendant = {pid: ours for pid, ours in self.is_descendant.items() if pid in alive}
        return sorted(pid for pid in alive if self._descends(pid))

    def usage(self, peak: int) -> tuple[float, int, bool]:
        """Return their CPU seconds, the larger of `peak` and their resident bytes, and whether all sleep.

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
        return ticks / os.sysconf("SC_CLK_TCK"), max(peak, resident), not any(map(_is_runnable, statuses))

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
