"""The two sides of a comparison, knn and its rivals, and the inputs that they run on.

A *peer* is a rival that is built on another library. A rival may also be knn itself, run in another way.
"""

import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from measure import Side

HERE = Path(__file__).parent
WORK = HERE.parent.parent / ".build" / "bench"
KNN = str(Path(sys.executable).with_name("knn"))
NANOFLANN = WORK / "nanoflann"
FASHION = Path("/usr/share/datasets/fashion-mnist")  # from Debian's dataset-fashion-mnist


class Row(NamedTuple):
    """One comparison, which becomes one row of a table."""

    name: str
    ours: Side
    rivals: list
    target: float | None  # the ratio to reach: the fastest rival's time over ours
    check: list | None = None  # options for `knn check`, if the outputs should agree
    clock: str = "seconds"  # the field of Timing that is compared
    show_all: bool = False  # whether to show every rival's time, and not only the fastest's


def made(name, script, *arguments):
    """Return the path of the input of that name, which the script makes from those arguments if need be."""
    path = WORK / name
    if not path.exists():
        subprocess.run([sys.executable, HERE / script, path, *map(str, arguments)], check=True)
    return path


def input_file(kind, *size):
    """Return the path of the input that `inputs.py` makes from those arguments."""
    return made("-".join(map(str, (kind, *size))) + ".in", "inputs.py", kind, *size)


def knn(path, *arguments, name="knn", **fields):
    """Return the side that runs knn with those arguments, and with the file at `path`, if any, on stdin."""
    return Side(name, [KNN, *map(str, arguments)], path, **fields)


def peers(names, command, path, *options, piped=False):
    """Return a side for each named peer, to run that command. nanoflann is left out unless it was built."""
    programs = {
        name: [NANOFLANN] if name == "nanoflann" else [sys.executable, HERE / "python_peer.py", name]
        for name in names
    }
    present = (name for name in names if name != "nanoflann" or NANOFLANN.exists())
    return [
        Side(
            name,
            [*programs[name], command, *options],
            path,
            exact=name not in ("faiss", "panorama"),
            piped=piped,
        )
        for name in present
    ]
