"""Tells the training format from a table, where a command takes both."""

from io import BytesIO
from itertools import islice

from knn_cli.core.dataset import Dataset
from knn_cli.core.errors import InputError
from knn_cli.core.pool import Pool
from knn_cli.formats.scan.stream import BYTE_ORDER_MARK, TokenStream
from knn_cli.formats.training import read_training


def _first_counts(data: bytes) -> list[bytes]:
    """Return the tokens of the first line if they are all plain digits, and otherwise an empty list."""
    top = data[: 1 << 16].removeprefix(BYTE_ORDER_MARK).lstrip().splitlines()
    tokens = top[0].split() if top else []
    return tokens if all(token.isdigit() for token in tokens) else []


def starts_as_hdu(data: bytes) -> bool:
    """Return whether the first line is two counts, as the header of the HDU format is."""
    return len(_first_counts(data)) == 2


def read_if_training_format(data: bytes, regress: bool, pool: Pool) -> Dataset | None:
    """Return the training rows if the data is in the training format, or None if it is a table.

    A first line of four counts is taken as the format's header. If the rest does not fit those counts, the
    data is a table if the lines below look like more rows of the same kind. Otherwise it is a damaged
    training file, and InputError is raised.
    """
    header = _first_counts(data)
    if len(header) != 4:
        return None
    try:
        return read_training(TokenStream(BytesIO(data), pool), regress=regress).reference
    except InputError:
        rows = [row for row in map(bytes.split, data.rstrip(b"\x1a").splitlines()) if row][1:]
        rows_of_four = [row for row in rows if len(row) == 4]
        if header[1] == b"3":  # the training rows would have four tokens too
            unlike_header = sum(
                not b"".join(row).replace(b"-", b"").isdigit() for row in islice(rows_of_four, 100)
            )
            is_table = len(rows_of_four) == len(rows) and 2 * unlike_header < min(len(rows), 100)
        else:
            is_table = 2 * len(rows_of_four) > len(rows) and len(rows[0]) == 4
        if is_table:
            return None
        raise
