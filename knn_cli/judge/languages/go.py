"""What Go needs that other languages do not: file names that `go build` accepts."""

import posixpath
import re

from knn_cli.judge.languages.language import Files

PLAIN_NAME = re.compile(r"[^\W_][^@]*(?<!_test)\.go")


def buildable_path(path: str, files: Files) -> str | None:
    """Return the path, or main.go for a lone file whose name Go would skip or refuse.

    A go.mod is left out unless packages in other folders need it, since it may demand a newer Go.
    """
    name = posixpath.basename(path)
    if name == "go.mod":
        return path if len({posixpath.dirname(other) for other in files}) > 1 else None
    return path if len(files) > 1 or PLAIN_NAME.fullmatch(name) else "main.go"
