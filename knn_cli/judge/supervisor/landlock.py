"""Limits the files that a thread and its children may use, and whom they may signal. See landlock(7)."""

import os
import struct
import sys

from .system_calls import call

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446  # the same on every processor
ASK_VERSION, RULE_PATH_BENEATH = 1, 1
MIN_VERSION = 3  # of Linux 6.2; before it, any file could be truncated
SCOPES_VERSION = 6  # of Linux 6.12, the first that can keep signals inside
SCOPE_SIGNAL = 1 << 1

EXECUTE, WRITE_FILE, READ_FILE, READ_DIR = 1 << 0, 1 << 1, 1 << 2, 1 << 3
TRUNCATE = 1 << 14
FILE_RIGHTS = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE  # the others apply only to folders
# What a path may be allowed: to list it, to read and run what is in it, or all that MIN_VERSION can forbid.
LIST, READ, WRITE = READ_DIR, EXECUTE | READ_FILE | READ_DIR, (1 << 15) - 1


def version() -> int:
    """Return the version of Landlock that the kernel offers, or 0 if it has none or has it turned off."""
    try:
        return call("syscall", CREATE_RULESET, None, 0, ASK_VERSION) if sys.platform == "linux" else 0
    except OSError:
        return 0


def restrict_thread(rights_by_path: dict[str, int], *, scopes_signals: bool) -> None:
    """Forbid this thread every file but those at or beneath the paths, which need not exist.

    With `scopes_signals`, it can signal only itself and its descendants. The thread must have given up
    gaining privileges already.
    """
    handled = struct.pack("3Q", WRITE, 0, SCOPE_SIGNAL if scopes_signals else 0)
    ruleset = call("syscall", CREATE_RULESET, handled, len(handled), 0)
    try:
        for path, rights in rights_by_path.items():
            if os.path.exists(path):
                _allow(ruleset, path, rights if os.path.isdir(path) else rights & FILE_RIGHTS)
        call("syscall", RESTRICT_SELF, ruleset, 0)
    finally:
        os.close(ruleset)


def _allow(ruleset: int, path: str, rights: int) -> None:
    descriptor = os.open(path, os.O_PATH)
    try:
        call("syscall", ADD_RULE, ruleset, RULE_PATH_BENEATH, struct.pack("=Qi", rights, descriptor), 0)
    finally:
        os.close(descriptor)
