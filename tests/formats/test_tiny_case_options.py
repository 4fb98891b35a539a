"""The short cut for tiny HDU cases knows --metric and -p only, so any other option must turn it off."""

import io

import pytest
from helpers import POOLS, lines

from knn_cli.core.observer import Observer
from knn_cli.core.options import option
from knn_cli.solve import tiny_cases
from knn_cli.solve.output_options import OutputOptions
from knn_cli.solve.settings import Settings
from knn_cli.solve.streaming import AnswerStream

CASES = lines("2 1/1/5/1/4/1") * 3
ANSWERS = lines("the closest 1 points are:/5") * 3


class SettingsWithNewOption(Settings):
    is_novel: bool = option("--novel", "An option that the short cut has never heard of.", default=False)


@pytest.fixture
def answers(monkeypatch):
    """Returns all that is printed, and the part of it that came from the short cut."""
    texts, answer_tiny_cases = [], tiny_cases.answer_tiny_cases

    def recording(*arguments):
        texts.append(answer_tiny_cases(*arguments))
        return texts[-1]

    def solve(settings, **printing):
        printed = io.BytesIO()
        stream = AnswerStream(settings, OutputOptions(**printing), POOLS[1], printed, Observer())
        stream.solve_input(io.BytesIO(CASES.encode()))
        return printed.getvalue().decode(), b"".join(texts).decode()

    monkeypatch.setattr(tiny_cases, "answer_tiny_cases", recording)
    return solve


@pytest.mark.parametrize(
    "options", [{}, {"metric": "manhattan"}, {"metric": "minkowski", "power": 2}], ids=str
)
def test_the_short_cut_answers_under_the_options_that_it_knows(answers, options):
    assert answers(SettingsWithNewOption(**options)) == (ANSWERS, ANSWERS)


@pytest.mark.parametrize(
    "options", [{"is_novel": True}, {"radius": 9.0}, {"index": "brute"}, {"split": "cycle"}], ids=str
)
def test_any_other_setting_turns_the_short_cut_off(answers, options):
    assert answers(SettingsWithNewOption(**options)) == (ANSWERS, "")


@pytest.mark.parametrize("name", ["as_json", "as_csv"])
def test_an_output_option_turns_the_short_cut_off(answers, name):
    printed, from_short_cut = answers(Settings(), **{name: True})
    assert printed
    assert not from_short_cut
