"""A table's labels. People type them, so near misses are looked for."""

import unicodedata

from knn_cli.core.buffer import Buffer
from knn_cli.core.errors import InputError, quoted
from knn_cli.core.points import Points
from knn_cli.core.problem import Labels, Targets, Training
from knn_cli.core.strings import Strings
from knn_cli.formats.labels import ClassFinder
from knn_cli.formats.table.columns import ROWS_TO_TELL, Roles, folded
from knn_cli.formats.table.splitting import is_number


def composed(tokens: list[bytes]) -> list[bytes]:
    return [unicodedata.normalize("NFC", token.decode()).encode() for token in tokens]


def _likeness(label: bytes) -> str:
    return folded(label.decode(errors="replace")).removesuffix(".")


def check_labels(roles: Roles, labels: list[bytes], lines: list[int], rows: int) -> None:
    """`labels` are the distinct ones, and `lines` says where each first stands."""
    column, sheet = roles.label, roles.sheet
    if column in roles.kept:
        return
    numeric = sheet.is_numeric(column)
    alike: dict[str, bytes] = {}
    for label, line in zip(labels, lines, strict=True):
        is_numeric = is_number(label.decode())
        if is_numeric != numeric and not roles.label_was_named:
            others = "numbers" if numeric else "text"
            cause = (
                f"{quoted(label)} stands in a column of {others}; if all are labels, say --label {column + 1}"
            )
            raise InputError(line, cause, sheet.describe(column))
        if not is_numeric and (other := alike.setdefault(_likeness(label), label)) != label:
            remedy = f"spell them alike, or keep them apart with --keep {column + 1}"
            raise InputError(
                line,
                f"{quoted(label)} and {quoted(other)} may be one label; {remedy}",
                sheet.describe(column),
            )
    if len(labels) == rows >= ROWS_TO_TELL and not roles.label_was_named:
        raise roles.identifier(column, "differs in every row")


def in_classes_of(training: Training, points: Points, outcomes: Buffer, tokens: list[bytes]) -> Training:
    """Test rows whose classes are those of `training`, followed by any that it lacks."""
    if not isinstance(training.outcomes, Labels):
        return Training(points, Targets(outcomes))
    finder, names = ClassFinder(training.outcomes.names), list(training.outcomes.names)
    alike = {_likeness(name): number for number, name in enumerate(names)}
    classes = []
    for token in composed(tokens):
        known = finder.class_of(token)
        classes.append(alike.setdefault(_likeness(token), len(names)) if known is None else known)
        names += [token] * (classes[-1] == len(names))
    return Training(points, Labels(Buffer.of(b"i", classes).take(outcomes), Strings.of(names)))
