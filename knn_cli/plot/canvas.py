"""The look that all pictures share, and their way into a file."""

import warnings
from typing import BinaryIO

from matplotlib import rcParams
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.text import Text

from knn_cli.plot.fonts import families_for

NAMED_TICKS = "named ticks"  # the id of an axis whose ticks are the user's text

rcParams.update(
    {
        "text.parse_math": False,  # labels are the user's text
        "text.usetex": False,
        "svg.fonttype": "none",  # the viewer's fonts may have letters that ours lack
        "svg.hashsalt": "knn",  # the same picture is the same bytes
        "axes.spines.top": False,
        "axes.spines.right": False,
    }
)


def new_figure(width: float, height: float) -> Figure:
    """Return an empty figure of that size in inches, which lays itself out."""
    return Figure(figsize=(width, height), dpi=120, layout="constrained")


def short_label(label: str, max_length: int = 20) -> str:
    """Return the user's text, cut to `max_length` letters and with `?` for any that cannot be printed."""
    text = "".join(letter if letter.isprintable() else "?" for letter in label)
    return text if len(text) <= max_length else text[: max_length - 3] + "..."


def render(figure: Figure, output: BinaryIO, picture_format: str) -> str:
    """Write the figure as "png" or "svg", and return the letters that no installed font could draw.

    A PNG shows their code points instead. An SVG leaves them to its viewer's fonts, so none are returned.
    """
    texts = figure.findobj(Text)
    families, lacking = families_for({letter for text in texts for letter in text.get_text()})
    is_vector = picture_format == "svg"
    stand_ins = {ord(letter): f"<{ord(letter):X}>" for letter in lacking if not is_vector}
    for text in texts:
        text.set_fontfamily([*families, "sans-serif"] if is_vector else families)
        text.set_text(text.get_text().translate(stand_ins))
    for axis in figure.findobj(Axis):
        if stand_ins and axis.get_gid() == NAMED_TICKS:  # their texts are made afresh in drawing
            axis.set_ticklabels([label.get_text().translate(stand_ins) for label in axis.get_ticklabels()])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of glyphs that an SVG's layout lacks
        figure.savefig(output, format=picture_format, metadata={"Date": None} if is_vector else None)
    return "".join(map(chr, sorted(stand_ins)))
