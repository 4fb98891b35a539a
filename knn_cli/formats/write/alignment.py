"""Lines up cells in columns, for a terminal."""

from unicodedata import combining, east_asian_width


def _width(text: str) -> int:
    """Return how many terminal columns the text takes. A wide letter takes two, and an accent none."""
    if text.isascii():
        return len(text)
    return sum(0 if combining(letter) else 2 if east_asian_width(letter) in "WF" else 1 for letter in text)


def aligned(rows: list[list[str]], left: frozenset[int] = frozenset()) -> list[str]:
    """Return a line for each row, with its cells aligned to the right, except in the columns in `left`."""
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]

    def padded(at: int, cell: str) -> str:
        padding = " " * (widths[at] - _width(cell))
        return cell + padding if at in left else padding + cell

    return ["  ".join(padded(at, cell) for at, cell in enumerate(row)).rstrip() for row in rows]
