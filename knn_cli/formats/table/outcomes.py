"""Turns a table's label column into classes."""

import re
from decimal import Decimal

from knn_cli.core.buffer import Buffer
from knn_cli.core.dataset import Labels
from knn_cli.core.errors import KnnError
from knn_cli.core.limits import MAX_TOKEN_BYTES
from knn_cli.core.strings import Strings
from knn_cli.formats.labels import ClassFinder, labels_from_tokens
from knn_cli.formats.scan.number_parser import read_number
from knn_cli.formats.table.columns import Column
from knn_cli.formats.table.names import composed, likeness


def labels_of(column: Column, rows: Buffer | None) -> Labels:
    """Return the labels of those rows, or of all. None of them may be missing.

    The column must have been converted to words.
    """
    words, codes, _ = column.words
    codes = codes.take(rows) if rows else codes
    used = sorted(set(codes.view()))
    tokens = [composed(words[code].decode()).encode() for code in used]
    if max(map(len, tokens), default=0) > MAX_TOKEN_BYTES:
        raise KnnError(f"{column}: a label may have at most {MAX_TOKEN_BYTES} bytes")
    token_of_code = Buffer.zeros(b"i", len(words))
    for index, code in enumerate(used):
        token_of_code.view()[code] = index
    if not _spelling_matters(tokens):
        labels = labels_from_tokens(Strings.of(tokens), token_of_code.take(codes))
        return Labels(labels.values, labels.names, column.name)
    names = sorted(tokens, key=lambda token: (Decimal(token.decode()), token))
    classes = {name: index for index, name in enumerate(names)}
    return Labels(
        Buffer.of(b"i", [classes[token] for token in tokens]).take(token_of_code).take(codes),
        Strings.of(names),
        column.name,
    )


def _spelling_matters(tokens: list[bytes]) -> bool:
    """Return whether the labels are numbers that serve as codes, so that 038.1 and 038.10 must stay apart.

    They are if some label has a leading zero or a fraction. Otherwise 2 and 2.0 are one label.
    """
    values = [read_number(token) for token in tokens]
    return None not in values and any(
        re.match(rb"0[0-9]", token) or not (value or 0.0).is_integer()
        for token, value in zip(tokens, values, strict=True)
    )


def in_classes_of(known: Labels, labels: Labels) -> Labels:
    """Return the labels of test rows, renumbered to use the `known` classes. New classes follow those.

    A label matches a class that has the same name, the same numeric value, or a name that it is like.
    """
    finder, names = ClassFinder(known.names), list(known.names)
    alike = {likeness(name.decode(errors="replace")): index for index, name in enumerate(names)}
    classes = []
    for token in labels.names:
        index = finder.class_of(token)
        if index is None:
            index = alike.setdefault(likeness(token.decode()), len(names))
        if index == len(names):
            names.append(token)
        classes.append(index)
    return Labels(Buffer.of(b"i", classes).take(labels.values), Strings.of(names), known.title)
