"""Decides which files a confined submission may use. The supervisor enforces it."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from glob import glob

import knn_cli
from knn_cli.core.errors import KnnError
from knn_cli.core.observer import Observer
from knn_cli.judge.supervisor import confinement
from knn_cli.judge.supervisor.landlock import LIST, READ, READ_FILE, TRUNCATE, WRITE, WRITE_FILE

Rights = dict[str, int]  # Landlock's, by path

# Of /etc only what runtimes read, since the rest may hold passwords and keys.
SYSTEM = """
    /usr /bin /sbin /lib* /nix/store /gnu/store /snap /proc /sys /dev/zero /dev/random /dev/urandom
    /etc/ld.so.* /etc/ld-musl-* /etc/passwd /etc/group /etc/nsswitch.conf /etc/hosts /etc/hostname
    /etc/localtime /etc/timezone /etc/os-release /etc/mime.types /etc/crypto-policies
    /etc/ssl/openssl.* /etc/pki/tls/openssl.* /etc/java* /etc/python* /etc/clang*
"""
NULL_DEVICE = {os.devnull: READ_FILE | WRITE_FILE | TRUNCATE}
CANNOT_CONFINE = "this system cannot confine submissions, which takes Landlock on Linux 6.2 or later"


class Sandbox:
    """The rule for files: read the system and one's toolchain, but nothing at or beneath a private path.

    A toolchain that lies beneath a private path, as in the home folder, can still be read.
    """

    def __init__(self, private_paths: Iterable[str]) -> None:
        # knn itself is private too, since it would give the answers.
        usual = [os.path.expanduser("~"), tempfile.gettempdir(), "/usr/src", *knn_cli.__path__]
        self._private = {os.path.realpath(path) for path in {*usual, *map(_private_place, private_paths)}}
        self._system = self.readable(path for pattern in SYSTEM.split() for path in glob(pattern))

    def readable(self, paths: Iterable[str]) -> Rights:
        """Return the rights to read those files and folders, except for what is private within them."""
        return {
            path: rights for root in paths for path, rights in self._around_private(os.path.realpath(root))
        }

    def rights(self, toolchain: Rights, readable_folder: str, scratch: str) -> Rights:
        """Return all the rights of a run that reads one folder of ours besides, and writes one."""
        return self._system | toolchain | NULL_DEVICE | {readable_folder: READ, scratch: WRITE}

    def _around_private(self, root: str) -> Iterator[tuple[str, int]]:
        """Yield rights that cover the root but for the private paths in it, as Landlock has no exceptions."""
        if root in self._private:
            return
        if not any(path.startswith(os.path.join(root, "")) for path in self._private):
            yield root, READ
            return
        yield root, LIST  # an interpreter lists a folder to find its modules
        for entry in os.scandir(root):
            if not entry.is_symlink():
                yield from self._around_private(entry.path)


def _private_place(path: str) -> str:
    """Return the folder that is private if the path is: itself, or the one that really holds the file."""
    if os.path.islink(path):
        path = os.path.realpath(path)
    return path if os.path.isdir(path) else os.path.dirname(path)


def sandbox_if_possible(
    private_paths: Iterable[str], observer: Observer, *, is_for_many: bool
) -> Sandbox | None:
    """Return a sandbox. If the system can make none, note that for one submission and refuse many."""
    if confinement.is_available():
        return Sandbox(private_paths)
    if is_for_many:
        raise KnnError(f"{CANNOT_CONFINE}; --no-sandbox runs them as you, with your files and your network")
    observer.note(f"{CANNOT_CONFINE}; this one runs as you, with your files and your network")
    return None
