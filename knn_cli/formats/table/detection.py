"""Tells the training format from a table, where a command takes both."""

from io import BytesIO
from itertools import islice

from knn_cli.core.dataset import Dataset
from knn_cli.core.errors import InputError
from knn_cli.core.pool import Pool
from knn_cli.formats.scan.stream import BYTE_ORDER_MARK, TokenStream
from knn_cli.formats.training import read_training


def _first_counts(data: bytes) -> list[bytes]:
    """The first line's tokens, if all are whole numbers."""
    top = data[: 1 << 16].removeprefix(BYTE_ORDER_MARK).lstrip().splitlines()
    tokens = top[0].split() if top else []
    return tokens if all(token.isdigit() for token in tokens) else []


def starts_as_hdu(data: bytes) -> bool:
    return len(_first_counts(data)) == 2


def training_format(data: bytes, regress: bool, pool: Pool) -> Dataset | None:
    """None for a table. Four whole numbers on the first line are a header, unless its counts do not fit
    and the lines below are more rows of the same kind."""
    header = _first_counts(data)
    if len(header) != 4:
        return None
    try:
        return read_training(TokenStream(BytesIO(data), pool), regress=regress).reference
    except InputError:
        rows = [row for row in map(bytes.split, data.rstrip(b"\x1a").splitlines()) if row][1:]
        full = [row for row in rows if len(row) == 4]
        if header[1] == b"3":  # the training rows would have four tokens too
            unlike_header = sum(not b"".join(row).replace(b"-", b"").isdigit() for row in islice(full, 100))
            is_table = len(full) == len(rows) and 2 * unlike_header < min(len(rows), 100)
        else:
            is_table = 2 * len(full) > len(rows) and len(rows[0]) == 4
        if is_table:
            return None
        raise
