"""Turns declared options into click's, and has the few that only the command line knows."""

import os
from collections.abc import Callable
from typing import Any, TypeVar

import click

from knn_cli.cli.files import PATH
from knn_cli.core.errors import UsageError
from knn_cli.core.limits import MAX_THREADS
from knn_cli.core.observer import Observer
from knn_cli.core.options import Option, Options
from knn_cli.solve.settings import Settings

Decorator = Callable[[Any], Any]
Given = dict[str, Any]  # what click hands to a command
Declared = TypeVar("Declared", bound=Options)


class Checked(click.ParamType):  # type: ignore[type-arg]
    name = "text"

    def __init__(self, check: Callable[[str], Any]) -> None:
        self.check = check

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self.check(value)
        except ValueError as error:
            self.fail(str(error), param, ctx)


def bundle(*options: Decorator) -> Decorator:
    def apply(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


def _click_option(name: str, option: Option) -> Decorator:
    """click's default is always None, so that what the user gave can be told from the rest."""
    kind: dict[str, Any] = {"is_flag": True}
    if option.choices:
        kind = {"type": click.Choice(option.choices, case_sensitive=False)}
    elif option.check:
        kind = {
            "type": PATH if option.check is os.fspath else Checked(option.check),
            "metavar": option.metavar,
        }
    shows_default = "type" in kind and option.default not in (None, (), "") and "[default" not in option.help
    return click.option(
        option.flag,
        name,
        default=None,
        multiple=option.repeats,
        help=option.help + f"  [default: {option.default}]" * shows_default,
        hidden=not option.help,
        **kind,
    )


def declared(options: type[Options], *names: str) -> Decorator:
    """Those of its options, or else all."""
    return bundle(*(_click_option(name, options.declared[name]) for name in names or options.declared))


def values_of(options: type[Declared], given: Given) -> Declared:
    return options(**{name: given[name] for name in options.declared if given.get(name, ()) != ()})


def choice(name: str, values: list[str], help: str) -> Decorator:
    """The first value is the default."""
    return click.option(
        name, type=click.Choice(values, case_sensitive=False), default=values[0], show_default=True, help=help
    )


input_file: Decorator = click.argument("file", type=PATH, default="-")
output_file: Decorator = click.option(
    "-o", "--output", type=PATH, metavar="FILE", help="Write here, whole or not at all."
)
threads: Decorator = click.option(
    "--threads", type=click.IntRange(1, MAX_THREADS), help="[default: the usable cores]"
)
timed: Decorator = click.option(
    "--time", "timed", is_flag=True, help="Report each phase's time and the index on stderr."
)

distance = declared(Settings, "metric", "power", "radius")
indexing = bundle(declared(Settings, "index", "split", "recall", "seed"), threads)
weighing = declared(Settings, "weights", "offset", "sigma", "ties", "scale")
# Everything that decides what the right answer is.
answer_rules = bundle(
    distance, declared(Settings, "k"), weighing, declared(Settings, "centroid", "regress", "none")
)


def judging_settings(given: Given) -> Settings:
    settings = values_of(Settings, given)
    if settings.no_answer().split() != [settings.no_answer()]:
        raise UsageError("--none must be a single word here, so that it can be told from an answer")
    return settings


def refuse_sphere(settings: Settings) -> None:
    if settings.build_metric().on_sphere:
        raise UsageError(
            f"--metric {settings.metric} measures angles, and these tests are of points in a box"
        )


def seed_or_new(seed: int | None, observer: Observer) -> int:
    if seed is None:
        seed = int.from_bytes(os.urandom(4), "big")
        observer.note(f"seed {seed}")
    return seed
