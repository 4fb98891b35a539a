"""Compares runs that could be far slower than usual with ordinary ones and scikit-learn, in CPU time."""

import subprocess
import sys
from typing import NamedTuple

from measure import Side
from sides import HERE, KNN, WORK, Row, knn


class Cliff(NamedTuple):
    """A run that might be slow, and its twin: an ordinary run that it should not be far slower than."""

    name: str
    kind: str  # of input, from tied_inputs.py
    options: str = ""
    twin_options: str = ""
    has_twin_input: bool = True  # if not, the twin differs only in its options


def on_same_input(name, kind, options, twin_options):
    return Cliff(name, kind, options, twin_options, has_twin_input=False)


CLIFFS = [
    Cliff("daily stamps, queries a year later", "stamps"),
    Cliff("40-bit points, each twice", "doubled"),
    Cliff("one-hot, d=1000", "one_hot_wide"),
    on_same_input("two one-hot groups, --json", "two_groups", "--json", "classify -k 10"),
    on_same_input("two one-hot groups, validate", "two_groups", "validate", "classify -k 10"),
    on_same_input("two one-hot groups, --ties share", "two_groups", "--ties share", "classify -k 10"),
    on_same_input("sparse, Chebyshev, --json", "sparse", "--metric chebyshev --json", "--metric chebyshev"),
    on_same_input("regress on 9 points, --json", "nine_points", "regress --json", "regress"),
    Cliff("one m=20000 among m=5", "one_large_m"),
    Cliff("a small radius with k=n", "all_within_radius", "--radius 5.5", "--radius 5.5"),
    Cliff("d=64, distant queries", "distant_queries"),
    Cliff("d=64, distant queries, Manhattan", "distant_queries", "--metric manhattan", "--metric manhattan"),
    Cliff("a million word labels", "word_labels"),
    Cliff("a million decimal labels", "decimal_labels"),
    on_same_input(
        "evaluate, Gaussian", "many_classes", "evaluate -k 1-300 --weights gaussian", "evaluate -k 1-300"
    ),
    Cliff("evaluate, 1000 classes", "many_classes", "evaluate -k 1-1000", "evaluate -k 1-1000"),
]


def tied_input(kind, *, twin=False):
    """Return the path of that kind of input, or of its ordinary twin, making it if need be."""
    words = [kind, "twin"] if twin else [kind]
    path = WORK / f"{'-'.join(words)}.in"
    if not path.exists():
        subprocess.run([sys.executable, HERE / "tied_inputs.py", path, *words], check=True)
    return path


def rows(name, ours, twin, peer_arguments):
    """Yield the comparison with the twin, and with scikit-learn if there are arguments for table_peer.py."""
    yield Row(name, ours, [twin], 1 / 3, clock="cpu_seconds")
    if peer_arguments:
        peer = Side("scikit-learn", [sys.executable, HERE / "table_peer.py", *peer_arguments])
        yield Row(name, ours, [peer], 1, clock="cpu_seconds")


def cliffs():
    for name, kind, options, twin_options, has_twin_input in CLIFFS:
        ours = knn(tied_input(kind), *options.split(), statuses=(0, 1) if "validate" in options else (0,))
        twin = knn(tied_input(kind, twin=has_twin_input), *twin_options.split(), name="its twin")
        yield from rows(
            name,
            ours,
            twin,
            None if "evaluate" in options else ["judge-format", tied_input(kind), *options.split()],
        )
    for name, kind, options in (
        ("0/1 data", "bits", []),
        ("regress on 9 points", "nine_points", ["--regress"]),
    ):
        answer = WORK / "answer"
        # Gives an answer that is right, but breaks ties another way.
        other = [tied_input(kind, twin=True)] if kind == "bits" else [tied_input(kind), "--ties", "share"]
        subprocess.run([KNN, *other, *options, "-o", answer], check=True)
        ours, twin = (
            knn(None, "check", tied_input(kind), answer, *options),
            knn(tied_input(kind), "--index", "auto", *options, name="solving"),
        )
        yield from rows(f"check other ties, {name}", ours, twin, ["judge-format", tied_input(kind), *options])
    named, unnamed = (
        [path, path.with_suffix(".queries")]
        for path in (tied_input("named_columns"), tied_input("named_columns", twin=True))
    )
    ours, twin = (
        knn(None, "classify", "-k", 1, "--train", *files, name=name)
        for name, files in (("knn", named), ("by position", unnamed))
    )
    yield from rows("8000 columns by name", ours, twin, ["pandas", *named, "1"])
