"""What the benchmark compares. Each section yields rows, making their inputs as they are needed."""

import shutil
import subprocess
import sys
from pathlib import Path

from analysis import analysis
from cliffs import cliffs
from measure import Side
from sides import FASHION, HERE, KNN, NANOFLANN, WORK, Row, input_file, knn, peers
from vectors import vectors

TREES = ["nanoflann", "pykdtree", "scipy"]
ALL_PEERS = [*TREES, "faiss", "sklearn"]
EXTRA_PEERS = []  # from --peer: a name, the knn command that it stands in for, and the words that run it


# The command, the shape, n, d, k, m, and for closest the number of cases. Lists of sizes omit the command.
STANDARD = {
    "judge-1": ("closest", "uniform", 50_000, 5, 10, 10_000),
    "small-2d": ("classify", "uneven", 5000, 2, 10, 10_000),
    "small-95d": ("classify", "uneven", 5000, 95, 10, 100),
    "judge-20": ("closest", "uniform", 50_000, 5, 10, 10_000, 20),
    "mid-8d": ("classify", "uneven", 150_000, 8, 10, 100_000),
    "mid-16d": ("classify", "uneven", 150_000, 16, 10, 20_000),
    "million-3d": ("classify", "uneven", 1_000_000, 3, 10, 1_000_000),
    "high-100d": ("classify", "uneven", 150_000, 100, 10, 10_000),
}
IMAGES = ("classify", "fashion", 60_000, 784, 5, 10_000)
STANDARD_TARGETS = {"judge-20": 3, "mid-8d": 5, "mid-16d": 3, "million-3d": 5, "high-100d": 6}
EMBEDDINGS = [("embeddings", 300_000, 100, 10, 10_000), ("embeddings", 100_000, 384, 10, 10_000)]
CROWDED = [
    ("gaussian", 3000, 2, 1, 4_000_000),
    ("gaussian", 5000, 2, 10, 1_500_000),
    ("clusters", 1500, 2, 10, 2_500_000),
    ("surface", 2500, 3, 10, 1_500_000),
    ("off_surface", 36_000, 3, 7, 500_000),
    ("clusters", 4000, 4, 10, 1_200_000),
    ("gaussian", 1000, 6, 10, 600_000),
]
VARIED = [
    ("clusters", 700_000, 2, 10, 400_000),
    ("clusters", 300_000, 6, 50, 60_000),
    ("clusters", 120_000, 24, 1, 30_000),
    ("clusters", 80_000, 100, 10, 8000),
    ("surface", 600_000, 3, 1, 600_000),
    ("surface", 200_000, 20, 50, 50_000),
    ("surface", 120_000, 64, 1000, 5000),
    ("gaussian", 400_000, 2, 1000, 10_000),
    ("gaussian", 250_000, 4, 50, 120_000),
    ("gaussian", 130_000, 10, 10, 25_000),
    ("gaussian", 90_000, 40, 1, 9000),
    ("gaussian", 60_000, 100, 1000, 3000),
    ("gaussian", 500, 50, 10, 200_000),
    ("clusters", 4_000_000, 3, 10, 500),
    ("gaussian", 400_000, 50, 50, 30),
    ("gaussian", 70_000, 7, 10, 70_000),
    ("gaussian", 40_000, 20, 50, 15_000),
]
# Shapes that no constant was fitted to. Once one of these is profiled, it belongs in VARIED.
HELD_OUT = [
    ("clusters", 450_000, 3, 1, 350_000),
    ("surface", 300_000, 4, 20, 300_000),
    ("gaussian", 20_000, 5, 3, 400_000),
    ("embeddings", 60_000, 200, 5, 8000),
    ("manifold", 50_000, 300, 10, 5000),
]


def varied_name(shape, count, dims, k, queries):
    return f"{shape} n={count} d={dims} k={k} m={queries}"


def standard():
    """Compare with the strongest peers on the standard inputs."""
    for name, size in STANDARD.items():
        command, path = size[0], input_file(*size)
        names = ["faiss", "sklearn"] if name == "high-100d" else ["nanoflann"]
        if name not in STANDARD_TARGETS:
            extras = [
                Side(extra, words, path)
                for extra, its_command, words in EXTRA_PEERS
                if its_command == command
            ]
            if extras:
                yield Row(name, knn(path), extras, 2, [])
        yield Row(name, knn(path), peers(names, command, path), STANDARD_TARGETS.get(name), [])
        if name in ("judge-20", "million-3d"):
            yield Row(
                f"{name}, piped",
                knn(path, piped=True),
                peers(names, command, path, piped=True),
                STANDARD_TARGETS[name],
                [],
            )


def start():
    """Time inputs so small that starting up is most of the work."""
    sample = HERE.parent.parent / "samples" / "hdu4347.in"
    yield Row(
        "the statement's sample", knn(sample), [Side("python -c pass", [sys.executable, "-c", "pass"])], 0.5
    )
    yield Row("the statement's sample", knn(sample), peers(["nanoflann"], "closest", sample), None, [])
    tiny = input_file("closest", "uniform", 5, 3, 3, 3, 10_000)
    yield Row("10000 tiny cases", knn(tiny), peers(["nanoflann"], "closest", tiny), 0.5, [])


def varied(sizes=VARIED):
    """Compare with every peer, on many shapes and sizes."""
    for size in sizes:
        path = input_file("classify", *size)
        names = [name for name in ALL_PEERS if name != "pykdtree" or size[2] <= 127]  # its limit on d
        yield Row(varied_name(*size), knn(path), peers(names, "classify", path), 3, [])


def crowded():
    """Compare on inputs with ten or more queries for each point."""
    for size in CROWDED:
        path = input_file("classify", *size)
        yield Row(varied_name(*size), knn(path), peers(["nanoflann"], "classify", path), 3.5, [])


def many_dimensions():
    """Compare on embeddings, and on images if Fashion-MNIST is installed."""
    for size in EMBEDDINGS:
        path = input_file("classify", *size)
        yield Row(varied_name(*size), knn(path), peers(["faiss", "sklearn"], "classify", path), 6, [])
    if FASHION.exists():
        path = input_file(*IMAGES)
        yield Row(
            "Fashion-MNIST", knn(path), peers(["faiss", "panorama", "sklearn"], "classify", path), 10, []
        )
        rivals = peers(["faiss", "panorama"], "classify", path)
        yield Row("Fashion-MNIST, build and search", knn(path, "--time"), rivals, 4, clock="search_seconds")


def held_out():
    """Compare on the shapes that nothing was tuned for."""
    return varied(HELD_OUT)


def indexes():
    """Compare the index that knn chooses with each of those that it could have chosen."""
    for name, size in [
        *STANDARD.items(),
        *((varied_name(*size), ("classify", *size)) for size in VARIED + CROWDED),
    ]:
        path = input_file(*size)
        rivals = [knn(path, "--index", index, name=index) for index in ("kd", "brute", "ball")]
        yield Row(name, knn(path, "--index", "auto"), rivals, 1 / 1.3, ["--strict"], show_all=True)


def ball():
    """Compare our ball tree with scikit-learn's, without reading and writing."""
    for name in ("small-2d", "small-95d", "mid-8d", "mid-16d"):
        path = input_file(*STANDARD[name])
        yield Row(
            name,
            knn(path, "--index", "ball", "--time"),
            peers(["balltree"], "classify", path),
            2,
            [],
            clock="search_seconds",
        )


def degenerate():
    """Compare points that defeat careless trees with uniform ones, under the same index."""
    uniform = input_file("closest", "uniform", 50_000, 3, 10, 10_000)
    for shape in ("equal", "two-valued", "sorted", "doubling", "doubling-all", "diagonal"):
        path = input_file("closest", shape, 50_000, 3, 10, 10_000)
        for index in ("kd", "ball", "auto"):
            rival = knn(uniform, "--index", index, name="uniform points")
            yield Row(
                f"{shape}, {index}",
                knn(path, "--index", index),
                [rival],
                1 / 5 if shape == "diagonal" else 1 / 3,
            )


# Our arguments, and the peers that can do the same.
FEATURES = {
    "classify --metric manhattan": ["nanoflann", "scipy"],
    "classify --metric chebyshev": ["scipy", "sklearn"],
    "classify --split cycle": ["scipy", "sklearn"],
    "classify --split variance": ["scipy", "sklearn"],
    "classify --weights inverse": TREES,
    "classify --weights gaussian": TREES,
    "classify --radius 0.15": TREES,
    "classify --scale zscore": TREES,
    "classify --centroid": ["pykdtree", "faiss"],
    "classify --json": ["pykdtree", "scipy"],
    "regress": TREES,
}


def check_options(command, options):
    """Return the options with which `knn check` can check that run's output, or None if it cannot."""
    if "--json" in options:
        return None
    if command == "regress":
        return ["--regress"]
    return [] if "--split" in options else options


def features():
    """Compare each option that changes the work, on a small input and a large one."""
    for arguments, names in FEATURES.items():
        command, *options = arguments.split()
        for label, size in (("small", (5000, 2, 10, 10_000)), ("large", (500_000, 4, 10, 300_000))):
            path = input_file(command, "uneven", *size)
            check = check_options(command, options)
            yield Row(
                f"{arguments}, {label}",
                knn(path, command, *options),
                peers(names, command, path, *options),
                3 if label == "large" else 2,
                check,
            )
            if label == "small" and "nanoflann" in names:
                yield Row(
                    f"{arguments}, {label}",
                    knn(path, command, *options),
                    peers(names[1:], command, path, *options),
                    2,
                    check,
                )
    path = input_file("classify", "gaussian", 50_000, 60, 10, 3000)
    for metric in ("manhattan", "chebyshev"):
        options = ["--metric", metric]
        yield Row(
            f"classify --metric {metric}, d=60",
            knn(path, *options),
            peers(["faiss", "sklearn"], "classify", path, *options),
            3,
            options,
        )


def lsh():
    """Compare the approximate index with our exact ones, without reading and writing."""
    for size in (
        ("blobs", 500_000, 100, 10, 50_000),
        ("clusters", 500_000, 100, 10, 50_000),
        ("gaussian", 90_000, 40, 1, 9000),
        ("uneven", 5000, 2, 10, 10_000),
    ):
        path = input_file("classify", *size)
        rivals = [knn(path, "--index", index, "--time", name=index) for index in ("kd", "brute", "ball")]
        target = 2 if size[1] == 500_000 else None
        yield Row(
            varied_name(*size), knn(path, "--index", "lsh", "--time"), rivals, target, clock="search_seconds"
        )


def judging():
    """Compare `knn check` with solving, and `knn judge` with online-judge-tools."""
    for name in ("judge-1", "judge-20", "million-3d"):
        path, answer = input_file(*STANDARD[name]), WORK / "answer"
        subprocess.run([KNN, path, "-o", answer], check=True)
        yield Row(
            f"check {name}",
            knn(None, "check", path, answer),
            [knn(path, STANDARD[name][0], name="solving")],
            0.5,
        )
    folder = WORK / "tiny-tests"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for number in range(200):
        for ending in ("in", "out"):
            shutil.copy(HERE.parent.parent / "samples" / f"hdu4347.{ending}", folder / f"{number}.{ending}")
    if NANOFLANN.exists():
        oj = Side("oj test", [Path(KNN).with_name("oj"), "test", "-d", folder, "-c", f"{NANOFLANN} closest"])
        yield Row("judge 200 tiny tests", knn(None, "judge", folder, "--", NANOFLANN, "closest"), [oj], 2)


def classroom():
    """Compare judging thirty submissions, eight of them wrong, with just compiling and running them."""
    suite, folder = WORK / "suite", WORK / "class"
    for path in (suite, folder):
        shutil.rmtree(path, ignore_errors=True)
    subprocess.run([KNN, "makedata", "closest", "--suite", suite, "--seed", "1"], check=True)
    folder.mkdir()
    source = (HERE.parent / "solutions" / "kdtree.c").read_text()
    for number in range(30):
        (folder / f"{number}.c").write_text(f"#define FAULT {number if number <= 8 else 0}\n{source}")
    script = """for source in "$0"/*.c; do
        cc -O2 "$source" -o "$0.x" -lm
        for test in "$1"/*.in; do "$0.x" < "$test" > /dev/null; done
    done"""
    bare = Side("compiling and running alone", ["sh", "-c", script, folder, suite])
    for jobs in (1, 2):
        ours = knn(None, "judge", suite, folder, "--jobs", jobs, statuses=(1,))
        yield Row(f"judge 30 submissions, --jobs {jobs}", ours, [bare], jobs / 1.2)


def tables():
    """Compare `--train` and `evaluate` with scikit-learn behind pandas or polars."""
    peer = [sys.executable, HERE / "table_peer.py"]
    sizes = [(1000, 4, 5, 200), (1_000_000, 4, 5, 100_000), (100_000, 60, 5, 5000)]
    for kind, size in [
        *(("table", size) for size in sizes),
        ("text-table", sizes[0]),
        ("text-table", (500_000, 4, 5, 50_000)),
    ]:
        path = input_file(kind, "gaussian", *size)
        files = [path, path.with_suffix(".queries")]
        rivals = [
            Side(f"{reader} + sklearn", [*peer, reader, *files, "5"], exact=False)
            for reader in ("pandas", "polars")
        ]
        name = f"--train n={size[0]} d={size[1]} m={size[3]}"
        if kind == "text-table":
            name += " and two text columns"
        yield Row(name, knn(None, "classify", "-k", 5, "--train", *files), rivals, 3)
    if FASHION.exists():
        path = input_file("table", *IMAGES[1:])
        ours = knn(None, "classify", "-k", 5, "--train", path, path.with_suffix(".queries"))
        yield Row(
            "Fashion-MNIST as CSV", ours, [knn(input_file(*IMAGES), name="the training format")], 1 / 1.3
        )
    for size in ((1000, 4, 5, 200), (100_000, 4, 5, 1), (10_000, 60, 5, 1)):
        path = input_file("table", "gaussian", *size)
        rival = Side("GridSearchCV", [*peer, "evaluate", path, "25", "5"])
        yield Row(
            f"evaluate n={size[0]} d={size[1]}",
            knn(None, "evaluate", path, "-k", "1-25", "--folds", 5),
            [rival],
            10,
        )


def points():
    """Compare `knn closest --points` with the peers. Only the large inputs have targets."""
    cubes = "--metric minkowski -p 3"
    for options, ending, shape, dims, k, large, methods, target in (
        ("--metric cosine", "npy", "embeddings", 100, 10, (300_000, 10_000), ["faiss_cosine"], 4),
        (
            "--metric haversine",
            "csv",
            "lat_lon",
            2,
            1,
            (100_000, 1_000_000),
            ["unit_vectors", "ball_tree"],
            5,
        ),
        (
            "--metric haversine",
            "csv",
            "lat_lon",
            2,
            1,
            (1_000_000, 100_000),
            ["unit_vectors", "ball_tree"],
            5,
        ),
        ("--self", "csv", "gaussian", 3, 5, (1_000_000, 0), ["pykdtree"], 4),
        (cubes, "csv", "gaussian", 4, 5, (300_000, 100_000), ["sklearn_cubes"], 4),
        (cubes, "npy", "embeddings", 784, 5, (5000, 300), ["sklearn_cubes"], 4),
    ):
        for count, queries in ((1000, min(large[1], 100)), large):
            path = WORK / f"points-{shape}-{count}-{dims}-{queries}.{ending}"
            if not path.exists():
                subprocess.run(
                    [sys.executable, HERE / "inputs.py", path, shape, *map(str, (count, dims, queries))],
                    check=True,
                )
            files = [path, path.with_stem(f"{path.stem}-queries")] if queries else [path]
            rivals = [
                Side(name, [sys.executable, HERE / "points_peer.py", name, str(k), *files])
                for name in methods
            ]
            ours = knn(None, "closest", "-k", k, *options.split(), "--points", *files)
            yield Row(
                f"{options}, .{ending} n={count} d={dims} k={k} m={queries or count}",
                ours,
                rivals,
                target if count > 1000 else None,
            )


def growth():
    """Compare ten times the points with the usual number, so that the ratio should be near a tenth."""
    for name, size in (
        ("million-3d", (10_000_000, 3, 10, 10_000_000)),
        ("high-100d", (1_500_000, 100, 10, 10_000)),
    ):
        usual = knn(input_file(*STANDARD[name]), name=name)
        yield Row(varied_name("uneven", *size), knn(input_file("classify", "uneven", *size)), [usual], None)


SECTIONS = {
    section.__name__: section
    for section in (
        standard,
        start,
        varied,
        crowded,
        many_dimensions,
        held_out,
        indexes,
        ball,
        degenerate,
        cliffs,
        features,
        lsh,
        judging,
        classroom,
        tables,
        analysis,
        points,
        vectors,
        growth,
    )
}
