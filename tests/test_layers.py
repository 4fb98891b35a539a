"""Imports point one way."""

import re

from helpers import ROOT

LAYERS = ["cli", "plot", "judge", "generate", "evaluate", "solve", "predict", "search", "formats", "core"]
STRANGERS = {"predict": {"search", "formats"}, "search": {"formats"}}


def test_imports_point_down():
    sources = [path for pattern in ("*/**/*.py", "*/**/*.pxd") for path in (ROOT / "knn_cli").glob(pattern)]
    assert len(sources) > 50
    for path in sources:
        layer, text = path.relative_to(ROOT / "knn_cli").parts[0], path.read_text("utf-8")
        used = set(re.findall(r"from (?:cython\.cimports\.)?knn_cli\.(\w+)", text))
        assert used <= set(LAYERS[LAYERS.index(layer) :]) - STRANGERS.get(layer, set()), path
        assert layer == "cli" or "import click" not in text, path
