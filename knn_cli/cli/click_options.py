"""Gives declared options to click, and groups them under their headings in --help."""

import os
from collections.abc import Callable
from typing import Any

import click

from knn_cli.core.options import GENERAL, HEADINGS, Option

Decorator = Callable[[Any], Any]
Values = dict[str, Any]  # what click hands to a command: each option's value by name, or None

PATH = click.Path(readable=False)
PATH_OR_DASH = click.Path(allow_dash=True, readable=False)

input_file: Decorator = click.argument("file", type=PATH_OR_DASH, default="-")


class CheckedType(click.ParamType):  # type: ignore[type-arg]
    """A click type that runs an option's own check."""

    name = "text"

    def __init__(self, check: Callable[[str], Any]) -> None:
        self.check = check

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        """Return the checked value, or fail with the check's message."""
        try:
            return self.check(value)
        except ValueError as error:
            self.fail(str(error), param, ctx)


class DeclaredOption(click.Option):
    """A declaration, as click's own option. Its default is None, so that what the user gave stands out."""

    def __init__(self, name: str, option: Option) -> None:
        self.heading = option.heading
        kind: dict[str, Any] = {"is_flag": True}
        if option.choices:
            kind = {"type": click.Choice(option.choices, case_sensitive=False)}
        elif option.check:
            kind = {"type": PATH_OR_DASH if option.check is os.fspath else CheckedType(option.check)}
        help_text = option.help
        if not (option.is_switch or option.default in (None, (), "") or "[default" in help_text):
            help_text += f"  [default: {option.default}]"
        super().__init__(
            [*filter(None, [option.short]), option.flag, name],
            metavar=option.metavar,
            multiple=option.repeats,
            help=help_text,
            hidden=not option.help,
            **({"required": True} if option.required else {"default": None}),
            **kind,
        )


class Command(click.Command):
    """A command that takes the declared `options`, by name, and lists them under their headings."""

    def __init__(self, *arguments: Any, options: dict[str, Option], **attributes: Any) -> None:
        super().__init__(*arguments, **attributes)
        self.params += [DeclaredOption(name, option) for name, option in options.items()]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Write a section for each heading that has options."""
        for heading in HEADINGS:
            own = [param for param in self.get_params(ctx) if getattr(param, "heading", GENERAL) == heading]
            if rows := [row for param in own if (row := param.get_help_record(ctx))]:
                with formatter.section(heading):
                    formatter.write_dl(rows, col_max=20)
