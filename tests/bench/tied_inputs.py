"""Inputs full of ties or of extremes, and an ordinary twin of each.

Use: python tied_inputs.py FILE KIND [twin]
A KIND is one of the functions below that take a file, a generator and `twin`. Its name is the seed.
"""

import sys
import zlib
from pathlib import Path

import numpy as np
from inputs import write_rows

DAY = 86_400_000  # in milliseconds


def training(out, points, outcomes, queries, k, spec="%d"):
    """Write the training format, with `spec` as the printf format of every coordinate."""
    out.write(f"{len(points)} {points.shape[1]} {k} {len(queries)}\n")
    row = " ".join([spec] * points.shape[1]) + " %s\n"
    out.writelines(row % (*point, outcome) for point, outcome in zip(points.tolist(), outcomes, strict=True))
    write_rows(out, queries, spec)


def labelled(out, rng, rows, count, k, spec="%d"):
    """Write the first `count` rows as points with random labels, and the others as queries."""
    training(out, rows[:count], rng.integers(1, 4, count), rows[count:], k, spec)


def one_hot(rng, count, dims):
    return (np.arange(dims) == rng.integers(dims, size=(count, 1))) * 1


def stamps(out, rng, twin):
    """Write large time stamps that fall on few days, with queries a year later than the twin's."""
    rows = np.column_stack(
        [1_700_000_000_000 + DAY * rng.integers(365, size=120_000), rng.integers(20, size=(120_000, 2))]
    )
    rows[100_000:, 0] += 0 if twin else 365 * DAY
    labelled(out, rng, rows, 100_000, 10)


def doubled(out, rng, twin):
    """Write every point twice, in 40-bit coordinates whose squares outgrow float64. The twin has 20 bits."""
    rows = rng.integers(2 ** (20 if twin else 40), size=(70_000, 3))
    labelled(out, rng, np.vstack([rows[:50_000], rows]), 100_000, 51)


def one_hot_wide(out, rng, twin):
    """Write one-hot points, nearly all at the same distance. The twin has random digits."""
    labelled(
        out, rng, rng.integers(10, size=(12_000, 1000)) if twin else one_hot(rng, 12_000, 1000), 10_000, 25
    )


def two_groups(out, rng, twin):
    """Write points made of two one-hot columns, which allow only three distances."""
    labelled(out, rng, np.hstack([one_hot(rng, 22_000, 100), one_hot(rng, 22_000, 100)]), 20_000, 10)


def sparse(out, rng, twin):
    """Write sparse bits, nearly all at the same Chebyshev distance."""
    labelled(out, rng, (rng.random((22_000, 200)) < 0.05) * 1, 20_000, 10)


def nine_points(out, rng, twin):
    """Write many duplicates of nine points, with different targets."""
    rows = rng.integers(3, size=(100_200, 2))
    training(out, rows[:100_000], rng.standard_normal(100_000).round(5), rows[100_000:], 10)


def bits(out, rng, twin):
    """Write random bits. The twin has the rows in reverse, so its answers break the ties another way."""
    rows, labels, step = rng.integers(2, size=(70_000, 16)), rng.integers(1, 4, 50_000), -1 if twin else 1
    training(out, rows[:50_000][::step], labels[::step], rows[50_000:], 10)


def one_large_m(out, rng, twin):
    """Write a case in which one query asks for 20000 neighbours. In the twin, all ask for 5."""
    rows, k_per_query = rng.integers(-1000, 1000, (54_000, 40)), np.full(4000, 5)
    k_per_query[2000] = 5 if twin else 20_000
    out.write("50000 40\n")
    write_rows(out, rows[:50_000], "%d")
    out.write("4000\n")
    write_rows(out, np.column_stack([rows[50_000:], k_per_query]), "%d")


def all_within_radius(out, rng, twin):
    """Write an input with k = n, for use with a small radius. The twin has k = 10."""
    labelled(out, rng, rng.standard_normal((54_000, 40)), 50_000, 10 if twin else 50_000, "%.6g")


def distant_queries(out, rng, twin):
    """Write queries that lie far from all the points. The twin's lie among them."""
    rows = rng.standard_normal((54_000, 64))
    rows[50_000:] += 0 if twin else 1e5
    labelled(out, rng, rows, 50_000, 10, "%.9g")


def _labels(out, rng, twin, spelling):
    """Write a million rows, each with a label of its own in that spelling. The twin has three labels."""
    numbers = rng.integers(3, size=1_000_000) if twin else rng.permutation(1_000_000)
    rows = rng.random((1_010_000, 2))
    training(out, rows[:1_000_000], map(spelling.format, numbers.tolist()), rows[1_000_000:], 10, "%.6g")


def word_labels(out, rng, twin):
    _labels(out, rng, twin, "item{}")


def decimal_labels(out, rng, twin):
    _labels(out, rng, twin, "{}.25")


def many_classes(out, rng, twin):
    """Write rows of a thousand classes. The twin has three."""
    labels = [f"c{label}" for label in rng.integers(3 if twin else 1000, size=5000)]
    training(out, rng.standard_normal((5000, 4)), labels, np.zeros((1, 4)), 1, "%.6g")


def named_columns(out, rng, twin):
    """Write a wide table, and its rows again as queries with the columns shuffled.

    The twin has no header, and keeps the columns in order.
    """
    order = rng.permutation(8000)
    rows = np.column_stack([rng.standard_normal((40, 8000)), np.arange(40) % 2])
    out.write("" if twin else ",".join(f"x{axis}" for axis in range(8000)) + ",label\n")
    write_rows(out, rows, "%.3g", ",")
    with Path(out.name).with_suffix(".queries").open("w") as queries:
        queries.write("" if twin else ",".join(f"X{axis}" for axis in order) + "\n")
        write_rows(queries, rows[:, :-1] if twin else rows[:, order], "%.3g", ",")


if __name__ == "__main__":
    target, kind = Path(sys.argv[1]), sys.argv[2]
    with target.with_suffix(".partial").open("w") as file:
        globals()[kind](file, np.random.default_rng(zlib.crc32(kind.encode())), len(sys.argv) > 3)
    target.with_suffix(".partial").rename(target)
