"""Gives declared options to click, and groups them under their headings in --help."""

from collections.abc import Callable
from typing import Any

import click

from knn_cli.cli.streams import NO_FILE
from knn_cli.core.options import GENERAL, HEADINGS, NEIGHBOURS, PREDICTION, Option

Decorator = Callable[[Any], Any]
Values = dict[str, Any]  # what click hands to a command: each option's value by name, or None

# A file that cannot be read is reported when it is opened, like any other failure, and not by click.
PATH = click.Path(readable=False)
PATH_METAVARS = {"FILE", "TABLE", "DIR", "OUT"}  # an option whose value is shown so takes a path
PATH_OR_DASH = click.Path(allow_dash=True, readable=False)

input_file: Decorator = click.argument("file", type=PATH_OR_DASH, default=NO_FILE)

# Under a heading, options come in the order of their declarations, except that these common ones come first.
LISTED_FIRST = {NEIGHBOURS: "-k", PREDICTION: "--regress"}


class CheckedType(click.ParamType):  # type: ignore[type-arg]
    """A click type that runs an option's own check."""

    name = "text"

    def __init__(self, check: Callable[[str], Any], *, is_path: bool) -> None:
        self.check = check
        self.is_path = is_path

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> list[Any]:
        """Have the shell complete file names, if the value is a path."""
        return PATH.shell_complete(ctx, param, incomplete) if self.is_path else []

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        """Return the checked value, or fail with the check's message."""
        try:
            return self.check(value)
        except ValueError as error:
            self.fail(str(error), param, ctx)


class DeclaredOption(click.Option):
    """The click option for a declaration. Its default is None, so that what the user gave stands out."""

    def __init__(self, name: str, option: Option) -> None:
        self.heading = option.heading or GENERAL
        flags = [option.short, option.flag] if option.short else [option.flag]
        # click takes any default, even None, for a value, and would then never miss a required option.
        absence: dict[str, Any] = {"required": True} if option.required else {"default": None}
        super().__init__(
            [*flags, name],
            metavar=option.metavar,
            multiple=option.repeats,
            help=_help_with_default(option),
            hidden=not option.help,
            **absence,
            **_value_kind(option),
        )


class Command(click.Command):
    """A command that takes the declared `options`, by name, and lists them under their headings."""

    def __init__(self, *arguments: Any, options: dict[str, Option], **attributes: Any) -> None:
        super().__init__(*arguments, **attributes)
        self.params += [DeclaredOption(name, option) for name, option in options.items()]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Write a section for each heading that has options, and a last one for --help itself.

        Positional arguments are left out, as the usage line and the description cover them.
        """
        sections: dict[str, list[click.Parameter]] = {heading: [] for heading in (*HEADINGS, "Help")}
        for param in self.get_params(ctx):
            if isinstance(param, DeclaredOption) and LISTED_FIRST.get(param.heading) in param.opts:
                sections[param.heading].insert(0, param)
            elif isinstance(param, DeclaredOption):
                sections[param.heading].append(param)
            elif isinstance(param, click.Option):
                sections["Help"].append(param)
        for heading, params in sections.items():
            if rows := [row for param in params if (row := param.get_help_record(ctx))]:
                with formatter.section(heading):
                    formatter.write_dl(rows, col_max=20)


def _value_kind(option: Option) -> dict[str, Any]:
    """Return the arguments that tell click what sort of value the option takes, if any."""
    if option.choices:
        return {"type": click.Choice(option.choices, case_sensitive=False)}
    if option.check:
        return {"type": CheckedType(option.check, is_path=option.metavar in PATH_METAVARS)}
    return {"is_flag": True}


def _help_with_default(option: Option) -> str:
    """Return the option's help, with its default added unless it has none or the help gives it already."""
    if option.is_switch or option.default in (None, (), "") or "[default" in option.help:
        return option.help
    return f"{option.help}  [default: {option.default}]"
