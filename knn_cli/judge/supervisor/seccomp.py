"""Forbids a thread and its children the system calls that reach past Landlock. See seccomp(2)."""

import ctypes
import errno
import os
import struct

from .system_calls import call

PR_SET_SECCOMP, SECCOMP_MODE_FILTER = 22, 2
# Each processor's mark in a system call's data, and its place in the pairs of numbers below.
PROCESSORS = {"x86_64": (0xC000003E, 0), "aarch64": (0xC00000B7, 1)}
X32_CALLS = 0x40000000  # on x86-64, numbers from here on are a second set of system calls

# These fail with EPERM.
REFUSED = {
    # The network, and local servers. A ring of io_uring could open sockets too.
    "socket": (41, 198), "io_uring_setup": (425, 425),
    # Signals that name no pid, and so could not be told apart by one.
    "pidfd_send_signal": (424, 424),
    # Priorities, which would slow other programs down, or let a run linger.
    "setpriority": (141, 140), "sched_setscheduler": (144, 119), "sched_setattr": (314, 274),
    "ioprio_set": (251, 30),
    # Stores that are not files, which outlive a run and may be the user's.
    "shmget": (29, 194), "shmat": (30, 196), "shmctl": (31, 195),
    "msgget": (68, 186), "msgsnd": (69, 189), "msgrcv": (70, 188), "msgctl": (71, 187),
    "semget": (64, 190), "semop": (65, 193), "semtimedop": (220, 192), "semctl": (66, 191),
    "mq_open": (240, 180), "mq_unlink": (241, 181),
    "add_key": (248, 217), "request_key": (249, 218), "keyctl": (250, 219),
}  # fmt: skip
# Landlock does not guard a file's mode, owner, times or attributes. These do nothing and report success,
# because linkers and file copies make them as a matter of course.
IGNORED = {
    "chmod": (90, None), "fchmod": (91, 52), "fchmodat": (268, 53), "fchmodat2": (452, 452),
    "chown": (92, None), "fchown": (93, 55), "lchown": (94, None), "fchownat": (260, 54),
    "utime": (132, None), "utimes": (235, None), "futimesat": (261, None), "utimensat": (280, 88),
    "setxattr": (188, 5), "lsetxattr": (189, 6), "fsetxattr": (190, 7), "setxattrat": (463, 463),
    "removexattr": (197, 14), "lremovexattr": (198, 15), "fremovexattr": (199, 16),
    "removexattrat": (466, 466), "file_setattr": (469, 469),
}  # fmt: skip
# The first argument of each of these is a pid, or 0 for the caller or its group.
SIGNALLING = {
    "kill": (62, 129), "tkill": (200, 130), "tgkill": (234, 131),
    "rt_sigqueueinfo": (129, 138), "rt_tgsigqueueinfo": (297, 240),
}  # fmt: skip
LIMITING = {"prlimit64": (302, 261), "sched_setaffinity": (203, 122)}
FCNTL, F_SETOWN, F_SETOWN_EX = (72, 25), 8, 15
IOCTL, FIOSETOWN, SIOCSPGRP = (16, 29), 0x8901, 0x8902
SETPGID = (109, 154)
SOCKETPAIR, SOCK_TYPE_MASK, SOCK_STREAM, SOCK_SEQPACKET = (53, 199), 0xF, 1, 5

# Classic BPF, and the offsets of what it reads. Of an argument it reads the low 32 bits.
LOAD, AND, JUMP_IF_EQUAL, JUMP_IF_AT_LEAST, RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
NUMBER, PROCESSOR, FIRST_ARGUMENT, SECOND_ARGUMENT = 0, 4, 16, 24
ALLOW, IGNORE, REFUSE = 0x7FFF0000, 0x50000, 0x50000 | errno.EPERM


def restrict_thread(unreachable_pids: list[int] | None) -> None:
    """Install the filter on this thread, which must have given up gaining privileges already.

    The thread may not signal `unreachable_pids`. If that is None, it may signal only its own process group.
    """
    mark, column = PROCESSORS[os.uname().machine]
    only_itself = _by_argument(FIRST_ARGUMENT, [0], ALLOW, otherwise=REFUSE)
    if unreachable_pids is None:
        signalling = only_itself
    else:
        signalling = _by_argument(FIRST_ARGUMENT, unreachable_pids, REFUSE, otherwise=ALLOW)
    decisions: dict[tuple[int, int | None], bytes] = {
        **dict.fromkeys(REFUSED.values(), _instruction(RETURN, REFUSE)),
        **dict.fromkeys(IGNORED.values(), _instruction(RETURN, IGNORE)),
        **dict.fromkeys(SIGNALLING.values(), signalling),
        **dict.fromkeys(LIMITING.values(), only_itself),
        # A descriptor's owner is signalled when it is ready.
        FCNTL: _by_argument(SECOND_ARGUMENT, [F_SETOWN, F_SETOWN_EX], REFUSE, otherwise=ALLOW),
        IOCTL: _by_argument(SECOND_ARGUMENT, [FIOSETOWN, SIOCSPGRP], REFUSE, otherwise=ALLOW),
        # A process may start a group, but not join the supervisor's and so signal it as its own.
        SETPGID: _by_argument(SECOND_ARGUMENT, [0], ALLOW, otherwise=REFUSE),
        # Unlike the other kinds, a pair of datagram sockets can send to a server.
        SOCKETPAIR: _by_argument(
            SECOND_ARGUMENT, [SOCK_STREAM, SOCK_SEQPACKET], ALLOW, otherwise=REFUSE, mask=SOCK_TYPE_MASK
        ),
    }
    program = [
        _instruction(LOAD, PROCESSOR),
        _instruction(JUMP_IF_EQUAL, mark, skip_if_so=1),
        _instruction(RETURN, REFUSE),
        _instruction(LOAD, NUMBER),
        _instruction(JUMP_IF_AT_LEAST, X32_CALLS, skip_if_not=1),
        _instruction(RETURN, REFUSE),
        *(
            _if_equal(number, decision)
            for numbers, decision in decisions.items()
            if (number := numbers[column]) is not None
        ),
        _instruction(RETURN, ALLOW),
    ]
    _install(b"".join(program))


def _instruction(code: int, operand: int, skip_if_so: int = 0, skip_if_not: int = 0) -> bytes:
    return struct.pack("HBBI", code, skip_if_so, skip_if_not, operand)


def _if_equal(value: int, decision: bytes) -> bytes:
    """Return instructions that go into the decision if that value was loaded last, and else skip it."""
    return _instruction(JUMP_IF_EQUAL, value, skip_if_not=len(decision) // 8) + decision


def _by_argument(
    offset: int, values: list[int], action: int, otherwise: int, mask: int = 0xFFFFFFFF
) -> bytes:
    """Return instructions that take the action if the argument at that offset is one of the values."""
    tests = b"".join(_if_equal(value, _instruction(RETURN, action)) for value in values)
    return _instruction(LOAD, offset) + _instruction(AND, mask) + tests + _instruction(RETURN, otherwise)


def _install(program: bytes) -> None:
    memory = ctypes.create_string_buffer(program)
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(memory))
    call("prctl", PR_SET_SECCOMP, SECCOMP_MODE_FILTER, header, 0, 0)
