"""The base class of the judge formats: the inputs, in the style of online judges, that start with counts."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from knn_cli.core.dataset import Problem
    from knn_cli.formats.scan.stream import TokenStream


class InputFormat:
    """One judge format, with what is needed to recognise it and to read it. `registry.py` lists them."""

    command: str  # the subcommand that solves it
    title: str  # its name in messages
    header: str  # the names of the first line's numbers, which begin with the count and the dimension
    has_outcomes: bool  # whether each reference row ends in a label or a target

    def line_widths(self, dims: float) -> tuple[float, float]:
        """Return the number of tokens in each reference row, and in the line that follows those rows."""
        raise NotImplementedError

    def read(self, stream: TokenStream, *, regress: bool) -> Iterator[Problem]:
        """Yield the stream's problems, reading each only when it is asked for. Raise InputError at a fault.

        With `regress`, the outcomes are read as targets and not as labels.
        """
        raise NotImplementedError
