"""Users' text, such as labels and row names, made safe for a CSV cell or a JSON string."""

from __future__ import annotations

from cython import bint
from cython.cimports.knn_cli.core.strings import Strings

from knn_cli.formats.write.csv_cells import csv_cell


def csv_strings(texts: Strings) -> Strings:
    """Return each text as a CSV cell. If none needs a change, as is usual, `texts` itself is returned."""
    are_plain: bint = True
    for index in range(texts.count):
        for at in range(texts.length(index)):
            byte = texts.at(index)[at]
            are_plain &= (
                ord("0") <= byte <= ord("9") or byte >= ord("A") or (at > 0 and ord("-") <= byte <= ord("/"))
            )
    if are_plain:
        return texts
    return Strings.of([csv_cell(text.decode(errors="backslashreplace")).encode() for text in texts])


def json_strings(texts: Strings) -> Strings:
    """Return each text as a JSON string in ASCII, with its quotes."""
    from json.encoder import encode_basestring_ascii

    return Strings.of(
        [encode_basestring_ascii(text.decode(errors="backslashreplace")).encode() for text in texts]
    )
