"""Lines up cells in columns, for a terminal."""

from unicodedata import combining, east_asian_width


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if combining(c) else 2 if east_asian_width(c) in "WF" else 1 for c in text)


def aligned(rows: list[list[str]], left: frozenset[int] = frozenset()) -> list[str]:
    """To the right, except for the columns in `left`."""
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]

    def padded(at: int, cell: str) -> str:
        gap = " " * (widths[at] - _width(cell))
        return cell + gap if at in left else gap + cell

    return ["  ".join(padded(at, cell) for at, cell in enumerate(row)).rstrip() for row in rows]
