"""Runs each `console` example in the README and the docs. `...` stands for any text.

A command must exit with 0, unless it ends in a comment such as `# exits with 1`.
"""

import os
import re
import subprocess
from pathlib import Path

import pytest
from helpers import KNN, ROOT, SAMPLES

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = [
    pytest.param(block, id=f"{page.stem}-{number}")
    for page in PAGES
    for number, block in enumerate(re.findall(r"```console\n(.*?)```", page.read_text("utf-8"), re.DOTALL), 1)
]


@pytest.mark.parametrize("block", EXAMPLES)
def test_example(block, tmp_path):
    (tmp_path / "samples").symlink_to(SAMPLES)
    env = {**os.environ, "PATH": f"{Path(KNN[0]).parent}:{os.environ['PATH']}"}
    for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
        command, _, expected = step.partition("\n")
        done = subprocess.run(
            ["sh", "-c", command], cwd=tmp_path, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        shown = done.stdout.decode()
        assert re.fullmatch(re.escape(expected).replace(r"\.\.\.", ".*"), shown, re.DOTALL), shown
        assert done.returncode == int(command.partition("# exits with ")[2] or 0), command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\(([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target
