"""Options, each declared once: its flag, default, check and scope. The command line is built from these."""

from __future__ import annotations

from knn_cli.core.errors import UsageError, quoted
from knn_cli.core.limits import LARGEST_MAGNITUDE, MAGNITUDES, SMALLEST_MAGNITUDE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Any

    # When the option has no meaning beside the others, and the reason, which follows its flag.
    Exclusion = tuple[Callable[[Any], object], str]


class Option:
    """`check` turns text into the value, or raises ValueError. Without it or `choices` this is a switch.

    An option that `needs_outcomes` has no meaning for points without labels or targets.
    """

    def __init__(
        self,
        flag: str,
        help: str,
        default: Any = None,
        *,
        check: Callable[[str], Any] | None = None,
        choices: Iterable[str] = (),
        metavar: str | None = None,
        repeats: bool = False,
        unless: Sequence[Exclusion] = (),
        needs_outcomes: bool = False,
    ) -> None:
        self.flag = flag
        self.help = help
        self.default = default
        self.check = check
        self.choices = list(choices)
        self.metavar = metavar
        self.repeats = repeats
        self.unless = unless
        self.needs_outcomes = needs_outcomes


# In a class body this reads as the option's value, which is what `Options` puts in its place.
option: Callable[..., Any] = Option


class Options:
    """A subclass declares options as attributes. An instance has their values, and refuses a bad mix."""

    declared: dict[str, Option] = {}  # noqa: RUF012

    def __init_subclass__(cls) -> None:
        own = {name: value for name, value in vars(cls).items() if isinstance(value, Option)}
        cls.declared = {**cls.declared, **own}
        for name, declaration in own.items():
            setattr(cls, name, declaration.default)

    def __init__(self, **values: Any) -> None:
        self.given: dict[str, Any] = {}
        for name, value in values.items():
            declaration = self.declared[name]
            if declaration.choices and value is not None and value not in declaration.choices:
                raise UsageError(f"{declaration.flag} must be one of {', '.join(declaration.choices)}")
            # Naming the default choice asks for nothing, so it goes with anything.
            if value is not None and not (value == declaration.default and declaration.check is None):
                self.given[name] = value
        vars(self).update(self.given)
        for name in self.given:
            for excludes, reason in self.declared[name].unless:
                if excludes(self):
                    raise UsageError(
                        f"{self.declared[name].flag} {reason.format_map(vars(type(self)) | vars(self))}"
                    )

    def refuse_without_outcomes(self, reason: str) -> None:
        for name in self.given:
            if self.declared[name].needs_outcomes:
                raise UsageError(f"{self.declared[name].flag} {reason}")

    def words(self) -> list[str]:
        """The given options, as a command line."""
        flags = {self.declared[name].flag: value for name, value in self.given.items()}
        return [word for flag, value in flags.items() for word in [flag, str(value)][: 2 - (value is True)]]


class Written(float):
    """A number that remembers its decimal digits."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __str__(self) -> str:
        return self.text


def integer_in(least: int, most: float = float("inf")) -> Callable[[str], int]:
    def check(text: str) -> int:
        digits = text.strip().removeprefix("+")
        if not (digits.isdecimal() and least <= int(digits) <= most):
            limits = f"of at least {least}" if most == float("inf") else f"from {least} to {most}"
            raise ValueError(f"expected a whole number {limits}, found {quoted(text)}")
        return int(digits)

    return check


def amount(text: str) -> float:
    """Not negative, and of a size that a coordinate may have."""
    try:
        value: float = Written(text)
    except ValueError:
        raise ValueError(f"expected a number, found {quoted(text)}") from None
    if value < 0:
        raise ValueError("must not be negative")
    if value and not SMALLEST_MAGNITUDE <= value <= LARGEST_MAGNITUDE:
        raise ValueError(f"must be {MAGNITUDES}")
    return value or 0.0  # -0 is 0


def positive_amount(text: str) -> float:
    if value := amount(text):
        return value
    raise ValueError("must be above 0")


def fraction(text: str) -> float:
    if (value := positive_amount(text)) <= 1:
        return value
    raise ValueError("must be at most 1")
