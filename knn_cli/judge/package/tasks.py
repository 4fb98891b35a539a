"""What a package tells contestants, and the checktestdata grammar that holds tests to the same limits.

Mathematics stands between dollar signs, which both LaTeX and the judges' Markdown render.
"""

from math import ceil
from string import Template

from knn_cli.core.limits import HDU_BOUNDS
from knn_cli.formats.input_format import InputFormat
from knn_cli.formats.registry import HDU, TRAINING
from knn_cli.formats.scan.stream import TokenStream
from knn_cli.formats.training import read_training
from knn_cli.judge.check.layout import Layout

Bounds = dict[str, tuple[int, int]]


class Wording(Template):
    delimiter = "@"


class Task:
    title: str
    statement: tuple[str, str, str]  # the story, the input and the output; `@n` is the range of n
    grammar: str  # `@n` is the bounds of n

    def __init__(self, metric: str) -> None:
        self.metric = metric
        self.bounds: Bounds = {}
        self.patterns: dict[str, str] = {}

    def cover(self, stream: TokenStream, layout: Layout) -> None:
        """Widens the limits to take in that test, if they are not fixed."""

    def sections(self) -> list[str]:
        ranges = {name: rf"${least} \le {name} \le {most}$" for name, (least, most) in self.bounds.items()}
        return [
            Wording(" ".join(part.split())).substitute(ranges, metric=self.metric) for part in self.statement
        ]

    def checktestdata(self) -> str:
        bounds = {name: f"{least}, {most}" for name, (least, most) in self.bounds.items()}
        return Wording(self.grammar).substitute(bounds | self.patterns)


class ClosestPoints(Task):
    title = "Nearest Points"
    statement = (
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
    grammar = """\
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

    def __init__(self, metric: str) -> None:
        super().__init__(metric)
        self.bounds = HDU_BOUNDS


class NearestVote(Task):
    title = "Nearest Neighbours' Vote"
    statement = (
        """You are given $n$ points in $d$ dimensions, each with a label, and $m$ queries. For each query,
        find the $k$ given points that lie nearest to it, by @metric distance, and name the label that most
        of them have.""",
        """The first line holds $n$, $d$, $k$ and $m$ (@n, @d, @k, $k \\le n$, @m). Each of the next $n$ lines
        holds a point as $d$ numbers, and then its label, which has no spaces. Each of the last $m$ lines
        holds a query as $d$ numbers. A coordinate $x$ satisfies @x, and may have decimals or an exponent.
        No answer depends on how ties in distance or in votes are broken.""",
        "For each query, print its label on a line of its own.",
    )
    grammar = """\
INT(@n, n) SPACE INT(@d, dims) SPACE INT(@k, k) SPACE INT(@m, m) NEWLINE
ASSERT(k <= n)
REP(n) REP(dims) @coordinate SPACE END REGEX("[^ \\t\\r\\n]+") NEWLINE END
REP(m) REP(dims, SPACE) @coordinate END NEWLINE END
"""

    def __init__(self, metric: str) -> None:
        super().__init__(metric)
        self.most = dict.fromkeys(["n", "d", "k", "m", "x", "places", "exponents"], 0)

    def cover(self, stream: TokenStream, layout: Layout) -> None:
        problem = read_training(stream, regress=False)
        assert isinstance(problem.k, int)
        points, queries = problem.reference.points, problem.queries.points
        reach = ceil(max(points.reach(), queries.reach()))
        own = (
            points.count,
            points.dims,
            problem.k,
            queries.count,
            reach,
            layout.most_places,
            layout.has_exponents,
        )
        most = self.most = {
            name: max(old, new) for (name, old), new in zip(self.most.items(), own, strict=True)
        }
        self.bounds = {name: (1, most[name]) for name in "ndk"} | {
            "m": (0, most["m"]),
            "x": (-most["x"], most["x"]),
        }
        ends = f"{-most['x']}, {most['x']}"
        is_integer = not (most["places"] or most["exponents"])
        self.patterns = {
            "coordinate": f"INT({ends})" if is_integer else f"FLOATP({ends}, 0, {most['places']})"
        }


TASKS: dict[InputFormat, type[Task]] = {HDU: ClosestPoints, TRAINING: NearestVote}
