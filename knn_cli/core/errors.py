"""Failures that the user can act on. Each becomes one line on stderr."""


class KnnError(Exception):
    """A failure whose message is meant for the user, and is shown without a traceback."""


class UsageError(KnnError):
    """The options are at fault, not the input."""


class FileError(KnnError):
    """A fault whose message begins with the name of the file that it is in."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(f"{name}: {cause}")


class InputError(KnnError):
    """A fault in the input, at a line counted from 1. `column` is a phrase that names a column, if any."""

    def __init__(self, line: int, cause: str, column: str = "") -> None:
        place = f"line {line}, {column}" if column else f"line {line}"
        super().__init__(f"{place}: {cause}")
        self.line = line
        self.cause = cause


def quoted(token: bytes | str) -> str:
    """Return a user's token in quotes, for a message: shortened, and with control characters escaped."""
    text = token.decode(errors="replace") if isinstance(token, bytes) else token
    return repr(text if len(text) <= 40 else text[:37] + "...")


def counted(count: int, noun: str, plural: str = "") -> str:
    """Return a phrase such as "1 row" or "2 rows". Give `plural` if adding an s does not make it."""
    return f"{count} {noun if count == 1 else plural or noun + 's'}"
