"""What --help says, and that what it offers works."""

import re
from functools import cache

import pytest
from helpers import SAMPLES, SOLUTIONS, failure, knn, lines, output

from knn_cli.cli import COMMANDS
from knn_cli.core.options import HEADINGS

# Legal and free of ties under every metric: the points are latitudes and longitudes, none of them zero.
# The first is the nearest under all of them, having the largest product too.
INPUTS = {
    "sample.in": lines("3 2/30 40/3 -5/-20 6/1/29 41/1"),
    "classify.in": lines("4 2 1 1/30 40 1/28 33 1/3 -5 2/-20 6 2/29 41"),
    "points.csv": lines("1,2/30,5/-20,60"),
    "found.csv": lines("query,rank,neighbour/1,1,2"),
}
# For each command that has --metric or --index, a quick run that succeeds.
RUNS = {
    "solve": ["sample.in"],
    "closest": ["sample.in"],
    "classify": ["classify.in"],
    "regress": ["classify.in"],
    "evaluate": ["classify.in", "-k", 1],
    "recall": ["--points", "points.csv", "--self", "found.csv"],
    "plot": ["classify.in", "-o", "picture.svg"],
    "check": ["classify.in", "classify.out"],
    "makedata": ["--suite", "suite", "-n", 9, "-m", 2, "--seed", 1],
    "validate": ["sample.in"],
    "judge": ["sample.in"],
    "stress": ["--seed", 1, "--", "true"],
    "package": ["kattis", "sample.in", "-o", "package", "--solution", SOLUTIONS / "kdtree.c"],
}


@cache
def help_of(command):
    return output(command, "-h")


def listed_choices(command, flag):
    found = re.search(rf"^  {flag} \[(.*?)\]", help_of(command), re.MULTILINE)
    return found[1].split("|") if found else []


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(command):
    assert "Example" in help_of(command)


@pytest.mark.parametrize("command", COMMANDS)
def test_only_options_stand_under_the_headings_and_help_comes_last(command):
    sections = re.findall(r"^(\S.*):\n((?:  .*\n)+)", help_of(command), re.MULTILINE)
    headings = [heading for heading, _ in sections]
    assert headings == [*(heading for heading in HEADINGS if heading in headings), "Help"]
    assert not [text for _, text in sections if re.search(r"^  [^ -]", text, re.MULTILINE)]


def test_without_a_command_help_and_mistakes_lead_to_the_options_that_apply():
    assert "knn solve --help" in " ".join(output("--help").split())
    assert output("--time", "--help") == output(SAMPLES / "fruit.in", "-h") == help_of("solve")
    assert help_of("solve").startswith("Usage: knn [solve] [OPTIONS] [FILE]\n")
    assert failure("--oops", status=2).endswith("(see `knn solve --help`)\n")
    assert failure("oops", status=2).endswith("(see `knn --help`)\n")


def test_every_command_with_a_metric_has_a_run():
    assert set(RUNS) == {command for command in COMMANDS if listed_choices(command, "--metric")}


@pytest.mark.parametrize("command", RUNS)
def test_every_listed_metric_and_index_is_accepted(command, tmp_path):
    for flag in ("--metric", "--index"):
        for choice in listed_choices(command, flag):
            (folder := tmp_path / choice).mkdir()
            for name, text in INPUTS.items():
                (folder / name).write_text(text)
            (folder / "classify.out").write_text("1\n")
            power = ["-p", 3] if choice == "minkowski" else []
            done = knn(command, flag, choice, *power, *RUNS[command], cwd=folder)
            if command == "stress":  # it gets as far as finding that `true` prints nothing
                assert "WA printed nothing" in done.stdout, (flag, choice, done.stderr)
            else:
                assert done.returncode == 0, (flag, choice, done.stdout, done.stderr)
