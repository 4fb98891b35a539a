"""Failures that the user can act on. Each becomes one line on stderr."""


class KnnError(Exception):
    pass


class UsageError(KnnError):
    """The options are at fault, not the input."""


class InputError(KnnError):
    def __init__(self, line: int, cause: str, column: str = "") -> None:
        super().__init__(f"line {line}{column and ', ' + column}: {cause}")
        self.line = line
        self.cause = cause


def quoted(token: bytes | str) -> str:
    """A user's token, shortened and with control characters escaped."""
    text = token.decode(errors="replace") if isinstance(token, bytes) else token
    return repr(text if len(text) <= 40 else text[:37] + "...")


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count} {noun if count == 1 else plural or noun + 's'}"
