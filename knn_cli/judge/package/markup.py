"""The markup in which a statement is written, and its translations into LaTeX, Markdown and HTML.

A paragraph is plain prose. Mathematics stands between dollar signs, in the part of LaTeX that `SYMBOLS`,
subscripts and superscripts make up. Text that is read or printed as it stands is put there by `literal`.
"""

import html
import re
from collections.abc import Callable
from decimal import Decimal
from urllib.parse import quote, unquote

# Each LaTeX command that mathematics may use, with its HTML.
SYMBOLS = {
    "arcsin": "arcsin",
    "cdot": "&middot;",
    "cdots": "&hellip;",
    "cos": "cos",
    "exp": "exp",
    "ldots": "&hellip;",
    "le": "&le;",
    "max": "max",
    "sigma": "&sigma;",
    "sin": "sin",
}
MAX_PLAIN_DIGITS = 12  # a number that needs more zeros than this is written with a power of ten


def literal(text: str) -> str:
    """Return the markup that shows any text as it stands."""
    return f"`{quote(text, safe=' ')}`"


def number(value: float | Decimal) -> str:
    """Return the mathematics for a number, with exactly the value that it was written with."""
    exact = Decimal(str(value))
    if not exact or abs(exact.adjusted()) <= MAX_PLAIN_DIGITS:
        return f"{exact:f}"
    mantissa = re.sub(r"\.?0*e.*", "", f"{exact:e}")
    return rf"{mantissa} \cdot 10^{{{exact.adjusted()}}}"


def as_latex(paragraph: str) -> str:
    """Translate a paragraph, whose literals must be in ASCII, into LaTeX."""

    def typewritten(text: str) -> str:
        # A bar would end the command, so it gets one with other delimiters.
        parts = re.findall(r"\||[^|]+", text)
        return "".join(r"\verb+|+" if part == "|" else rf"\verb|{part}|" for part in parts)

    return _translated(paragraph, str, "${}$".format, typewritten)


def as_markdown(paragraph: str) -> str:
    """Translate a paragraph into Markdown with LaTeX mathematics."""

    def code_span(text: str) -> str:
        fence = "`" * (text.count("`") + 1)
        return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"

    return _translated(paragraph, str, "${}$".format, code_span)


def as_html(paragraph: str) -> str:
    """Translate a paragraph into HTML that needs no script."""
    return _translated(
        paragraph, html.escape, _html_mathematics, lambda text: f"<code>{html.escape(text)}</code>"
    )


def _translated(
    paragraph: str,
    prose: Callable[[str], str],
    mathematics: Callable[[str], str],
    verbatim: Callable[[str], str],
) -> str:
    """Put the paragraph on one line, and pass each of its spans through the function for its kind."""
    spans = re.findall(r"\$([^$]+)\$|`([^`]+)`|([^$`]+)", " ".join(paragraph.split()))
    return "".join(
        mathematics(formula) if formula else verbatim(unquote(text)) if text else prose(words)
        for formula, text, words in spans
    )


def _html_mathematics(formula: str) -> str:
    def translate(token: re.Match[str]) -> str:
        if token["command"]:
            return SYMBOLS[token["command"]]
        if token["script"]:
            tag = "sub" if token["script"] == "_" else "sup"
            return f"<{tag}>{_html_mathematics(token['group'] or token['single'])}</{tag}>"
        if token[0].isalpha():
            return f"<i>{token[0]}</i>"
        return "&minus;" if token[0] == "-" else html.escape(token[0])

    pattern = r"\\(?P<command>[a-z]+)|(?P<script>[_^])(?:\{(?P<group>[^{}]+)\}|(?P<single>.))|."
    return re.sub(pattern, translate, formula)
