"""Inputs that could be far slower than ordinary ones, against their twins and scikit-learn, in CPU time."""

import subprocess
import sys

from measure import Side
from sides import HERE, KNN, WORK, Row, knn

# name, input, our options; then whether the twin is another input, and its options
CLIFFS = [
    ("daily stamps, queries a year later", "stamps", "", True, ""),
    ("40-bit points, each twice", "doubled", "", True, ""),
    ("one-hot, d=1000", "one_hot_wide", "", True, ""),
    ("two one-hot groups, --json", "two_groups", "--json", False, "classify -k 10"),
    ("two one-hot groups, validate", "two_groups", "validate", False, "classify -k 10"),
    ("two one-hot groups, --ties share", "two_groups", "--ties share", False, "classify -k 10"),
    ("sparse, Chebyshev, --json", "sparse", "--metric chebyshev --json", False, "--metric chebyshev"),
    ("regress on 9 points, --json", "nine_points", "regress --json", False, "regress"),
    ("one m=20000 among m=5", "one_large_m", "", True, ""),
    ("a small radius with k=n", "all_within_radius", "--radius 5.5", True, "--radius 5.5"),
    ("d=64, distant queries", "distant_queries", "", True, ""),
    ("d=64, distant queries, Manhattan", "distant_queries", "--metric manhattan", True, "--metric manhattan"),
    ("a million word labels", "word_labels", "", True, ""),
    ("a million decimal labels", "decimal_labels", "", True, ""),
    (
        "evaluate, Gaussian",
        "many_classes",
        "evaluate -k 1-300 --weights gaussian",
        False,
        "evaluate -k 1-300",
    ),
    ("evaluate, 1000 classes", "many_classes", "evaluate -k 1-1000", True, "evaluate -k 1-1000"),
]


def made(kind, twin=False):
    path = WORK / f"{kind}{'-twin' * twin}.in"
    if not path.exists():
        subprocess.run([sys.executable, HERE / "tied_inputs.py", path, kind, *["twin"] * twin], check=True)
    return path


def rows(name, ours, twin, peer_arguments):
    yield Row(name, ours, [twin], 1 / 3, clock="cpu_seconds")
    if peer_arguments:
        peer = Side("scikit-learn", [sys.executable, HERE / "table_peer.py", *peer_arguments])
        yield Row(name, ours, [peer], 1, clock="cpu_seconds")


def cliffs():
    for name, kind, options, has_twin, twin_options in CLIFFS:
        ours = knn(made(kind), *options.split(), statuses=(0, 1) if "validate" in options else (0,))
        twin = knn(made(kind, has_twin), *twin_options.split(), name="its twin")
        yield from rows(
            name,
            ours,
            twin,
            None if "evaluate" in options else ["judge-format", made(kind), *options.split()],
        )
    for name, kind, options in (
        ("0/1 data", "bits", []),
        ("regress on 9 points", "nine_points", ["--regress"]),
    ):
        answer = WORK / "answer"
        other = [made(kind, True)] if kind == "bits" else [made(kind), "--ties", "share"]
        subprocess.run([KNN, *other, *options, "-o", answer], check=True)
        ours, twin = (
            knn(None, "check", made(kind), answer, *options),
            knn(made(kind), "--index", "auto", *options, name="solving"),
        )
        yield from rows(f"check other ties, {name}", ours, twin, ["judge-format", made(kind), *options])
    named, unnamed = (
        [path, path.with_suffix(".queries")] for path in (made("named_columns"), made("named_columns", True))
    )
    ours, twin = (
        knn(None, "classify", "-k", 1, "--train", *files, name=name)
        for name, files in (("knn", named), ("by position", unnamed))
    )
    yield from rows("8000 columns by name", ours, twin, ["pandas", *named, "1"])
