"""How the lower layers speak to the user without knowing of terminals."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO


class Observer:
    """Receives what the user may want to know besides the answers. This base class shows none of it."""

    def note(self, text: str) -> None:
        """Tell the user something that is worth knowing but is not an error."""

    def progress(self, activity: str, done: int, total: int | None = None) -> None:
        """Report how far an activity, such as "bytes read", has come. `total` is None if it is unknown."""

    def clear(self) -> None:
        """Take the progress off the screen until more is reported."""

    def write(self, output: BinaryIO, text: bytes | memoryview) -> None:
        """Write answers to `output`. They pass through here so that they never mix with progress."""
        output.write(text)
