"""The two ways in which an output fails."""


class Rejection(Exception):
    """The output is wrong."""


class Malformed(Rejection):
    """The output does not have the form of an answer."""
