"""Times nearest joins and grids of settings against peers, and many groups or categories against few."""

import sys

from measure import Side
from sides import HERE, Row, input_file, knn, made

PEER = [sys.executable, HERE / "analysis_peer.py"]


def table_file(*recipe):
    """Return the path of the table that `analysis_inputs.py` makes from that recipe, making it if need be."""
    return made("-".join(map(str, recipe)) + ".csv", "analysis_inputs.py", *recipe)


def joins():
    for count, queries in ((1000, 1000), (100_000, 1_000_000)):
        files = table_file("places", count, 20, 1), table_file("places", queries, 20, 2)
        ours = knn(None, "closest", "--points", *files, "-k", 1, "--features", "x,y", "--join")
        rivals = [Side(name, [*PEER, name, *files]) for name in ("pykdtree", "geopandas")]
        yield Row(f"--join n={count} m={queries}", ours, rivals, 5, show_all=True)


def groups():
    def within(count):
        files = (table_file("places", 1_000_000, count, seed) for seed in (1, 2))
        options = "-k", 3, "--features", "x,y", "--within", "chain"
        return knn(None, "closest", "--points", *files, *options, name=f"{count} groups")

    for count in (30, 1000, 100_000):
        yield Row(f"--within, {count} groups, n=m=1000000", within(count), [within(2)], 1 / 1.5)


def categories():
    def scored(rows, columns, values, spread):
        path = table_file("towns", rows, columns, values, spread)
        return knn(None, "evaluate", path, "--scale", "zscore", name=f"{values} values")

    for rows, values in ((20_000, 1000), (30_000, 5000), (300_000, 16), (300_000, 40), (300_000, 5000)):
        for columns in (1, 3):
            for spread in ("even", "skewed"):
                ours, twin = (scored(rows, columns, count, spread) for count in (values, 5))
                yield Row(f"evaluate n={rows}, {columns} x {values} {spread} values", ours, [twin], 1 / 3)


def grids():
    options = "-k", "1-15", "--folds", 5, "--scale", "none,minmax,zscore", "--weights", "uniform,inverse"
    for size in ((1000, 4, 5, 200), (20_000, 4, 5, 1), (5000, 60, 5, 1)):
        path = input_file("table", "gaussian", *size)
        rival = Side("GridSearchCV", [*PEER, "grid", path])
        yield Row(f"grid of 90, n={size[0]} d={size[1]}", knn(None, "evaluate", path, *options), [rival], 10)


def analysis():
    for rows in (joins, groups, categories, grids):
        yield from rows()
