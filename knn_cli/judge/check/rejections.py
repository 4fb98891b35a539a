"""The two ways in which an output fails."""

MOST_SHOWN = 8


class Rejection(Exception):
    """The output is wrong."""


class Malformed(Rejection):
    """The output does not have the form of an answer."""


def listed(items: list[str], separator: str) -> str:
    return separator.join(items[:MOST_SHOWN] + ["..."] * (len(items) > MOST_SHOWN))
