"""The parser that does without click either agrees with click exactly, or leaves the command line to it."""

import random

import click
import pytest
from hypothesis import given, strategies as st

from knn_cli.cli import quick_start
from knn_cli.cli.commands import solve
from knn_cli.cli.solving import FORMAT_OF_COMMAND, options_of

VALUES = [
    "1",
    "3",
    "+7",
    " 2",
    "0",
    "0.5",
    "1e-3",
    "-1",
    "comma",
    "GBK",
    "a,b",
    "a=b",
    "=",
    "",
    "-",
    "--",
    "--json",
]
FILES = ["in", "a file", "-", "", "k=3", "closest"]
MISTAKES = [
    "--oops",
    "--metr",
    "-z",
    "-h",
    "--help",
    "--version",
    "---",
    "--=",
    "-kk",
    "--json=1",
    "--JSON",
    "-K3",
]


def is_valid(option, text):
    try:
        option.check(text)
    except ValueError:
        return False
    return True


def random_value(rng, option):
    if rng.random() < 0.1:
        return rng.choice(VALUES)
    if option.choices:
        return rng.choice([str.lower, str.upper, str.title])(rng.choice(option.choices))
    return rng.choice([text for text in VALUES if is_valid(option, text)])


def random_use(rng, option):
    """The words that give the option once, in any of the ways to spell that."""
    flag = rng.choice([*option.flag.split("/"), *filter(None, [option.short])])
    if option.is_switch:
        return [flag]
    value = random_value(rng, option)
    attached = f"{flag}={value}" if flag.startswith("--") else rng.choice([flag + value, f"{flag}={value}"])
    return rng.choice([[flag, value], [attached]])


def random_arguments(rng, options):
    few = rng.sample(list(options.values()), 4)  # so that repeats are common
    groups = [random_use(rng, rng.choice(few)) for _ in range(rng.randint(0, 5))]
    groups += [[rng.choice(FILES)] for _ in range(rng.choice([0, 0, 1, 1, 1, 2]))]
    for chance, words in ((0.2, ["--"]), (0.1, MISTAKES), (0.1, [option.flag for option in few])):
        if rng.random() < chance:
            groups.append([rng.choice(words)])
    rng.shuffle(groups)
    return [word for group in groups for word in group]


def parsed_by_click(command, arguments):
    """The file and the values that were given, or None if click refuses the arguments or shows help."""
    try:
        context = getattr(solve, command).make_context(command, list(arguments), help_option_names=[])
    except click.UsageError:
        return None
    file = context.params.pop("file")
    return file, {name: value for name, value in context.params.items() if value not in (None, ())}


def exactly(parsed):
    """Makes 1, 1.0 and True differ, and likewise two spellings of one number, which a radius keeps."""
    file, values = parsed
    return file, {name: (type(value), value, str(value)) for name, value in values.items()}


@pytest.mark.parametrize("command", FORMAT_OF_COMMAND)
@given(seed=st.integers(0, 10**9))
def test_it_gives_what_click_gives_or_nothing(command, seed):
    rng, options = random.Random(seed), options_of(command)
    for _ in range(10):
        arguments = random_arguments(rng, options)
        if (ours := quick_start.parse(arguments, options)) is not None:
            theirs = parsed_by_click(command, arguments)
            assert theirs is not None, arguments
            assert exactly(ours) == exactly(theirs), arguments


@pytest.mark.parametrize("command", FORMAT_OF_COMMAND)
def test_it_leaves_little_but_mistakes_to_click(command):
    rng, options = random.Random(1), options_of(command)
    lines = [random_arguments(rng, options) for _ in range(500)]
    valid = [arguments for arguments in lines if parsed_by_click(command, arguments)]
    parsed = [arguments for arguments in valid if quick_start.parse(arguments, options)]
    assert 200 < len(valid) < 400
    assert len(parsed) > 0.9 * len(valid)  # click overlooks a bad value if a later one replaces it
