"""Command-line options, each declared once, as an attribute of an `Options` class.

The declaration holds the flag, the help, the default, the check and what the option cannot go with. Both
command-line parsers, `cli/quick_start.py` and click, are built from it.
"""

from __future__ import annotations

from knn_cli.core.errors import UsageError, quoted
from knn_cli.core.limits import LARGEST_MAGNITUDE, MAGNITUDES, SMALLEST_MAGNITUDE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Sequence
    from typing import Any, TypeVar

    # A rule that forbids an option: a test of the whole `Options` object, and the words that follow the
    # option's flag in the error if the test is true. The words may name other options' values in braces.
    Exclusion = tuple[Callable[[Any], object], str]
    SomeOptions = TypeVar("SomeOptions", bound="Options")

# The headings of --help, in the order shown.
GENERAL, NEIGHBOURS, OUTPUT, PREDICTION, TABLE_COLUMNS, TABLE_FORM, SPEED = HEADINGS = (
    "Options",
    "Neighbours",
    "Output",
    "Prediction",
    "A table's columns",
    "A table's form",
    "Index and speed",
)


class Option:
    """The declaration of one option. Without `check` or `choices` it is a switch."""

    def __init__(
        self,
        flag: str,
        help: str,
        default: Any = None,
        *,
        short: str | None = None,
        check: Callable[[str], Any] | None = None,
        choices: Iterable[str] = (),
        metavar: str | None = None,
        heading: str | None = None,
        repeats: bool = False,
        required: bool = False,
        refused_if: Sequence[Exclusion] = (),
        needs_outcomes: bool = False,
    ) -> None:
        self.flag = flag  # a switch may have two, as in --header/--no-header
        self.help = help  # an option without any is hidden
        self.default = default
        self.short = short  # another flag for the same option
        self.check = check  # turns text into the value, or raises ValueError
        self.choices = list(choices)
        self.metavar = metavar  # what --help calls its value
        self.heading = heading  # by default the `heading` in the same class body, or else GENERAL
        self.repeats = repeats  # whether its value is a tuple, with an item for each use
        self.required = required
        # The rules that forbid it, tested only if the user gave the option, and not as its default choice.
        self.refused_if = refused_if
        self.needs_outcomes = needs_outcomes  # whether input without labels or targets refuses it

    @property
    def is_switch(self) -> bool:
        """Whether the flag stands alone, without a value after it."""
        return not (self.check or self.choices)

    def replace(self, **changes: Any) -> Option:
        """Return a copy with those fields changed, for a command that offers the option differently."""
        return Option(**{**vars(self), **changes})


# In a class body this reads as the option's value, which is what `Options` puts in its place.
option: Callable[..., Any] = Option


class Options:
    """A set of options. A subclass declares them as attributes, and an instance holds their values.

    Making an instance raises UsageError if the given options do not go together.
    """

    heading = GENERAL
    declared: dict[str, Option] = {}  # by attribute name, inherited ones first  # noqa: RUF012

    def __init_subclass__(cls) -> None:
        own = {name: value for name, value in vars(cls).items() if isinstance(value, Option)}
        for name, declaration in own.items():
            declaration.heading = declaration.heading or vars(cls).get("heading", GENERAL)
            setattr(cls, name, declaration.default)
        bases = [base for base in cls.__bases__ if issubclass(base, Options)]
        cls.declared = {name: option for base in bases for name, option in base.declared.items()} | own

    def __init__(self, **values: Any) -> None:
        self.given: dict[str, Any] = {}  # the values that the user chose
        for name, value in values.items():
            declaration = self.declared[name]
            if declaration.choices and value is not None and value not in declaration.choices:
                raise UsageError(f"{declaration.flag} must be one of {', '.join(declaration.choices)}")
            # Naming the default choice asks for nothing, so it goes with anything.
            if value is not None and not (value == declaration.default and declaration.check is None):
                self.given[name] = value
        vars(self).update(self.given)
        for name in self.given:
            for excludes, reason in self.declared[name].refused_if:
                if excludes(self):
                    names = {key: getattr(self, key) for key in (*vars(type(self)), *self.declared)}
                    raise UsageError(f"{self.declared[name].flag} {reason.format_map(names)}")

    @classmethod
    def from_values(cls: type[SomeOptions], values: Mapping[str, Any]) -> SomeOptions:
        """Pick this class's options out of all the values on a command line."""
        return cls(**{name: values[name] for name in cls.declared if values.get(name, ()) != ()})

    @classmethod
    def only(cls, *names: str) -> dict[str, Option]:
        """Return the declarations with those attribute names, for a command that offers only them."""
        return {name: cls.declared[name] for name in names}

    @classmethod
    def without(cls, *names: str) -> dict[str, Option]:
        """Return all declarations but the named ones, so that an option added later is included."""
        return {name: declaration for name, declaration in cls.declared.items() if name not in names}

    def refuse_without_outcomes(self, reason: str) -> None:
        """Raise UsageError, with that reason, if a given option needs labels or targets."""
        for name in self.given:
            if self.declared[name].needs_outcomes:
                raise UsageError(f"{self.declared[name].flag} {reason}")

    def command_line(self, *left_out: str) -> list[str]:
        """Return the words that would give the same options again, but for the names `left_out`."""
        return [word for name in self.given if name not in left_out for word in self.words_for(name)]

    def words_for(self, name: str) -> list[str]:
        """Return the words that would give that one of the given options again."""
        declaration, value = self.declared[name], self.given[name]
        if declaration.is_switch:
            return [declaration.flag.split("/")[0 if value else -1]]
        values = value if declaration.repeats else [value]
        return [word for each in values for word in (declaration.flag, str(each))]


class WrittenNumber(float):
    """A float that prints as the user wrote it, so that its exact decimal value is not lost."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __str__(self) -> str:
        return self.text


def integer_in(minimum: int, maximum: float = float("inf")) -> Callable[[str], int]:
    """Return a check that parses an integer from `minimum` to `maximum`, or raises ValueError."""

    def check(text: str) -> int:
        digits = text.strip().removeprefix("+").replace("_", "")
        if not (digits.isdecimal() and minimum <= int(digits) <= maximum):
            limits = f"of at least {minimum}" if maximum == float("inf") else f"from {minimum} to {maximum}"
            raise ValueError(f"expected a whole number {limits}, found {quoted(text)}")
        return int(digits)

    return check


def non_negative_number(text: str) -> float:
    """Parse zero or a positive number within the limits on a coordinate, or raise ValueError."""
    try:
        value: float = WrittenNumber(text)
    except ValueError:
        raise ValueError(f"expected a number, found {quoted(text)}") from None
    if value < 0:
        raise ValueError("must not be negative")
    if value and not SMALLEST_MAGNITUDE <= value <= LARGEST_MAGNITUDE:
        raise ValueError(f"must be {MAGNITUDES}")
    return value or 0.0  # -0 is 0


def positive_number(text: str) -> float:
    """Parse a number above zero and within the limits on a coordinate, or raise ValueError."""
    if value := non_negative_number(text):
        return value
    raise ValueError("must be above 0")


def fraction(text: str) -> float:
    """Parse a number above zero and at most 1, or raise ValueError."""
    if (value := positive_number(text)) <= 1:
        return value
    raise ValueError("must be at most 1")
