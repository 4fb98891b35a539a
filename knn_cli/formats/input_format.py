"""What every judge format offers."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from knn_cli.core.dataset import Problem
    from knn_cli.formats.scan.stream import TokenStream


class InputFormat:
    command: str  # that solves it
    title: str
    header: str  # the names of the first line's numbers, which begin with the count and the dimension
    has_outcomes: bool

    def line_widths(self, dims: float) -> tuple[float, float]:
        """The tokens in each row below the header, and in the line after those rows."""
        raise NotImplementedError

    def read(self, stream: TokenStream, *, regress: bool) -> Iterator[Problem]:
        raise NotImplementedError
