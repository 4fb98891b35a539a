"""A table's labels or targets. Its label column must have been spelled out."""

import re
import unicodedata
from decimal import Decimal

from knn_cli.core.buffer import Buffer
from knn_cli.core.dataset import Labels
from knn_cli.core.errors import KnnError
from knn_cli.core.limits import MAX_TOKEN_BYTES
from knn_cli.core.strings import Strings
from knn_cli.formats.labels import ClassFinder, number_classes
from knn_cli.formats.scan.number_parser import read_number
from knn_cli.formats.table.columns import Column
from knn_cli.formats.table.names import likeness


def labels_of(column: Column, rows: Buffer | None) -> Labels:
    """Of those rows, or of all; none of them may be a gap."""
    words, codes, _ = column.words
    codes = codes.take(rows) if rows else codes
    used = sorted(set(codes.view()))
    tokens = [_composed(words[code]) for code in used]
    if max(map(len, tokens), default=0) > MAX_TOKEN_BYTES:
        raise KnnError(f"{column}: a label may have at most {MAX_TOKEN_BYTES} bytes")
    places = Buffer.zeros(b"i", len(words))
    for place, code in enumerate(used):
        places.view()[code] = place
    if not _are_codes(tokens):
        labels = number_classes(Strings.of(tokens), places.take(codes))
        return Labels(labels.values, labels.names, column.name)
    names = sorted(tokens, key=lambda token: (Decimal(token.decode()), token))
    classes = {name: number for number, name in enumerate(names)}
    return Labels(
        Buffer.of(b"i", [classes[token] for token in tokens]).take(places).take(codes),
        Strings.of(names),
        column.name,
    )


def _composed(word: bytes) -> bytes:
    return word if word.isascii() else unicodedata.normalize("NFC", word.decode()).encode()


def _are_codes(tokens: list[bytes]) -> bool:
    """Numbers whose spelling matters, such as 038.1 and 038.10. Only 2 and 2.0 are one label."""
    values = [read_number(token) for token in tokens]
    return None not in values and any(
        re.match(rb"0[0-9]", token) or not (value or 0.0).is_integer()
        for token, value in zip(tokens, values, strict=True)
    )


def in_classes_of(known: Labels, labels: Labels) -> Labels:
    """Those of test rows, numbered as the `known` ones, which any others follow."""
    finder, names = ClassFinder(known.names), list(known.names)
    alike = {likeness(name.decode(errors="replace")): number for number, name in enumerate(names)}
    classes = []
    for token in labels.names:
        number = finder.class_of(token)
        classes.append(alike.setdefault(likeness(token.decode()), len(names)) if number is None else number)
        names += [token] * (classes[-1] == len(names))
    return Labels(Buffer.of(b"i", classes).take(labels.values), Strings.of(names), known.title)
