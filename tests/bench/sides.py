"""The two sides of a row: knn and its peers."""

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
    name: str
    ours: Side
    rivals: list
    target: float | None  # the fastest rival's time over ours
    check: list | None = None  # options for `knn check`, if the outputs should agree
    clock: str = "seconds"  # a field of Timing
    show_all: bool = False


def made(form, *size):
    path = WORK / ("-".join(map(str, (form, *size))) + ".in")
    if not path.exists():
        subprocess.run([sys.executable, HERE / "inputs.py", path, form, *map(str, size)], check=True)
    return path


def knn(path, *arguments, name="knn", **fields):
    return Side(name, [KNN, *map(str, arguments)], path, **fields)


def peers(names, form, path, *options, piped=False):
    commands = {
        name: [NANOFLANN] if name == "nanoflann" else [sys.executable, HERE / "python_peer.py", name]
        for name in names
    }
    present = (name for name in names if name != "nanoflann" or NANOFLANN.exists())
    return [
        Side(name, [*commands[name], form, *options], path, name not in ("faiss", "panorama"), piped)
        for name in present
    ]
