"""An assignment: what a program must compute, and what it may assume about its input."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from knn_cli.core.dataset import Problem
from knn_cli.core.errors import UsageError
from knn_cli.formats.input_format import InputFormat
from knn_cli.formats.registry import HDU, TRAINING
from knn_cli.search.options import IndexOptions
from knn_cli.solve.settings import Settings

ASSIGNMENT_COMMANDS = ("classify", "closest", "regress")

# A pattern for each kind of label. Each kind includes those before it.
LABEL_KINDS = {"digits": rb"[0-9]", "integers": rb"0|-?[1-9][0-9]{0,8}", "words": rb"[!-~]{1,20}"}

# Every option that decides what the right answer is.
ANSWER_OPTIONS = Settings.without(*IndexOptions.declared)


class Sizes(NamedTuple):
    """The sizes of one problem, under the names that `makedata` and the training format give them."""

    n: int  # points
    d: int  # dimensions, which HDU 4347 calls K
    k: int  # neighbours, which HDU 4347 calls m
    m: int  # queries, which HDU 4347 calls t


def sizes_of(problem: Problem) -> Sizes:
    """Return the sizes of a problem in a judge format. If each query has its own k, the largest counts."""
    assert problem.k is not None
    k = problem.k if isinstance(problem.k, int) else problem.k.largest()
    points = problem.reference.points
    return Sizes(points.count, points.dims, k, problem.queries.points.count)


class Assignment(NamedTuple):
    """The rules that all the tests of a suite follow."""

    command: str  # that solves the tests: one of ASSIGNMENT_COMMANDS
    settings: Settings  # `regress` is set for that command; if `k` is set, every input gives that k too
    labels: str | None  # for `classify` a key of LABEL_KINDS, and otherwise None
    largest: Sizes  # no problem in a test exceeds any of these

    @property
    def input_format(self) -> InputFormat:
        """The judge format of the tests."""
        return HDU if self.command == "closest" else TRAINING

    def allowed_dims(self, dims: int) -> int:
        """Return the dimension nearest to that one which a test may have. An angle needs two."""
        return min(max(dims, 1 if self.settings.build_metric().is_p_norm else 2), self.largest.d)

    def rules(self) -> str:
        """Return the command and the options that give the right answers, as a user would type them."""
        given = (name for name in self.settings.given if name != "regress")
        return " ".join([self.command, *(spelled(name, self.settings.given[name]) for name in given)])

    def other_format_cause(self, found: InputFormat) -> str:
        """Return the words that refuse an input in that format, which is not the assignment's."""
        return f"the input is in the {found.title} format, but the suite is for `{self.rules()}`"

    def has_same_answers(self, other: "Assignment") -> bool:
        """Return whether the other assignment gives every input the same answer as this one."""
        return self.command == other.command and all(
            _in_force(self.settings, name) == _in_force(other.settings, name) for name in ANSWER_OPTIONS
        )

    def widened(self, other: "Assignment") -> "Assignment":
        """Return an assignment that also allows the sizes and labels of another with the same answers."""
        kinds = [kind for kind in LABEL_KINDS if kind in (self.labels, other.labels)]
        largest = Sizes(*map(max, self.largest, other.largest))
        return self._replace(labels=kinds[-1] if kinds else None, largest=largest)


def label_kind(command: str, chosen: str | None) -> str | None:
    """Return the kind of labels in the command's tests, given --labels. Raise UsageError if it has none."""
    if command == "classify":
        return chosen or "digits"
    if chosen:
        raise UsageError("--labels is for classify only")
    return None


def settings_in_force(assignment: Assignment | None, values: Mapping[str, Any]) -> Settings:
    """Return the assignment's settings or, without an assignment, those among a command line's values.

    A value is None if its option was not given. Raise UsageError if one contradicts the assignment.
    """
    if assignment is None:
        return Settings.from_values(values)
    for name in ANSWER_OPTIONS:
        if values.get(name) is not None and values[name] != _in_force(assignment.settings, name):
            raise UsageError(
                f"{spelled(name, values[name])} contradicts the suite, which is for "
                f"`{assignment.rules()}`; leave the option out"
            )
    return assignment.settings


def _in_force(settings: Settings, name: str) -> object:
    """Return the value that the named option has for a judge format, whether or not it was given."""
    return (settings.ties or "first") if name == "ties" else getattr(settings, name)


def without_options(settings: Settings, *names: str) -> Settings:
    """Return the settings with the named options back at their defaults."""
    return Settings(**{name: value for name, value in settings.given.items() if name not in names})


def spelled(name: str, value: object) -> str:
    """Return the named option with that value, as a user would type it."""
    declaration = Settings.declared[name]
    return declaration.flag if declaration.is_switch else f"{declaration.flag} {value}"
