"""The two ways in which an output can fail, and the wording that their messages share."""

MAX_SHOWN = 8  # items of a list, in one message


class Rejection(Exception):
    """The output is wrong. The message says where, and how."""


class Malformed(Rejection):
    """The output cannot even be read as an answer."""


def abridged(items: list[str], separator: str) -> str:
    """Join the first few items, and add "..." if there are more."""
    return separator.join(items if len(items) <= MAX_SHOWN else [*items[:MAX_SHOWN], "..."])
