"""Reads a whole input into memory, and writes sets of new files."""

import os

from knn_cli.cli.output_file import Uninterrupted
from knn_cli.cli.streams import open_input, open_raw
from knn_cli.formats.scan.binary import read_block, read_text


def read_input(path: str) -> bytes:
    """Return all the text of that file, or of stdin for `-`, unpacked. Raise InputError if it is binary."""
    with open_input(path) as source:
        return read_text(read_block(source), source)


def read_output(path: str) -> bytes:
    """Return the very bytes that a program printed to that file, or to stdin for `-`."""
    with open_raw(path) as source:
        return source.read()


def write_new_files(contents: dict[str, bytes]) -> None:
    """Write each path's bytes to a new file, making folders as needed.

    Nothing is overwritten. If any file cannot be written, those before it are removed, and OSError is raised.
    """
    written = []
    with Uninterrupted():
        try:
            for path, content in contents.items():
                os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
                with open(path, "xb") as output:
                    written.append(path)
                    output.write(content)
        except OSError:
            for path in written:
                os.remove(path)
            raise
