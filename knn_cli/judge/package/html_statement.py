"""Sets a statement as a web page that needs no script and no other file."""

from html import escape

from knn_cli.judge.package.markup import as_html
from knn_cli.judge.package.problem import PackagedProblem

STYLE = """\
body { max-width: 46em; margin: 2em auto; padding: 0 1em; font-family: serif; line-height: 1.5 }
table { border-collapse: collapse; margin: 1em 0 }
th, td { border: 1px solid gray; padding: 0.3em 1em; text-align: left; vertical-align: top }"""


def html_statement(problem: PackagedProblem) -> str:
    """Return the page, with its samples."""
    title = escape(problem.statement.title)
    body = [f"<h1>{title}</h1>"]
    for heading, paragraphs in problem.statement.sections():
        body += [f"<h2>{heading}</h2>"] if heading else []
        body += [f"<p>{as_html(paragraph)}</p>" for paragraph in paragraphs]
    for number, sample in enumerate(problem.samples, 1):
        cells = (
            f"<td><pre>{escape(text.decode(errors='replace'))}</pre></td>"
            for text in (sample.input, sample.answer)
        )
        body += [
            f"<table>\n<tr><th>Sample input {number}</th><th>Sample output {number}</th></tr>",
            f"<tr>{''.join(cells)}</tr>\n</table>",
        ]
    head = ['<meta charset="utf-8">', f"<title>{title}</title>", f"<style>\n{STYLE}\n</style>"]
    lines = [
        "<!DOCTYPE html>",
        '<html lang="en">',
        "<head>",
        *head,
        "</head>",
        "<body>",
        *body,
        "</body>",
        "</html>",
    ]
    return "".join(f"{line}\n" for line in lines)
