"""The record: the JSON file in which a suite keeps its assignment and the purposes of its tests."""

import json
from typing import Any, NamedTuple

from knn_cli.core.errors import KnnError, UsageError, quoted
from knn_cli.generate.assignment import ANSWER_OPTIONS, ASSIGNMENT_COMMANDS, LABEL_KINDS, Assignment, Sizes
from knn_cli.solve.settings import Settings

# `oj test` takes any visible name with a dot for a test's file, and `zip tests.zip *` leaves out hidden ones.
RECORD_NAME = "knn-assignment"
FORMAT_VERSION = 1
KEYS = ("version", "command", "options", "labels", "largest", "purposes")
# The command says whether to regress, so that is no option here.
NAME_OF_FLAG = {option.flag: name for name, option in ANSWER_OPTIONS.items() if name != "regress"}


class Record(NamedTuple):
    """A suite's assignment, and the purpose of each of its tests by the test's name."""

    assignment: Assignment
    purposes: dict[str, str]

    def text(self) -> bytes:
        """Return the contents of the record's file."""
        command, settings, labels, largest = self.assignment
        # Numbers are kept as they were written, because a radius counts as an exact decimal.
        options = {
            flag: ANSWER_OPTIONS[name].is_switch or str(settings.given[name])
            for flag, name in NAME_OF_FLAG.items()
            if name in settings.given
        }
        values = FORMAT_VERSION, command, options, labels, largest._asdict(), self.purposes
        return json.dumps(dict(zip(KEYS, values, strict=True)), indent=2).encode() + b"\n"


def parse_record(text: bytes, title: str) -> Record:
    """Read a record's file. Raise KnnError, which calls the file by that title, if it cannot be used."""
    try:
        fields = json.loads(text)
        _require(isinstance(fields, dict), "it must be a JSON object")
        _require(_is_count(fields.get("version")), '"version" must be a whole number from 1')
        if fields["version"] > FORMAT_VERSION:
            raise KnnError(
                f"{title} has format version {fields['version']}, "
                f"and this knn reads only up to {FORMAT_VERSION}; upgrade knn"
            )
        return _record_of(fields)
    except (ValueError, UsageError, RecursionError) as error:
        raise KnnError(f"{title} is damaged: {error}") from None


def _record_of(fields: dict[str, Any]) -> Record:
    _require(set(fields) == set(KEYS), f"its keys must be {', '.join(KEYS)}")
    _, command, options, labels, largest, purposes = (fields[key] for key in KEYS)
    _require(command in ASSIGNMENT_COMMANDS, f'"command" must be one of {", ".join(ASSIGNMENT_COMMANDS)}')
    _require(
        labels in (list(LABEL_KINDS) if command == "classify" else [None]),
        f'"labels" must be one of {", ".join(LABEL_KINDS)} for classify, and otherwise null',
    )
    _require(
        isinstance(largest, dict)
        and set(largest) == set(Sizes._fields)
        and all(map(_is_count, largest.values())),
        '"largest" must give n, d, k and m as whole numbers from 1',
    )
    _require(
        isinstance(purposes, dict) and all(isinstance(purpose, str) for purpose in purposes.values()),
        '"purposes" must be an object of strings',
    )
    _require(isinstance(options, dict), '"options" must be an object')
    settings = Settings(regress=command == "regress", **dict(map(_named_value, options.items())))
    if command == "closest":
        settings.refuse_without_outcomes("does not go with closest")
    return Record(Assignment(command, settings, labels, Sizes(**largest)), purposes)


def _named_value(option: tuple[str, object]) -> tuple[str, object]:
    """Turn a flag and its recorded value into the name and the checked value of a field of Settings."""
    flag, value = option
    _require(flag in NAME_OF_FLAG, f"{quoted(flag)} is no option that decides the answer")
    name = NAME_OF_FLAG[flag]
    declaration = ANSWER_OPTIONS[name]
    if declaration.is_switch:
        _require(isinstance(value, bool), f"{flag} must be true or false")
        return name, value
    _require(isinstance(value, str), f"{flag} must have its value in quotes")
    try:
        return name, (declaration.check or str)(str(value))
    except ValueError as error:
        raise ValueError(f"{flag}: {error}") from None


def _is_count(value: object) -> bool:
    return type(value) is int and value >= 1


def _require(condition: object, demand: str) -> None:
    if not condition:
        raise ValueError(demand)
