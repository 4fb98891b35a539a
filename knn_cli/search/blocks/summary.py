"""A few rows that stand for a whole base in the choice of its arithmetic, and in bounds on its rounding."""

import numpy as np

from knn_cli.core.arrays import Array, to_points
from knn_cli.core.limits import EXACT_INTEGERS
from knn_cli.core.points import Points
from knn_cli.core.stored_vectors import CACHED_VALUES
from knn_cli.search.exact.units import NOT_SHORT, decimal_places


class Summary:
    """What the arithmetic and the error models read of the rows that have been added, as four points.

    Two are the corners of the bounding box. One has a coordinate that reading may have rounded on each axis
    where any row does, and one has the most decimal places. Unless it `keeps_box`, the box stops growing
    once some decimal is not short, as the arithmetic is then settled.
    """

    def __init__(self, rows: Array, *, keeps_box: bool) -> None:
        self._keeps_box = keeps_box
        self._rows = np.tile(rows[0].astype(float), (4, 1))
        self._integer_axes = np.arange(rows.shape[1])
        self._places = 0
        self.add(rows)

    def points(self) -> Points:
        """Return the four points."""
        return to_points(self._rows)

    def add(self, block: Array) -> None:
        """Take in more rows."""
        step = CACHED_VALUES // block.shape[1] + 1
        for first in range(0, len(block), step):
            piece = block[first : first + step]
            if self._keeps_box or self._places != NOT_SHORT:
                lows, highs = self._rows[:2]
                np.minimum(lows, piece.min(axis=0), out=lows)
                np.maximum(highs, piece.max(axis=0), out=highs)
            if piece.dtype.kind == "f":
                self._find_rounded_axes(piece)
                if self._places != NOT_SHORT and len(self._integer_axes) < piece.shape[1]:
                    self._find_longest_decimal(piece)

    def _find_rounded_axes(self, piece: Array) -> None:
        axes = self._integer_axes
        values = piece if len(axes) == piece.shape[1] else piece[:, axes]
        is_rounded = values != np.rint(values)
        if self._places == NOT_SHORT:  # until then, the box shows these
            is_rounded |= abs(values) > EXACT_INTEGERS
        if is_rounded.any():
            has_one = is_rounded.any(axis=0)
            self._rows[2, axes[has_one]] = piece[is_rounded.argmax(axis=0)[has_one], axes[has_one]]
            self._integer_axes = axes[~has_one]

    def _find_longest_decimal(self, piece: Array) -> None:
        points = to_points(piece)

        def places_in(start: int, end: int) -> int:
            return decimal_places(points, self._places, start, end)[0]

        if (places := places_in(0, len(piece))) != self._places:
            self._rows[3] = piece[next(row for row in range(len(piece)) if places_in(row, row + 1) == places)]
            self._places = places
