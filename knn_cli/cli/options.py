"""The options that several commands share, and the rules on combining them."""

import os
from collections.abc import Callable
from typing import Any, TypeVar

import click
from click.core import ParameterSource

from knn_cli.cli.files import PATH
from knn_cli.core.limits import LARGEST_MAGNITUDE, MAGNITUDES, MAX_THREADS, SMALLEST_MAGNITUDE
from knn_cli.core.observer import Observer
from knn_cli.search.base.distances import METRICS
from knn_cli.search.index import SearchSettings
from knn_cli.search.registry import INDEXES
from knn_cli.solve.settings import Settings

Command = TypeVar("Command", bound=Callable[..., Any])
Options = dict[str, Any]


class Amount(click.FloatRange):
    """A range that also refuses NaN, and magnitudes that coordinates may not have either."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        amount = float(super().convert(value, param, ctx))
        if amount != 0 and not SMALLEST_MAGNITUDE <= amount <= LARGEST_MAGNITUDE:
            self.fail(f"must be {MAGNITUDES}", param, ctx)
        return abs(amount)  # -0 is 0


POSITIVE = Amount(0, min_open=True)


def choice(name: str, values: list[str], help: str) -> Callable[[Command], Command]:
    """The first value is the default."""
    return click.option(
        name, type=click.Choice(values, case_sensitive=False), default=values[0], show_default=True, help=help
    )


def bundle(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def apply(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


Decorator = Callable[[Any], Any]
input_file: Decorator = click.argument("file", type=PATH, default="-")
output_file: Decorator = click.option(
    "-o", "--output", type=PATH, metavar="FILE", help="Write here, whole or not at all."
)
threads: Decorator = click.option(
    "--threads", type=click.IntRange(1, MAX_THREADS), help="[default: the usable cores]"
)
neighbour_count: Decorator = click.option(
    "-k", type=click.IntRange(1), help="Number of neighbours; overrides the header."
)
centroid: Decorator = click.option(
    "--centroid", is_flag=True, help="Answer with the label of the nearest class mean."
)
regress: Decorator = click.option(
    "--regress", is_flag=True, help="The last column is a number to average, not a label."
)
no_answer: Decorator = click.option(
    "--none", default="?", metavar="TEXT", help="The answer where --radius leaves no neighbour.  [default: ?]"
)
split: Decorator = choice("--split", ["auto", "cycle", "variance"], "How the kd-tree cuts.")
distance: Decorator = bundle(
    choice("--metric", list(METRICS), "How distance is measured."),
    click.option("--radius", type=Amount(0), help="Use only neighbours within this distance."),
)
indexing: Decorator = bundle(
    choice("--index", list(INDEXES), "All but lsh are exact, and print the same bytes."),
    split,
    click.option(
        "--recall",
        type=Amount(0, 1, min_open=True),
        default=0.9,
        show_default=True,
        help="The share of true neighbours that lsh must find.",
    ),
    click.option("--seed", type=click.IntRange(0), default=0, help="For random choices.  [default: 0]"),
    threads,
)
timed: Decorator = click.option(
    "--time", "timed", is_flag=True, help="Report each phase's time and the index on stderr."
)
scale: Decorator = choice(
    "--scale", ["none", "minmax", "zscore"], "Scale each column, fitted on the training rows."
)
weighing: Decorator = bundle(
    choice("--weights", ["uniform", "inverse", "gaussian"], "How much each neighbour counts."),
    click.option(
        "--offset",
        type=Amount(0),
        default=0.0,
        help="Inverse weights are 1/(distance + offset).  [default: 0]",
    ),
    click.option(
        "--sigma",
        type=POSITIVE,
        help="Width of Gaussian weights.  [default: the farthest neighbour's distance]",
    ),
    scale,
)
# Everything that decides what the right answer is.
answer_rules: Decorator = bundle(distance, neighbour_count, weighing, centroid, regress, no_answer)
table_columns: Decorator = bundle(
    click.option(
        "--label",
        metavar="NAME|NUMBER",
        help="The table's label column.  [default: the text column, else the last]",
    ),
    click.option(
        "--ignore",
        multiple=True,
        metavar="COLUMNS",
        help="Columns to drop, by name or number, with commas between.",
    ),
    click.option(
        "--keep",
        multiple=True,
        metavar="COLUMNS",
        help="Columns to use as they are, although they look suspect.",
    ),
    click.option(
        "--header/--no-header",
        default=None,
        help="Whether the table's first row names its columns.  [default: detected]",
    ),
)

PREDICTION_ONLY = ["k", "weights", "offset", "sigma", "scale", "centroid", "regress", "none"]


def given(*names: str) -> str | None:
    """The flag of the first of those options that the user gave."""
    context = click.get_current_context()
    for parameter in context.command.params:
        if (
            parameter.name in names
            and context.get_parameter_source(parameter.name) == ParameterSource.COMMANDLINE
        ):
            return parameter.opts[-1]
    return None


def refuse(names: list[str], reason: str) -> None:
    if flag := given(*names):
        raise click.UsageError(f"{flag} {reason}", click.get_current_context())


def _refuse_meaningless(settings: Settings) -> None:
    search = settings.search
    if search.index not in ("auto", "kd") and search.split != "auto":
        refuse(["split"], f"is how the kd-tree cuts, and --index {search.index} has no such cuts")
    if search.index != "lsh":
        refuse(["recall"], "needs --index lsh: the other indexes are exact")
    elif search.metric == "chebyshev":
        refuse(["metric"], "chebyshev has no locality-sensitive hash family; use an exact index")
    else:
        refuse(
            ["centroid"],
            "compares with only one mean a class, which leaves lsh nothing to hash; use an exact index",
        )
    if settings.centroid:
        refuse(
            ["k", "weights", "radius", "regress"],
            "has no meaning with --centroid, which takes the one nearest class mean",
        )
    if settings.weights != "inverse":
        refuse(["offset"], "needs --weights inverse")
    if settings.weights != "gaussian":
        refuse(["sigma"], "needs --weights gaussian")
    if search.radius is None:
        refuse(["none"], "needs --radius: without one every query has neighbours")
    if b"\n" in settings.none or b"\r" in settings.none:
        refuse(["none"], "must fit on one line")


def settings_from(options: Options) -> Settings:
    """Takes the solver's options that the command has; the rest keep their defaults."""

    def present(*names: str) -> Options:
        return {name: options[name] for name in names if options.get(name) is not None}

    search = SearchSettings(**present("index", "metric", "split", "radius", "recall", "seed"))
    rest = present("k", "weights", "offset", "sigma", "scale", "centroid", "regress")
    settings = Settings(search, none=os.fsencode(options.get("none", "?")), **rest)
    _refuse_meaningless(settings)
    return settings


def judging_settings_from(options: Options) -> Settings:
    settings = settings_from(options)
    if settings.none.split() != [settings.none]:
        refuse(["none"], "must be a single word here, so that it can be told from an answer")
    return settings


def seed_or_new(seed: int | None, observer: Observer) -> int:
    if seed is None:
        seed = int.from_bytes(os.urandom(4), "big")
        observer.note(f"seed {seed}")
    return seed
