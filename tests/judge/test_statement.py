"""A package's statement, its grammar and its sample."""

import html
import random
import re
import subprocess
import sys
from importlib.util import find_spec

import pytest
from helpers import POOLS, closest_input, lines, training_input
from statement_solver import Contestant

from knn_cli.core.errors import KnnError, UsageError
from knn_cli.core.observer import Observer
from knn_cli.generate.assignment import ANSWER_OPTIONS
from knn_cli.judge.check.validator import validate_input
from knn_cli.judge.package.grammar import grammar_of
from knn_cli.judge.package.html_statement import html_statement
from knn_cli.judge.package.hydro import hydro_files
from knn_cli.judge.package.limits import PackageLimits
from knn_cli.judge.package.markup import as_html, as_latex, as_markdown, literal, number
from knn_cli.judge.package.problem import prepare_problem
from knn_cli.judge.package.statement import statement_of
from knn_cli.judge.run.stored_tests import StoredTest
from knn_cli.solve.settings import Settings

needs_checktestdata = pytest.mark.skipif(
    not find_spec("checktestdata"), reason="problemtools is not installed: `make .venv/.judges`"
)
ASSIGNMENTS = [
    ("closest", {}),
    ("closest", {"metric": "chebyshev", "radius": 30}),
    ("closest", {"metric": "cosine"}),
    ("closest", {"metric": "dot"}),
    ("classify", {"metric": "dot"}),
    ("classify", {}),
    ("classify", {"metric": "manhattan", "k": 7}),
    ("classify", {"metric": "minkowski", "power": 3, "weights": "inverse", "offset": 2.5}),
    ("classify", {"weights": "gaussian", "sigma": 0.2, "scale": "minmax", "radius": 0.25, "none": "a<b"}),
    ("classify", {"metric": "cosine", "scale": "zscore", "weights": "gaussian", "ties": "share"}),
    ("classify", {"centroid": True, "scale": "zscore"}),
    ("classify", {"centroid": True, "metric": "manhattan"}),
    ("classify", {"centroid": True, "metric": "cosine"}),
    ("classify", {"centroid": True, "metric": "haversine"}),
    ("classify", {"regress": True, "weights": "inverse"}),
    ("classify", {"regress": True, "weights": "inverse", "metric": "cosine", "offset": 0.01}),
    ("classify", {"regress": True, "weights": "gaussian", "scale": "zscore", "ties": "share"}),
    (
        "classify",
        {"regress": True, "weights": "gaussian", "metric": "haversine", "sigma": 900, "radius": 2500},
    ),
]
each_assignment = pytest.mark.parametrize(("command", "options"), ASSIGNMENTS, ids=str)


def legal_input(command, settings):
    """Return a random input, too long for a sample, with the queries that have one answer."""
    draw = random.Random(1)

    def point():
        return [
            draw.randint(-80, 80) if command == "closest" else draw.randint(-8000, 8000) / 100 for _ in "xy"
        ]

    def text(queries):
        if command == "closest":
            return closest_input(points, queries, [4] * len(queries))
        return training_input(points, outcomes, queries, 5)

    def is_legal(query):
        try:
            return validate_input(text([query]).encode(), settings, POOLS[1])
        except KnnError:
            return None

    points = [point() for _ in range(40)]
    outcomes = [draw.randint(-999, 999) / 10 if settings.regress else draw.choice("abc") for _ in points]
    return text(list(filter(is_legal, [points[0], *(point() for _ in range(40))])))


def problem_of(folder, text, **options):
    (folder / "1.in").write_text(text)
    test = StoredTest("1", str(folder / "1.in"), None)
    return prepare_problem([test], None, Settings(**options), POOLS[1], Observer())


def random_problem(folder, command, **options):
    return problem_of(folder, legal_input(command, Settings(**options)), **options)


def markdown_of(problem):
    return hydro_files(problem, [], PackageLimits(1, 256))["problem_en.md"].decode()


def is_grammatical(folder, problem, text):
    (folder / "grammar.ctd").write_text(grammar_of(problem.task))
    done = subprocess.run(
        [sys.executable, "-m", "checktestdata", folder / "grammar.ctd"], input=text, capture_output=True
    )
    assert done.returncode in (0, 1), done
    return done.returncode == 0


@each_assignment
def test_the_statement_is_enough_to_solve_the_problem(tmp_path, command, options):
    problem = random_problem(tmp_path, command, **options)
    contestant = Contestant(markdown_of(problem))
    for test in problem.tests + problem.samples:
        printed = "\n".join(contestant.solve(test.input.decode())).encode()
        assert test.verdict_on(printed, Settings(**options), POOLS[1]) == ("AC", "")
    assert not re.search(r"[\\$^_{}`]", html_statement(problem).partition("<body>")[2])


@pytest.mark.parametrize("name", ANSWER_OPTIONS)
def test_each_value_of_each_option_changes_the_statement(tmp_path, name):
    """A new option or choice fails here until the statement has words for it."""
    task, option = random_problem(tmp_path, "classify").task, ANSWER_OPTIONS[name]
    values = [False, True] if option.is_switch else option.choices or [option.check(text) for text in "23"]
    companions = [{}, {"power": 3}, {"radius": 9}]
    companions += [{key: choice} for key, other in ANSWER_OPTIONS.items() for choice in other.choices]

    def statement(value):
        for companion in companions:
            try:
                settings = Settings(**companion | {name: value})
            except UsageError:
                continue
            return str(
                statement_of(task._replace(assignment=task.assignment._replace(settings=settings)), "")
            )
        pytest.fail(f"add what {option.flag} needs to the companions")

    assert len(set(map(statement, values))) == len(values)


@each_assignment
def test_the_sample_is_short_and_not_degenerate(tmp_path, command, options):
    problem = random_problem(tmp_path, command, **options)
    (sample,) = problem.samples
    assert 6 <= int(sample.input.split()[0]) <= 9
    assert len(sample.input) < 120
    assert len(set(sample.answer.splitlines())) > 1
    assert "For the first query in the sample" in markdown_of(problem)
    assert random_problem(tmp_path, command, **options).samples == [sample]


def test_a_good_sample_among_the_tests_is_taken(tmp_path):
    problem = problem_of(tmp_path, lines("5 1 3 2/1 a/2 b/4 b/8 a/9 a/0/9"))
    assert problem.samples == problem.tests
    assert "point $1$ at distance $1$, then point $2$ at distance $2$, then point $3$" in markdown_of(problem)


@pytest.mark.parametrize(
    "text", ["1 1 1 1/0 a/0", "1 1 1 0/0 a", "1 1/5/1/2/1", "2 1 1 1/7e-05 a/3E+100 b/25e-3"]
)
@needs_checktestdata
def test_the_sample_keeps_to_narrow_and_odd_limits(tmp_path, text):
    problem = problem_of(tmp_path, lines(text))
    assert all(is_grammatical(tmp_path, problem, test.input) for test in problem.tests + problem.samples)


@each_assignment
@needs_checktestdata
def test_the_grammar_takes_the_tests_and_the_sample(tmp_path, command, options):
    problem = random_problem(tmp_path, command, **options)
    assert all(is_grammatical(tmp_path, problem, test.input) for test in problem.tests + problem.samples)


@pytest.mark.parametrize(
    ("options", "legal", "promise", "illegal"),
    [
        ({}, "1 1 1 1/5 7/0", r"$1 \le n \le 1$", "2 1 1 1/5 7/4 7/0"),
        ({}, "1 1 1 1/5 7/0", "A label is a digit", "1 1 1 1/5 17/0"),
        ({}, "1 1 1 1/5 -17/0", "A label is an integer", "1 1 1 1/5 x/0"),
        ({}, "1 1 1 1/5 cat/0", "A label is a word of $1$ to $20$", f"1 1 1 1/5 {'x' * 21}/0"),
        ({}, "1 1 1 1/5 猫/0", "A coordinate is an integer from $-5$ to $5$", "1 1 1 1/0.5 猫/0"),
        ({}, "1 1 1 1/123.25 7/0", "from $-130$ to $130$", "1 1 1 1/130.01 7/0"),
        ({}, "1 1 1 1/1.25 7/0", "after a decimal point is at most $2$", "1 1 1 1/1.125 7/0"),
        ({"metric": "cosine"}, "1 1 1 1/7e-05 7/1", "and an exponent", "1 1 1 1/07e-05 7/1"),
        ({"regress": True}, "1 1 1 1/5 -2.5/0", "A target is a number from $-3$ to $3$", "1 1 1 1/5 3.5/0"),
        ({"metric": "cosine"}, "1 1 1 1/5 7/1", "has length $0$", "1 1 1 1/5 7/0"),
        ({"metric": "haversine"}, "1 2 1 1/5 99 7/1 1", "latitude from $-90$", "1 2 1 1/91 9 7/1 1"),
        ({}, "2 1/5/6/2/0/1/0/1", "cases is at most $1$", "1 1/5/1/0/1/1 1/5/1/0/1"),
        ({}, "1 1/5/1/0/1", "the sum of $n$ is at most $6$", f"7 1/{'5/' * 7}1/0/1"),
    ],
)
@needs_checktestdata
def test_the_grammar_holds_tests_to_the_statement(tmp_path, options, legal, promise, illegal):
    problem = problem_of(tmp_path, lines(legal), **options)
    assert promise in markdown_of(problem)
    assert is_grammatical(tmp_path, problem, lines(legal).encode())
    assert not is_grammatical(tmp_path, problem, lines(illegal).encode())


def test_a_label_that_knn_would_respell_is_refused(tmp_path):
    with pytest.raises(KnnError, match=r"test 1: line 3: knn prints the label '2\.0' in another spelling"):
        problem_of(tmp_path, lines("2 1 1 1/0 1/5 2.0/4"))


def test_markup_escapes_what_each_language_would_misread():
    paragraph = rf"If $x_1 \le {number(-2e-30)}$ & more, print {literal('<$`_>')}."
    assert html.unescape(as_html(paragraph)).startswith("If <i>x</i><sub>1</sub> ≤ \N{MINUS SIGN}2 · 10<sup>")
    assert as_html(paragraph).endswith("&amp; more, print <code>&lt;$`_&gt;</code>.")
    assert as_markdown(paragraph).endswith("print `` <$`_> ``.")
    assert as_latex(literal("a$|")) == r"\verb|a$|\verb+|+"
