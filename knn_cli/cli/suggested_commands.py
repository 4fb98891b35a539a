"""Writes the commands that knn suggests, so that they can be pasted into a shell as they are.

Each function takes the options that a table was read with, and the column that was found to be its outcome.
That column is None for a file in the training format.
"""

import shlex

from knn_cli.core.options import Options
from knn_cli.formats.table.columns import Column
from knn_cli.formats.table.doubts import option_name
from knn_cli.formats.table.options import QUERY_OPTIONS, TableOptions
from knn_cli.solve.settings import Settings

# `evaluate` lacks the first two. The next two are distances, which a scaling changes.
NOT_COMPARED = ("--none", "--centroid", "--radius", "--sigma", "--scale")


def predicting_command(
    file: str, table_options: TableOptions, outcome: Column | None, settings: Settings, k: int
) -> str:
    """Return the `classify` or `regress` command that predicts as an evaluation did with those settings."""
    words = ["knn", "regress" if settings.regress else "classify"]
    if outcome:
        words += "--train", "TABLE" if file == "-" else file, "--label", option_name(outcome)
        words += table_options.command_line("label", "group")
        words += ["--ignore", table_options.group] if table_options.group else []
    elif file != "-":
        words.append(file)
    return shlex.join([*words, "-k", str(k), *settings.command_line("regress")])


def comparing_command(
    file: str, table_options: TableOptions, outcome: Column | None, *settings: Options
) -> str:
    """Return the `evaluate` command that compares the scalings, with all else as in those settings.

    Where several of them give one option, the last has its way.
    """
    # A single k is left out, as each scaling has its own best.
    given = [(each, name) for each in settings for name in each.given if name != "k"]
    by_flag = {each.declared[name].flag: each.words_for(name) for each, name in given}
    words = ["knn", "evaluate", *([] if file == "-" else [file])]
    words += ["--label", option_name(outcome)] if outcome else []
    words += table_options.command_line(
        "label", "reference_path", "no_id", *(() if "--test" in by_flag else QUERY_OPTIONS)
    )
    words += [word for flag, own in by_flag.items() if flag not in NOT_COMPARED for word in own]
    return shlex.join([*words, "--scale", "none,minmax,zscore"])
