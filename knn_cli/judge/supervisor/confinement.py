"""Starts commands in a sandbox.

Landlock, seccomp and capabilities all belong to a thread, and pass to its children. So one thread is confined
once and then starts every run, which costs a run nothing, while the supervisor's main thread stays free.
"""

import os
import struct
from collections.abc import Callable
from queue import SimpleQueue
from threading import Thread, get_native_id

from . import landlock, seccomp
from .system_calls import call

PR_SET_DUMPABLE, PR_SET_NO_NEW_PRIVS = 4, 38
CAPABILITY_VERSION = 0x20080522
# A Python that was built for old systems, as conda's is, lacks these and memfd_create.
MFD_CLOEXEC, MFD_ALLOW_SEALING, F_ADD_SEALS, SEALS_AGAINST_WRITING = 1, 2, 1033, 2 | 4 | 8


def is_available() -> bool:
    """Return whether this kernel and processor can confine a command."""
    return landlock.version() >= landlock.MIN_VERSION and os.uname().machine in seccomp.PROCESSORS


class ConfinedThread:
    """A thread whose children have only those Landlock rights. Making one raises OSError if that fails."""

    def __init__(self, rights_by_path: dict[str, int]) -> None:
        self.rights_by_path = rights_by_path
        self._jobs: SimpleQueue[Callable[[], int] | None] = SimpleQueue()
        self._outcomes: SimpleQueue[int | Exception] = SimpleQueue()
        Thread(target=self._serve, daemon=True).start()
        self.run(self._confine)

    def run(self, job: Callable[[], int]) -> int:
        """Do the job on this thread, and return or raise what it does."""
        self._jobs.put(job)
        outcome = self._outcomes.get()
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def close(self) -> None:
        """Let the thread end."""
        self._jobs.put(None)

    def _serve(self) -> None:
        while job := self._jobs.get():
            try:
                self._outcomes.put(job())
            except Exception as error:
                self._outcomes.put(error)

    def _confine(self) -> int:
        # The thread is inside its children's sandbox, so Landlock does not shield it from them. Being
        # undumpable keeps them out of its memory, and the filter keeps their signals away.
        call("prctl", PR_SET_DUMPABLE, 0, 0, 0, 0)
        call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        scopes_signals = landlock.version() >= landlock.SCOPES_VERSION
        landlock.restrict_thread(self.rights_by_path, scopes_signals=scopes_signals)
        seccomp.restrict_thread([os.getpid(), get_native_id()] if scopes_signals else None)
        return call("capset", struct.pack("II", CAPABILITY_VERSION, 0), bytes(24))  # root keeps no privilege


def sealed_copy(source: int) -> int:
    """Return a descriptor of a read-only copy of that open file, in memory.

    A confined command may open the copy again as /dev/stdin, and learns nothing of where the test lies.
    """
    copy = call("memfd_create", b"input", MFD_CLOEXEC | MFD_ALLOW_SEALING)
    while block := os.read(source, 1 << 16):
        os.write(copy, block)
    os.lseek(copy, 0, os.SEEK_SET)
    call("fcntl", copy, F_ADD_SEALS, SEALS_AGAINST_WRITING)
    return copy
