"""The names under which Python and Go files are saved, where the author's own would not work."""

import posixpath
import re
import sys

from knn_cli.judge.languages.language import Files


def python_path(path: str, files: Files) -> str:
    """Return the path, unless it is the only file's and would hide a module, as `heapq.py` does."""
    stem = posixpath.splitext(posixpath.basename(path))[0]
    imports_itself = re.search(rb"(?:import|from)\s+%b\b" % re.escape(stem.encode()), files[path])
    return "solution.py" if len(files) == 1 and (imports_itself or stem in sys.stdlib_module_names) else path


def go_path(path: str, files: Files) -> str | None:
    """Return a path that `go build` accepts. It is fussy about names, and about a go.mod's version."""
    if posixpath.basename(path) == "go.mod":
        return path if len({posixpath.dirname(other) for other in files}) > 1 else None
    is_refused = re.search(r"(^|/)[^\w/][^/]*$|(^|/)_[^/]*$|_test\.go$|@", path) or not path.endswith(".go")
    return "main.go" if len(files) == 1 and is_refused else path
