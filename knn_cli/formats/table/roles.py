"""Decides every column's role, in one place. What is not certain goes to the doubts."""

from dataclasses import dataclass
from typing import NamedTuple

from knn_cli.core.errors import KnnError, counted
from knn_cli.core.limits import MAX_DIMENSIONS
from knn_cli.formats.table import feature_checks
from knn_cli.formats.table.choices import TableChoices
from knn_cli.formats.table.columns import Column, Table
from knn_cli.formats.table.doubts import Doubts, option_list
from knn_cli.formats.table.identifiers import identifier_signs, is_identifier, row_titles
from knn_cli.formats.table.label_choice import choose_label, choose_target
from knn_cli.formats.table.names import names_key
from knn_cli.formats.table.places import in_place_order, named_places


class Said(NamedTuple):
    """The columns that the options name, by number."""

    label: int | None
    id: int | None
    features: list[int]  # in the order given
    ignore: set[int]
    keep: set[int]

    def trusted(self) -> set[int | None]:
        return {*self.features, *self.keep, self.label}

    def may_use(self, number: int) -> bool:
        return number not in self.ignore and number != self.id


@dataclass
class Roles:
    """With `are_places`, the features are a latitude and a longitude."""

    label: Column | None
    features: list[Column]
    identifiers: list[Column]
    empty: list[Column]
    are_places: bool


class LabelledRoles(Roles):
    label: Column


def columns_said(table: Table, choices: TableChoices) -> Said:
    sheet = table.sheet
    said = Said(
        None if choices.label is None else sheet.find(choices.label, "--label"),
        None
        if choices.id is None or _is_only_in_queries(table, choices.id)
        else sheet.find(choices.id, "--id"),
        sheet.find_all(choices.features, "--features"),
        set(sheet.find_all(choices.ignore, "--ignore")),
        set(sheet.find_all(choices.keep, "--keep")),
    )
    if said.label is not None and not said.may_use(said.label):
        other = "--id" if said.label == said.id else "--ignore"
        raise KnnError(f"{sheet.describe(said.label)} is both the --label and under {other}")
    return said


def _is_only_in_queries(table: Table, name: str) -> bool:
    return not table.sheet.columns_named(name) and not name.strip().isdecimal()


def _set_aside(table: Table, said: Said, needed: int) -> tuple[list[Column], list[Column], list[Column]]:
    """The columns in play, the identifiers, and the empty ones."""
    usable = [column for column in table.columns if said.may_use(column.number)]
    trusted = said.trusted()
    free = [column for column in usable if column.number not in trusted]
    empty = [column for column in free if column.gaps(False) == table.grid.rows]
    identifiers = [column for column in free if column not in empty and is_identifier(column)]
    if len(usable) - len(empty) - len(identifiers) < needed:  # a table's only feature is no identifier
        identifiers = [column for column in identifiers if names_key(column.name)]
    dropped, named = {*empty, *identifiers}, [] if said.id is None else [table.columns[said.id]]
    return [column for column in usable if column not in dropped], named + identifiers, empty


def _with_places(table: Table, said: Said) -> Said:
    """Columns with such names count as given."""
    usable = [
        column for column in table.columns if said.may_use(column.number) and column.number != said.label
    ]
    return (
        said if said.features else said._replace(features=[column.number for column in named_places(usable)])
    )


def _features(rest: list[Column], said: Said, are_places: bool) -> list[Column]:
    given = set(said.features)
    features = [column for column in rest if column.number in given or not given]
    if not 1 <= len(features) <= MAX_DIMENSIONS:
        raise KnnError(f"a table needs 1 to {MAX_DIMENSIONS} features, but has {len(features)}")
    if are_places and given:
        features.sort(key=lambda column: said.features.index(column.number))
    return in_place_order(features, bool(given)) if are_places else features


def _check_features(roles: Roles, said: Said, regress: bool, doubts: Doubts) -> None:
    trusted, is_alone = said.trusted(), len(roles.features) == 1
    for column in roles.features:
        if cause := _suspicion(column, column.number in trusted, roles.label, regress, is_alone):
            doubts.about(column, cause)


def point_roles(table: Table, said: Said, are_places: bool, doubts: Doubts) -> Roles:
    """Of a table without a label. Its text is no feature unless it is named."""
    said = _with_places(table, said) if are_places else said
    rest, identifiers, empty = _set_aside(table, said, 1 + are_places)
    trusted = said.trusted()
    texts = [column for column in rest if column.is_text and column.number not in trusted]
    for column in [] if said.features else texts:
        if feature_checks.are_measures(column):
            doubts.about(column, feature_checks.disguised_numbers(column))
    features = _features([column for column in rest if column not in texts], said, are_places)
    roles = Roles(None, features, identifiers or row_titles(texts), empty, are_places)
    _check_features(roles, said, False, doubts)
    return roles


def decide_roles(
    table: Table, said: Said, companion: Table | None, regress: bool, are_places: bool, doubts: Doubts
) -> LabelledRoles:
    """`companion` holds the queries, or the test rows."""
    said = _with_places(table, said) if are_places else said
    rest, identifiers, empty = _set_aside(table, said, 2)
    trusted = said.trusted()
    candidates = [column for column in rest if column.number not in said.features] or rest
    if len(rest) < 2:
        raise KnnError(f"a table needs a label and a feature, but has {counted(len(rest), 'usable column')}")
    if said.label is not None:
        label = table.columns[said.label]
    else:
        likely = [column for column in candidates if column.number in trusted or not identifier_signs(column)]
        choose = choose_target if regress else choose_label
        label = choose(candidates if regress else likely or candidates, _lacking(rest, companion), doubts)
    features = _features([column for column in rest if column is not label], said, are_places)
    roles = LabelledRoles(label, features, identifiers, empty, are_places)
    _check_label(label, said, regress, doubts)
    _check_features(roles, said, regress, doubts)
    return roles


def _lacking(columns: list[Column], companion: Table | None) -> Column | None:
    """The one column that the companion does not have, or has empty."""
    if not (companion and companion.sheet.names and columns[0].sheet.names):
        return None

    def is_there(name: str) -> bool:
        own = (companion.columns[number] for number in companion.sheet.columns_named(name))
        return any(column.gaps(True) < companion.grid.rows or not companion.grid.rows for column in own)

    absent = [column for column in columns if not companion.sheet.columns_named(column.name)]
    lacking = absent or [column for column in (columns[0], columns[-1]) if not is_there(column.name)]
    return lacking[0] if len(lacking) == 1 and (absent or companion.grid.rows > 1) else None


def _check_label(label: Column, said: Said, regress: bool, doubts: Doubts) -> None:
    is_named, keeping = said.label is not None, f"--keep {option_list([label])}"
    if label.stray_words and (regress or not (label.is_text or is_named)):
        if is_named or not label.is_text:
            doubts.add(feature_checks.stray_word(label), "" if regress else f"--label {option_list([label])}")
    elif label.is_text and not label.kept and (cause := feature_checks.near_misses(label)):
        doubts.add(cause, keeping)


def _suspicion(column: Column, is_trusted: bool, label: Column | None, regress: bool, is_alone: bool) -> str:
    if column.kept:
        return ""
    if column.stray_words and not column.is_text:
        return feature_checks.stray_word(column)
    if column.is_text:
        cause = feature_checks.disguised_numbers(column) or (
            "" if is_trusted else feature_checks.uniqueness(column)
        )
        if cause := cause or feature_checks.near_misses(column):
            return cause
    if is_trusted or is_alone:
        return ""
    if signs := identifier_signs(column):
        return f"{column} {signs}, like an identifier"
    mirrors = label is not None and feature_checks.mirrors(column, label, regress)
    return f"{column} is the label under another name" * mirrors
