"""Writes the checktestdata grammar that holds a test to what the statement says of the input."""

from knn_cli.formats.registry import HDU
from knn_cli.generate.assignment import LABEL_KINDS
from knn_cli.judge.package.task import Extent, Task

ANY_LABEL = r"[^ \t\r\n]+"
# checktestdata's FLOAT refuses the exponent in 7e-05, so where tests have exponents it checks only spelling.
ANY_NUMBER = "-?(0|[1-9][0-9]*)([.][0-9]+)?([eE][+-]?[0-9]+)?"


def grammar_of(task: Task) -> str:
    """Return the grammar. It cannot check the promise that no answer depends on a tie."""
    (_, settings, labels, (n, d, k, m)), extent, _ = task
    point = _point(task)
    if task.assignment.input_format is HDU:
        return f"""\
SET(cases = 0, points = 0, queries = 0)
WHILE(cases == 0 || !ISEOF)
  INT(1, {n}, n) SPACE INT(1, {d}, dims) NEWLINE
  REP(n) {point} NEWLINE END
  INT(1, {m}, t) NEWLINE
  REP(t)
    {point} NEWLINE
    INT(1, {k}, m) NEWLINE
    ASSERT(m <= n)
  END
  SET(cases = cases + 1, points = points + n, queries = queries + t)
END
ASSERT(cases <= {extent.cases} && points <= {extent.points} && queries <= {extent.queries})
"""
    k_range = f"{task.fixed_k or 1}, {task.fixed_k or k}"
    label = LABEL_KINDS[labels].decode() if labels else ANY_LABEL
    outcome = _number(extent.target, extent) if settings.regress else f'REGEX("{label}")'
    return f"""\
INT(1, {n}, n) SPACE INT(1, {d}, dims) SPACE INT({k_range}, k) SPACE INT(0, {m}, m) NEWLINE
ASSERT(k <= n)
REP(n) {point} SPACE {outcome} NEWLINE END
REP(m) {point} NEWLINE END
"""


def _point(task: Task) -> str:
    """Return the commands that read one point, which must be one that the metric can measure."""
    settings, x = task.assignment.settings, _number(task.extent.coordinate, task.extent)
    has_value = not task.extent.has_exponents
    if has_value and settings.build_metric().is_lat_lon:
        return f"ASSERT(dims == 2) {x} ASSERT(-90 <= x && x <= 90) SPACE {x} ASSERT(-360 <= x && x <= 360)"
    if has_value and settings.metric == "cosine" and settings.scale == "none":
        return f"SET(squares = 0) REP(dims, SPACE) {x} SET(squares = squares + x * x) END ASSERT(squares > 0)"
    return f"REP(dims, SPACE) {x} END"


def _number(magnitude: int, extent: Extent) -> str:
    """Return the command that reads a number up to that magnitude, into `x` unless there are exponents."""
    if extent.has_exponents:
        return f'REGEX("{ANY_NUMBER}")'
    if extent.decimal_places:
        return f"FLOATP({-magnitude}, {magnitude}, 0, {extent.decimal_places}, x, FIXED)"
    return f"INT({-magnitude}, {magnitude}, x)"
