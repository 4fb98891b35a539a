"""Reads a file or pipe as a sequence of tokens, in bounded memory, scanning ahead on other threads."""

from __future__ import annotations

from knn_cli.core.errors import InputError, quoted
from knn_cli.core.limits import MAGNITUDES, MAX_TOKEN_BYTES
from knn_cli.formats.scan.chunk import BLANKS, Chunk
from knn_cli.formats.scan.number_parser import read_number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import BinaryIO

    from knn_cli.core.pool import Job, Pool

CHUNK_BYTES = 256 << 10  # with its tokens, about what a second-level cache holds
SMALL_CHUNK_BYTES = 32 << 10  # a smaller chunk is scanned at once, without a thread
MAX_CHUNKS_AHEAD = 8  # the one reader cannot keep up with more
IDLE_SECONDS = 0.02  # a writer this slow may be waiting for our answers
BYTE_ORDER_MARK = b"\xef\xbb\xbf"
NOT_TEXT = "the input is not plain text (UTF-16 or binary?); save it as UTF-8"
SEPARATOR_HINT = "; this format separates numbers with spaces and writes decimals with a point"
_AS_SPACES = bytes.maketrans(BLANKS, b" " * len(BLANKS))


def is_binary(token: bytes) -> bool:
    """Return whether a token shows that the input is not text: it has a UTF-16 mark or a control byte."""
    return token.startswith((b"\xff\xfe", b"\xfe\xff")) or min(token) < 32 or 127 in token


def token_fault(token: bytes, expected: str) -> str:
    """Return the reason why that token cannot stand where `expected`, such as "a number", should."""
    if is_binary(token):
        return NOT_TEXT
    if len(token) > MAX_TOKEN_BYTES:
        return f"a token is longer than {MAX_TOKEN_BYTES} bytes"
    if read_number(token) == float("inf"):
        return f"{quoted(token)} is out of range: numbers must be {MAGNITUDES}"
    return f"expected {expected}, found {quoted(token)}"


class TokenStream:
    """The tokens of an input, a chunk at a time. Readers take them from `chunk`, and advance its position.

    `source` must be unbuffered, so that a read returns what has arrived. `on_idle` is called before waiting
    for a slow writer, and `on_read` after each read, with the number of bytes read so far.
    """

    def __init__(
        self,
        source: BinaryIO,
        pool: Pool,
        on_idle: Callable[[], None] = lambda: None,
        on_read: Callable[[int], None] = lambda size: None,
    ) -> None:
        self.source = source
        self.pool = pool
        self.on_idle = on_idle
        self.on_read = on_read
        self.chunk = Chunk()  # the one being read
        self.ahead: list[Job | Chunk] = []  # the chunks after it, or the jobs that are scanning them
        self.spare: list[Chunk] = []  # finished chunks, whose memory is used again
        self.carry = b""  # the last token read, held back until it is known where it and its line end
        self.start = b""  # the first read, which shows whether a faulty input is text at all
        self.bytes_read = 0
        self.has_ended = False
        self.may_block = not source.seekable()

    def more(self) -> bool:
        """Return whether any token is left, and if so move on to the chunk that holds the next one."""
        while self.chunk.position == self.chunk.count:
            following = self._chunk_ahead(0)
            if following is None:
                return False
            del self.ahead[0]
            following.first_line = self.chunk.first_line + self.chunk.line_ends
            self.spare.append(self.chunk)
            self.chunk = following
        return True

    def tokens_left_on_line(self, max_count: int) -> int:
        """Count the tokens from the next one to the end of its line, without consuming any.

        Counting may stop early, at any number above `max_count`.
        """
        total, depth = 0, 0
        chunk: Chunk | None = self.chunk
        while chunk is not None and total <= max_count:
            if rest := chunk.tokens_to_line_end(chunk.position):
                return total + rest
            total += chunk.count - chunk.position
            chunk = self._chunk_ahead(depth)
            depth += 1
        return total

    def fault(self, cause: str) -> InputError:
        """Return an error with that cause, at the line of the next token or else at the end of the input."""
        from knn_cli.formats.scan.binary import BLOCK_BYTES, binary_fault

        if error := binary_fault(self.start[:BLOCK_BYTES]):
            return error
        if self.more():
            return InputError(self.chunk.line_of(self.chunk.position), cause)
        if self.chunk.count:
            return InputError(self.chunk.line_of(self.chunk.count - 1), cause)
        return InputError(max(self.chunk.first_line - 1, 1), cause)

    def next_token(self) -> bytes:
        """Return the next token without consuming it. Requires that `more()` has returned True."""
        return self.chunk.token(self.chunk.position)

    def unexpected(self, expected: str) -> InputError:
        """Return an error saying that the next token, or the end of the input, is not what was `expected`."""
        if self.more():
            token = self.next_token()
            hint = SEPARATOR_HINT if b"," in token or b";" in token else ""
            return self.fault(token_fault(token, expected) + hint)
        return self.fault(f"the input ends where {expected} should be")

    def read_count(self, name: str, minimum: int, maximum: float) -> int:
        """Consume and return an integer within those bounds, or raise an InputError that calls it `name`."""
        value = self.chunk.number(self.chunk.position) if self.more() else None
        if value is None or not value.is_integer():
            raise self.unexpected(f"a whole number for {name}")
        if not minimum <= value <= maximum:
            bound = f"at least {minimum}" if value < minimum else f"at most {maximum}"
            raise self.fault(f"{name} must be {bound}, found {quoted(self.next_token())}")
        self.chunk.position += 1
        return int(value)

    def at_line_start(self) -> bool:
        """Return whether the token just consumed ended its line. Call it before `more()` moves on."""
        return self.chunk.ends_line(self.chunk.position - 1)

    def _chunk_ahead(self, depth: int) -> Chunk | None:
        """Return the chunk that lies `depth` + 1 after the current one, or None if the input ends first.

        It reads further ahead to keep the threads busy, but waits only for input that the chunk needs.
        """
        max_ahead = depth + min(2 * self.pool.threads - 1, MAX_CHUNKS_AHEAD)
        while not self.has_ended and len(self.ahead) < max_ahead:
            # The source may hold its first bytes already, where `select` cannot see them.
            if self.may_block and self.bytes_read and not self._arrives_within(0):
                if len(self.ahead) > depth:
                    break
                if not self._arrives_within(IDLE_SECONDS):
                    self.on_idle()
                    self._arrives_within(None)
            self._read()
        if len(self.ahead) <= depth:
            return None
        entry = self.ahead[depth]
        chunk: Chunk = entry if isinstance(entry, Chunk) else self.pool.result(entry)
        return chunk

    def _arrives_within(self, seconds: float | None) -> bool:
        """Return whether the source becomes readable in that time. None waits for as long as it takes."""
        import select

        return bool(select.select([self.source], [], [], seconds)[0])

    def _read(self) -> None:
        """Read once from the source, and append the chunk, or the job that scans it, to `ahead`."""
        head, body = self.carry, self.source.read(CHUNK_BYTES)
        self.has_ended = not body
        self.bytes_read += len(body)
        self.on_read(self.bytes_read)
        if len(body) < SMALL_CHUNK_BYTES or self.bytes_read == len(body):
            head, body = b"", head + body
            if self.bytes_read == len(body):
                self.start = body = body.removeprefix(BYTE_ORDER_MARK)
        size, self.carry = (len(body), b"") if self.has_ended else _split_last_token(body)
        if size < 0:  # the carried token may go on, so split again with it
            head, body = b"", head + body
            size, self.carry = _split_last_token(body)
            size = max(size, 0)
        chunk = self.spare.pop() if self.spare else Chunk()
        if size < SMALL_CHUNK_BYTES:
            self.ahead.append(chunk.scan(head, body, size, last=self.has_ended))
        else:
            self.ahead.append(
                self.pool.submit(lambda last=self.has_ended: chunk.scan(head, body, size, last=last))
            )


def _split_last_token(body: bytes) -> tuple[int, bytes]:
    """Return how many bytes of `body` can be scanned now, and the text to put before the next read.

    The last token is held back unless a line break follows it, as it may go on or turn out to end its line.
    So is a closing CR, which may be half of a CRLF. The count is -1 if that token starts `body`, and so may
    have begun before it.
    """
    end = len(body.rstrip(BLANKS)) if body[-1:] in BLANKS else len(body)
    blanks = body[end:]
    if b"\n" in blanks or b"\r" in blanks[:-1]:
        return (len(body) - 1, b"\r") if blanks.endswith(b"\r") else (len(body), b"")
    window = max(end - MAX_TOKEN_BYTES - 1, 0)
    start = body[window:end].translate(_AS_SPACES).rfind(b" ") + 1
    if start == 0 and end > MAX_TOKEN_BYTES:
        return len(body), b""  # too long already: the reader refuses it
    return window + start or -1, body[window + start : end] + blanks[-1:]
