"""Words a task as a statement, in the markup of `markup.py`. It is all that a contestant needs."""

from typing import NamedTuple

from knn_cli.core.errors import KnnError
from knn_cli.core.limits import MEAN_TOLERANCE
from knn_cli.core.metrics.metric import MEDIAN
from knn_cli.formats.registry import HDU
from knn_cli.judge.package.markup import literal, number
from knn_cli.judge.package.task import Task
from knn_cli.solve.settings import Settings

TITLES = {
    "closest": "Nearest Points",
    "classify": "Nearest Neighbours' Vote",
    "regress": "Nearest Neighbours' Mean",
}

# What follows "The distance between points a and b is". @d stands for the dimension and @p for the power.
DISTANCES = {
    "euclidean": r"the Euclidean distance, $((a_1 - b_1)^2 + \cdots + (a_@d - b_@d)^2)^{1/2}$.",
    "manhattan": r"the Manhattan distance, $|a_1 - b_1| + \cdots + |a_@d - b_@d|$.",
    "chebyshev": r"the Chebyshev distance, $\max(|a_1 - b_1|, \ldots, |a_@d - b_@d|)$.",
    "minkowski": r"the Minkowski distance, $(|a_1 - b_1|^{@p} + \cdots + |a_@d - b_@d|^{@p})^{1/@p}$.",
    "cosine": r"""the cosine distance, $1 - (a_1 b_1 + \cdots + a_@d b_@d) / (|a| \cdot |b|)$, where the
        length $|a|$ is $(a_1^2 + \cdots + a_@d^2)^{1/2}$. No point or query that is measured has length
        $0$.""",
    "dot": r"""the negated inner product, $-(a_1 b_1 + \cdots + a_@d b_@d)$, which may be below $0$. So the
        nearest point is the one with the largest product.""",
    "haversine": r"""the distance in kilometres over the Earth, $2 \cdot 6371.0088 \cdot \arcsin(h^{1/2})$,
        where $h = \sin^2((a_1 - b_1) / 2) + \cos(a_1) \cdot \cos(b_1) \cdot \sin^2((a_2 - b_2) / 2)$. There
        are always two coordinates, in degrees: a latitude from $-90$ to $90$, and a longitude from $-360$ to
        $360$.""",
}
SCALINGS = {
    "minmax": "$(x - u) / (v - u)$, where $u$ is the least and $v$ the greatest value",
    "zscore": """$(x - u) / s$, where $u$ is the mean and $s$ the standard deviation (the root of the mean of
        the $n$ squared differences from $u$) of the values""",
}
LABELS = {
    "digits": "A label is a digit from $0$ to $9$.",
    "integers": "A label is an integer of at most $9$ digits, and may be negative.",
    "words": "A label is a word of $1$ to $20$ visible ASCII characters. Case matters.",
    None: "A label is any text without spaces. Case matters.",
}


class Statement(NamedTuple):
    """A title, and the paragraphs of each section."""

    title: str
    story: list[str]
    input: list[str]
    output: list[str]

    def sections(self) -> list[tuple[str, list[str]]]:
        """Return each section's heading and paragraphs. The first has no heading."""
        return [("", self.story), ("Input", self.input), ("Output", self.output)]


def statement_of(task: Task, sample_note: str) -> Statement:
    """Return the statement, with that note on the sample last. Raise KnnError if a rule has no words."""
    command, settings, *_ = task.assignment
    if task.assignment.input_format is HDU:
        story, input_section = _closest_story(settings), _closest_input(task)
        output = _closest_output(settings)
    else:
        story, input_section = _prediction_story(settings), _training_input(task)
        output = _prediction_output(settings)
    title = "Nearest Centre" if settings.centroid else TITLES[command]
    return Statement(title, story, input_section, [output, *filter(None, [sample_note])])


def _distance(settings: Settings, dimension: str) -> str:
    if settings.metric not in DISTANCES:
        raise KnnError(f"no statement can be written for --metric {settings.metric}")
    formula = DISTANCES[settings.metric].replace("@d", dimension).replace("@p", str(settings.power))
    return f"The distance between points $a$ and $b$ is {formula}"


def _radius(settings: Settings) -> str:
    if settings.radius is None:
        return ""
    return f"""Only points at a distance of at most ${number(settings.radius)}$ count, so a query may have
        fewer neighbours, or none."""


def _closest_story(settings: Settings) -> list[str]:
    return [
        f"""You are given $n$ points in $K$ dimensions, and some queries. Each query is another point and a
        number $m$. List its neighbours: the $m$ given points that lie nearest to it. {_radius(settings)}""",
        _distance(settings, "K"),
    ]


def _closest_input(task: Task) -> list[str]:
    (_, settings, _, (n, d, k, m)), extent, _ = task
    counting = "" if settings.radius is None else " that count"
    return [
        rf"""The input holds one or more cases, and ends with the last. A case starts with a line with $n$ and
        $K$ ($1 \le n \le {n}$, $1 \le K \le {d}$). Each of the next $n$ lines holds a point as $K$
        coordinates. The next line holds the number of queries $t$ ($1 \le t \le {m}$). Each query takes two
        lines: its point, and then $m$ ($1 \le m \le {k}$, $m \le n$).""",
        rf"""Every coordinate is an integer from ${-extent.coordinate}$ to ${extent.coordinate}$. The number
        of cases is at most ${extent.cases}$. Over all cases, the sum of $n$ is at most ${extent.points}$, and
        the sum of $t$ at most ${extent.queries}$. For each query, the distances to the $m + 1$ nearest
        points{counting}, or to all of them if there are no more, are different.""",
    ]


def _closest_output(settings: Settings) -> str:
    count = "$m$" if settings.radius is None else "the number of its neighbours, even if that is $0$"
    return f"""For each query, print the line {literal("the closest M points are:")} with {literal("M")}
        replaced by {count}. Then print the coordinates of its neighbours, nearest first, one point on each
        line, with a space between coordinates."""


def _prediction_story(settings: Settings) -> list[str]:
    outcome = "a number called its target" if settings.regress else "a label"
    opening = f"""You are given $n$ points in $d$ dimensions, each with {outcome}, and $m$ further points
        called queries. Predict a {"target" if settings.regress else "label"} for each query, as follows."""
    rule = [_centres(settings)] if settings.centroid else [_neighbours(settings), _prediction(settings)]
    ties = "No answer in the tests depends on how a tie is broken."
    return [opening, *_scaling(settings), _distance(settings, "d"), *rule, ties]


def _scaling(settings: Settings) -> list[str]:
    if settings.scale == "none":
        return []
    return [
        f"""First scale each axis. Every coordinate $x$, of the given points and of the queries, becomes
        {SCALINGS[settings.scale]} on that axis among the $n$ given points. If they all have the same value on
        an axis, every coordinate on it becomes $0$, for queries too. All that follows uses the scaled
        coordinates."""
    ]


def _centres(settings: Settings) -> str:
    metric = settings.build_metric()
    if metric.is_lat_lon:
        centre = """the place on the Earth that lies in the direction of the sum of their position vectors,
            which start at the middle of the Earth"""
    elif not metric.is_p_norm:
        centre = "their mean, taken after each is divided by its length"
    elif metric.centre() == MEDIAN:
        centre = "their median on each axis, which for an even count is halfway between the middle two values"
    else:
        centre = "their mean on each axis"
    return f"""The given points with the same label have a centre: {centre}. The answer to a query is the
        label whose centre is nearest to it."""


def _neighbours(settings: Settings) -> str:
    count = f"${settings.k}$" if settings.k else "$k$"
    shortage = ", or all of them if there are fewer" if settings.k else ""
    if settings.ties == "share":
        ties = """If $g$ points at the same distance compete for the last $p$ places, all of them are
            neighbours, and the weight of each is multiplied by $p / g$."""
    else:
        ties = "Of points at the same distance, the one that comes first in the input is nearer."
    return f"""The neighbours of a query are the {count} given points that lie nearest to it{shortage}.
        {_radius(settings)} {ties}"""


def _prediction(settings: Settings) -> str:
    if settings.regress:
        answer = """The answer is the mean of their targets: the sum of weight times target over the
            neighbours, divided by the sum of their weights."""
    else:
        answer = """Each votes for its own label with its weight, and the answer is the label with the
            greatest total. Of labels with equal totals the smallest wins: by value if all labels in the input
            are numbers, and otherwise by their bytes."""
    return f"{WEIGHTS[settings.weights](settings)} {answer}"


def _inverse_weights(settings: Settings) -> str:
    if settings.offset:
        return f"A neighbour at distance $r$ has the weight $1 / (r + {number(settings.offset)})$."
    return """A neighbour at distance $r$ has the weight $1 / r$. But if some neighbours are at distance $0$,
        they have the weight $1$, and the others the weight $0$."""


def _gaussian_weights(settings: Settings) -> str:
    if settings.sigma:
        width = rf"""$\sigma = {number(settings.sigma)}$. These weights may be too small for floating point,
            but only their ratios matter"""
    else:
        width = r"""$\sigma$ is the distance from the query to its farthest neighbour. If $\sigma = 0$, every
            weight is $1$"""
    return rf"A neighbour at distance $r$ has the weight $\exp(-r^2 / (2 \sigma^2))$, where {width}."


WEIGHTS = {
    "uniform": lambda settings: "Every neighbour has the weight $1$.",
    "inverse": _inverse_weights,
    "gaussian": _gaussian_weights,
}


def _training_input(task: Task) -> list[str]:
    (_, settings, labels, (n, d, k, m)), extent, _ = task
    k_range = f"k = {task.fixed_k}" if task.fixed_k else rf"1 \le k \le {k}"
    is_k_unused = settings.centroid or (settings.k and not task.fixed_k)
    unused = "The answers do not depend on this $k$." if is_k_unused else ""
    if extent.has_exponents:
        kind, spelling = "a number", f"Numbers may have decimals, and an exponent as in {literal('2.5e-07')}."
    elif extent.decimal_places:
        places = extent.decimal_places
        kind, spelling = "a number", f"The number of digits after a decimal point is at most ${places}$."
    else:
        kind, spelling = "an integer", ""
    coordinate, target = number(extent.coordinate), number(extent.target)
    outcome = f"A target is {kind} from $-{target}$ to ${target}$." if settings.regress else LABELS[labels]
    return [
        rf"""The first line holds $n$, $d$, $k$ and $m$ ($1 \le n \le {n}$, $1 \le d \le {d}$,
        ${k_range}$, $k \le n$, $0 \le m \le {m}$). {unused} Each of the next $n$ lines holds a point as
        $d$ coordinates, and then its {"target" if settings.regress else "label"}. Each of the last $m$ lines
        holds a query as $d$ coordinates.""",
        f"A coordinate is {kind} from $-{coordinate}$ to ${coordinate}$. {outcome} {spelling}",
    ]


def _prediction_output(settings: Settings) -> str:
    none = "" if settings.radius is None else f"If a query has no neighbours, print {literal(settings.none)}."
    if settings.regress:
        return f"""For each query, print its predicted target on a line of its own. It is accepted if its
            absolute or relative error is at most ${number(MEAN_TOLERANCE)}$. {none}"""
    return f"For each query, print its predicted label on a line of its own, as the input spells it. {none}"
