"""A temporary folder that goes away however the judge ends."""

import os
import subprocess
import tempfile
from threading import Lock

# A script that waits for the end of its stdin, and then removes a folder, however deep it is.
SWEEPER = 'read -r _; rm -rf -- "$0" 2>/dev/null; :'


class Workspace:
    """Hands out temporary folders within a `with` block. It makes nothing until the first is asked for.

    A separate process, the sweeper, reads from a pipe whose other end is `lifeline`. It removes the folders
    once every process that holds `lifeline` has closed it or died, so it works even if the judge is killed.
    """

    def __init__(self) -> None:
        self._watched, self.lifeline = os.pipe()
        self._root = ""
        self._sweeper: subprocess.Popen[bytes] | None = None
        self._root_lock = Lock()

    def __enter__(self) -> "Workspace":
        return self

    def __exit__(self, *failure: object) -> None:
        os.close(self.lifeline)
        os.close(self._watched)
        if self._sweeper:
            self._sweeper.wait()

    def new_folder(self) -> str:
        """Make an empty folder, and return its path. Any thread may call this."""
        with self._root_lock:
            if not self._root:
                self._root = tempfile.mkdtemp(prefix="knn-")
                command = ["/bin/sh", "-c", SWEEPER, self._root]
                self._sweeper = subprocess.Popen(command, stdin=self._watched, start_new_session=True)
        return tempfile.mkdtemp(dir=self._root)
