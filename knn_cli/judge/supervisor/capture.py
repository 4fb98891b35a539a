"""Collects what a command prints."""

import os

from .system_calls import LIBC

STDERR_KEPT_BYTES = 1 << 17  # enough for a stack overflow's trace and the line above it
F_SETPIPE_SZ = 1031
PIPE_BYTES = 1 << 20  # a large pipe spares the command from waiting for us


class Capture:
    """The pipes of one command. It keeps stdout in a file, up to a limit, and the end of stderr in memory.

    The file is written over from its start, as truncating it is slow. Its position marks the output's end.
    """

    def __init__(self, output_file: int, output_limit: int) -> None:
        self.stdout, self.child_stdout = os.pipe()
        self.stderr, self.child_stderr = os.pipe()
        LIBC.fcntl(self.stdout, F_SETPIPE_SZ, PIPE_BYTES)  # which may fail, and then only costs time
        self.open_pipes = [self.stdout, self.stderr]
        self.output_file = output_file
        self.remaining_bytes = output_limit  # negative once stdout has gone over the limit
        self.stderr_end = bytearray()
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
