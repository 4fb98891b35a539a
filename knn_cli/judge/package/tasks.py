"""What a package tells contestants, and the checktestdata grammar that holds tests to the same limits.

Both are filled in from one set of bounds. In a statement `@n` becomes an inequality for n, and in a grammar
it becomes n's two bounds. Mathematics stands between dollar signs, which both LaTeX and Markdown render.
"""

from collections.abc import Callable
from io import BytesIO
from math import ceil
from string import Template
from typing import NamedTuple

from knn_cli.core.limits import HDU_BOUNDS
from knn_cli.core.pool import Pool
from knn_cli.formats.input_format import InputFormat
from knn_cli.formats.registry import HDU, TRAINING
from knn_cli.formats.scan.stream import TokenStream
from knn_cli.formats.training import read_training
from knn_cli.judge.check.validator import LegalInput

Bounds = dict[str, tuple[int, int]]  # the least and the greatest value, by the statement's name for it

CLOSEST_STATEMENT = (
    """You are given $n$ points in $K$ dimensions, and some queries. Each query is another point and a
    number $m$. List the $m$ given points that lie nearest to it, by @metric distance.""",
    """The input holds one or more cases, and ends with the last. A case starts with a line with $n$ and
    $K$ (@n, @K). Each of the next $n$ lines holds a point as $K$ integers. The next line holds the number
    of queries $t$ (@t). Each query takes two lines: its point, and then $m$ (@m, and $m \\le n$). Every
    coordinate $x$ satisfies @x. For each query, the distances to the $m + 1$ nearest points, or to all if
    there are no more, are different.""",
    """For each query, first print a line with the words "the closest", the number $m$, and the words
    "points are:", as in the sample. Then print the $m$ points, nearest first, one on each line, with a
    space between coordinates.""",
)
CLOSEST_GRAMMAR = """\
SET(cases = 0)
WHILE(cases == 0 || !ISEOF)
  SET(cases = cases + 1)
  INT(@n, n) SPACE INT(@K, dims) NEWLINE
  REP(n) REP(dims, SPACE) INT(@x) END NEWLINE END
  INT(@t, t) NEWLINE
  REP(t)
    REP(dims, SPACE) INT(@x) END NEWLINE
    INT(@m, m) NEWLINE
    ASSERT(m <= n)
  END
END
"""

VOTE_STATEMENT = (
    """You are given $n$ points in $d$ dimensions, each with a label, and $m$ queries. For each query,
    find the $k$ given points that lie nearest to it, by @metric distance, and name the label that most
    of them have.""",
    """The first line holds $n$, $d$, $k$ and $m$ (@n, @d, @k, $k \\le n$, @m). Each of the next $n$ lines
    holds a point as $d$ numbers, and then its label, which has no spaces. Each of the last $m$ lines
    holds a query as $d$ numbers. A coordinate $x$ satisfies @x, and may have decimals or an exponent.
    No answer depends on how ties in distance or in votes are broken.""",
    "For each query, print its label on a line of its own.",
)
VOTE_GRAMMAR = """\
INT(@n, n) SPACE INT(@d, dims) SPACE INT(@k, k) SPACE INT(@m, m) NEWLINE
ASSERT(k <= n)
REP(n) REP(dims) @coordinate SPACE END REGEX("[^ \\t\\r\\n]+") NEWLINE END
REP(m) REP(dims, SPACE) @coordinate END NEWLINE END
"""


class Task(NamedTuple):
    """The words and the grammar of one problem, with its limits filled in."""

    title: str
    statement: list[str]  # three paragraphs: the story, the input and the output
    grammar: str


class _AtTemplate(Template):
    delimiter = "@"  # as the dollar sign is taken


def closest_task(metric_name: str, inputs: list[LegalInput], pool: Pool) -> Task:
    """Return the task for the HDU 4347 format, whose limits are the original statement's for any inputs."""
    statement = _fill_statement(CLOSEST_STATEMENT, HDU_BOUNDS, metric_name)
    return Task("Nearest Points", statement, _fill_grammar(CLOSEST_GRAMMAR, HDU_BOUNDS))


def vote_task(metric_name: str, inputs: list[LegalInput], pool: Pool) -> Task:
    """Return the task for the training format, with limits that are just wide enough for the inputs."""
    sizes = [_training_sizes(legal.text, pool) for legal in inputs]
    n, d, k, m, x = map(max, zip(*sizes, strict=True))
    bounds = {"n": (1, n), "d": (1, d), "k": (1, k), "m": (0, m), "x": (-x, x)}
    decimal_places = max(legal.max_decimal_places for legal in inputs)
    if decimal_places or any(legal.has_exponents for legal in inputs):
        coordinate = f"FLOATP({-x}, {x}, 0, {decimal_places})"
    else:
        coordinate = f"INT({-x}, {x})"
    statement = _fill_statement(VOTE_STATEMENT, bounds, metric_name)
    return Task(
        "Nearest Neighbours' Vote", statement, _fill_grammar(VOTE_GRAMMAR, bounds, coordinate=coordinate)
    )


TASK_BUILDERS: dict[InputFormat, Callable[[str, list[LegalInput], Pool], Task]] = {
    HDU: closest_task,
    TRAINING: vote_task,
}


def _training_sizes(text: bytes, pool: Pool) -> tuple[int, int, int, int, int]:
    """Return an input's n, d, k and m, and the largest magnitude of a coordinate, rounded up."""
    stream = TokenStream(BytesIO(text), pool)
    stream.more()  # loads the first tokens
    problem = read_training(stream, regress=False)
    assert isinstance(problem.k, int)
    points, queries = problem.reference.points, problem.queries.points
    return (
        points.count,
        points.dims,
        problem.k,
        queries.count,
        ceil(max(points.max_magnitude(), queries.max_magnitude())),
    )


def _fill_statement(paragraphs: tuple[str, ...], bounds: Bounds, metric_name: str) -> list[str]:
    ranges = {name: rf"${low} \le {name} \le {high}$" for name, (low, high) in bounds.items()}
    return [_AtTemplate(" ".join(text.split())).substitute(ranges, metric=metric_name) for text in paragraphs]


def _fill_grammar(grammar: str, bounds: Bounds, **patterns: str) -> str:
    ranges = {name: f"{low}, {high}" for name, (low, high) in bounds.items()}
    return _AtTemplate(grammar).substitute(ranges, **patterns)
