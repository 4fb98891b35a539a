"""Imports point one way, and never go round in a circle. Those in functions and for types alone count too."""

import ast
import re
from graphlib import CycleError, TopologicalSorter

import pytest
from helpers import ROOT

# From the top down. Layers in one string stand side by side, and do not import each other.
LAYERS = ["cli", "plot", "judge", "generate", "recall", "evaluate", "solve", "predict search formats", "core"]
SEARCH_LAYERS = [
    "blocks", "ties", "searcher", "batches", "exact", "planner", "tagged", "cost_estimate", "lsh",
    "tree brute", "kernels", "index", "options", "registry",
]  # fmt: skip
ONLY_USERS = {"click": "cli", "matplotlib": "plot"}


def imported_names(text, package):
    """Every dotted name that a Python source imports, with each `from a import b` as both a and a.b."""
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            above = package.split(".")[: package.count(".") + 2 - node.level] if node.level else []
            module = ".".join([*above, *filter(None, [node.module])]).removeprefix("cython.cimports.")
            yield module
            yield from (f"{module}.{alias.name}" for alias in node.names)


def read_imports():
    """Each module's imports. A module's .pxd file counts as part of it."""
    imports = {}
    for path in (path for pattern in ("*.py", "*.pxd") for path in (ROOT / "knn_cli").rglob(pattern)):
        parts, text = path.relative_to(ROOT).with_suffix("").parts, path.read_text("utf-8")
        names = (
            re.findall(r"^(?:from|cimport) ([\w.]+)", text, re.MULTILINE)
            if path.suffix == ".pxd"
            else imported_names(text, ".".join(parts[:-1]))
        )
        imports.setdefault(".".join(parts).removesuffix(".__init__"), set()).update(names)
    return imports


IMPORTS = read_imports()


def upward_imports(imports, package, layers):
    height = {name: -depth for depth, layer in enumerate(layers) for name in layer.split()}

    def layer_of(module):
        name = module.removeprefix(f"{package}.").partition(".")[0]
        return name if module.startswith(f"{package}.") and not name.startswith("_") else None

    return [
        (module, name)
        for module, names in imports.items()
        for name in names
        if (own := layer_of(module))
        and (other := layer_of(name))
        and other != own
        and height[other] >= height[own]
    ]


def check_for_circles(imports):
    TopologicalSorter(
        {module: (names & set(imports)) - {module} for module, names in imports.items()}
    ).prepare()


@pytest.mark.parametrize(("package", "layers"), [("knn_cli", LAYERS), ("knn_cli.search", SEARCH_LAYERS)])
def test_imports_point_down(package, layers):
    assert len(IMPORTS) > 100
    assert upward_imports(IMPORTS, package, layers) == []


def test_no_import_goes_round_in_a_circle():
    check_for_circles(IMPORTS)


@pytest.mark.parametrize(("library", "layer"), ONLY_USERS.items())
def test_a_library_stays_in_its_layer(library, layer):
    users = {module for module, names in IMPORTS.items() if library in {name.split(".")[0] for name in names}}
    # cli/pictures.py names matplotlib's Figure as a type, and never imports it.
    assert {module.split(".")[1] for module in users - {"knn_cli.cli.pictures"}} == {layer}


@pytest.mark.parametrize(
    "source",
    [
        "import knn_cli.solve.solver",
        "from knn_cli import solve",
        "from ..solve import solver",
        "from cython.cimports.knn_cli.solve.tiny_cases import answer_tiny_cases",
        "if TYPE_CHECKING:\n    from knn_cli.solve.solver import Solver",
        "def late():\n    import knn_cli.solve as solve",
    ],
)
def test_every_way_to_import_upwards_is_seen(source):
    imports = {"knn_cli.core.pool": set(imported_names(source, "knn_cli.core"))}
    assert upward_imports(imports, "knn_cli", LAYERS)


def test_a_circle_is_seen():
    with pytest.raises(CycleError):
        check_for_circles(IMPORTS | {"knn_cli.search.index": {"knn_cli.search.exact.tie_set_search"}})
