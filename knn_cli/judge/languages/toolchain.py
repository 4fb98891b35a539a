"""Finds a language's tools on this machine, and the files that they need."""

import os
import re
import shlex
import shutil
import subprocess
from functools import cache
from glob import glob
from typing import NamedTuple

from knn_cli.core.errors import KnnError
from knn_cli.judge.languages.language import Tool

PATH_IN_FLAG = re.compile(r"(?:-[IL]|-isystem|--sysroot=)?(/.+)")


class InstalledTool(NamedTuple):
    """A tool that has been found."""

    words: list[str]  # the program's absolute path, and any flags
    paths: list[str]  # the files and folders that it reads, besides the system's


@cache
def installed(tool: Tool) -> InstalledTool:
    """Find the tool, which may mean running it once, unconfined. Raise KnnError if it is not installed."""
    program, *flags = shlex.split(os.environ.get(tool.variable, "")) or [tool.usual]
    advice = f"install it, or name another in the variable {tool.variable}"
    if not (found := shutil.which(program)):
        raise KnnError(f"cannot find {program}; {advice}")
    program, paths = os.path.abspath(found), []
    if tool.locate:
        asked = subprocess.run([program, *flags, *tool.locate], stdin=subprocess.DEVNULL, capture_output=True)
        if asked.returncode or not asked.stdout.strip():
            raise KnnError(f"{program} does not work; {advice}")
        place, *paths = os.fsdecode(asked.stdout).splitlines()
        program = os.path.join(place, "bin", tool.usual) if os.path.isdir(place) else place
        flags = [flag for flag in flags if flag.startswith("-")]  # other words were for the stand-in
    for path in {program, os.path.realpath(program)}:
        paths.append(path)
        installation, folder = os.path.split(os.path.dirname(path))
        if folder == "bin":
            parts = (part for pattern in tool.parts.split() for part in glob(pattern, root_dir=installation))
            paths += (os.path.join(installation, part) for part in parts)
    paths += (named[1] for flag in flags if (named := PATH_IN_FLAG.fullmatch(flag)))
    return InstalledTool([program, *flags], paths)
