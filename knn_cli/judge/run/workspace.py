"""A temporary folder that goes away however the judge ends."""

import os
import subprocess
import sys
import tempfile
from threading import Lock

SWEEPER = "import sys; sys.stdin.read(); import shutil; shutil.rmtree(sys.argv[1], ignore_errors=True)"


class Workspace:
    """A sweeper removes the folder once every process that holds `lifeline` has closed it or died."""

    def __init__(self) -> None:
        self._watched, self.lifeline = os.pipe()
        self._root = ""
        self._sweeper: subprocess.Popen[bytes] | None = None
        self._opening = Lock()

    def __enter__(self) -> "Workspace":
        return self

    def __exit__(self, *failure: object) -> None:
        os.close(self.lifeline)
        os.close(self._watched)
        if self._sweeper:
            self._sweeper.wait()

    def new_folder(self) -> str:
        with self._opening:
            if not self._root:
                self._root = tempfile.mkdtemp(prefix="knn-")
                command = [sys.executable, "-I", "-S", "-c", SWEEPER, self._root]
                self._sweeper = subprocess.Popen(command, stdin=self._watched, start_new_session=True)
        return tempfile.mkdtemp(dir=self._root)
