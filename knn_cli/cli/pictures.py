"""What the commands that draw share. matplotlib is optional, so only `knn_cli.plot` imports it."""

import os
from importlib.util import find_spec
from typing import TYPE_CHECKING

from knn_cli.cli.output_file import open_output
from knn_cli.core.errors import KnnError, quoted
from knn_cli.core.observer import Observer

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _picture_format(path: str) -> str:
    return os.path.splitext(path)[1][1:].lower()


def picture_path(path: str) -> str:
    """Return the path if it names a kind of picture that can be written, or else raise ValueError."""
    if _picture_format(path) not in ("png", "svg"):
        raise ValueError("the name must end in .png or .svg")
    return path


def require_matplotlib() -> None:
    """Raise KnnError, saying how to install matplotlib, if it is missing. This does not import it."""
    if find_spec("matplotlib") is None:
        raise KnnError(
            'pictures need matplotlib: `pip install ".[plot]"` in the checkout, or `pip install matplotlib`'
        )


def save_picture(figure: "Figure", path: str, observer: Observer) -> None:
    """Write the figure in the format that the path ends in, and note any characters that no font has."""
    from knn_cli.plot.canvas import render

    with open_output(path) as output:
        lacking = render(figure, output, _picture_format(path))
    if lacking:
        observer.note(
            f"no installed font has {quoted(lacking)}, so code points stand in; "
            "install one, such as Noto Sans CJK, or write .svg"
        )
