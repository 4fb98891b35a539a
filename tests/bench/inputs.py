"""Seeded benchmark inputs, made without knn's own generator.

Use: python inputs.py FILE.in closest|classify|regress|table|text-table SHAPE n d k m [cases]
     python inputs.py FILE.npy|FILE.csv SHAPE n d m

A shape is a function that draws `count` rows of `dims` coordinates. Its name is part of the seed.
"""

import gzip
import sys
import zlib
from pathlib import Path

import numpy as np
from sides import FASHION


def uneven(rng, count, dims):
    """Draw uniform points on axes of two lengths, as `knn makedata` does."""
    return rng.random((count, dims)) * np.where(np.arange(dims) % 2, 15, 2)


def uniform(rng, count, dims):
    return rng.uniform(-10000, 10000, (count, dims))


def gaussian(rng, count, dims):
    return rng.standard_normal((count, dims))


def clusters(rng, count, dims):
    """Draw forty clusters of different sizes, whose spreads differ a hundredfold."""
    centres, spreads = rng.uniform(-50, 50, (40, dims)), 10 ** rng.uniform(-1, 1, 40)
    cluster = rng.choice(40, count, p=rng.dirichlet(np.full(40, 2)))
    return centres[cluster] + spreads[cluster, None] * rng.standard_normal((count, dims))


def blobs(rng, count, dims):
    """Draw a hundred equal Gaussian clusters, as scikit-learn's make_blobs does."""
    return rng.uniform(-10, 10, (100, dims))[rng.integers(100, size=count)] + rng.standard_normal(
        (count, dims)
    )


def surface(rng, count, dims):
    """Draw points on a curved two-dimensional sheet."""
    return np.sin(rng.random((count, 2)) @ rng.normal(0, 3, (2, dims)) + rng.uniform(0, 7, dims))


def manifold(rng, count, dims):
    """Draw points in eight dimensions, mapped linearly into more, with a little noise."""
    return gaussian(rng, count, 8) @ gaussian(rng, 8, dims) + 0.05 * gaussian(rng, count, dims)


def embeddings(rng, count, dims):
    """Imitate word vectors: topics, a slowly falling spectrum, and heavy tails in both axes and lengths."""
    basis = np.linalg.qr(gaussian(rng, dims, dims))[0] * (np.arange(dims)[:, None] + 5.0) ** -0.3
    topics = gaussian(rng, 2000, dims)[rng.integers(2000, size=count)]
    return (0.7 * topics + rng.standard_t(5, (count, dims))) @ basis * rng.lognormal(0, 0.4, (count, 1))


def off_surface(rng, count, dims):
    """Put the first 36000 rows on a sheet, as a scanner sees it, and the rest just off it."""
    return (
        surface(rng, count, dims) + 0.02 * gaussian(rng, count, dims) * (np.arange(count) >= 36_000)[:, None]
    )


def lat_lon(rng, count, dims):
    """Draw latitudes and longitudes that cluster in towns."""
    towns = np.column_stack(
        [np.degrees(np.arcsin(rng.uniform(-0.8, 0.9, 3000))), rng.uniform(-175, 175, 3000)]
    )
    return towns[rng.integers(3000, size=count)] + gaussian(rng, count, 2) * rng.uniform(
        0.01, 0.8, (count, 1)
    )


def fashion(rng, count, dims):
    """Return Fashion-MNIST's images, whatever is asked for: 60000 for training, then 10000 more."""
    return np.concatenate([read_idx(f"{part}-images-idx3", 16) for part in ("train", "t10k")]).reshape(
        -1, 784
    )


def read_idx(name, header):
    """Return the bytes of one of Fashion-MNIST's files, after a header of that length."""
    return np.frombuffer(
        gzip.decompress((FASHION / f"{name}-ubyte.gz").read_bytes()), np.uint8, offset=header
    )


SHAPES = {
    shape.__name__: shape
    for shape in (
        uneven,
        uniform,
        gaussian,
        clusters,
        blobs,
        surface,
        manifold,
        embeddings,
        off_surface,
        lat_lon,
        fashion,
    )
}
# Points that defeat careless trees. Their queries are uniform over the same box.
DEGENERATE = {
    "equal": lambda rng, count, dims: np.full((count, dims), 7),
    "two-valued": lambda rng, count, dims: rng.choice([-5000, 5000], (count, dims)),
    "sorted": lambda rng, count, dims: np.sort(uniform(rng, count, dims).view([("", float)] * dims), 0).view(
        float
    ),
    "doubling": lambda rng, count, dims: np.column_stack(
        [2.0 ** (np.arange(count) % 48), uniform(rng, count, dims - 1)]
    ),
    "doubling-all": lambda rng, count, dims: np.tile(2.0 ** (np.arange(count) % 48)[:, None], dims),
    "diagonal": lambda rng, count, dims: np.tile(uniform(rng, count, 1), dims),
}


def write_rows(out, rows, spec, separator=" "):
    """Write a line for each row, with `spec` as the printf format of every value."""
    line = separator.join([spec] * rows.shape[1]) + "\n"
    for part in np.array_split(rows, rows.size // 500_000 + 1):
        out.write(line * len(part) % tuple(part.ravel().tolist()))


def draw(rng, shape, count, dims, queries):
    """Return the points and the queries of that shape."""
    if shape in DEGENERATE:
        return DEGENERATE[shape](rng, count, dims), uniform(rng, queries, dims)
    return np.split(SHAPES[shape](rng, count + queries, dims), [count])


def write_closest(out, rng, shape, count, dims, k, query_count, cases):
    """Write cases in the HDU 4347 format. If there are several, their dimensions cycle from 2 to `dims`."""
    for case in range(cases):
        case_dims = dims if cases == 1 else 2 + case % (dims - 1)
        points, queries = draw(rng, shape, count, case_dims, query_count)
        out.write(f"{count} {case_dims}\n")
        write_rows(out, points.astype(int), "%d")
        out.write(f"{query_count}\n")
        for query, query_k in zip(
            queries.astype(int).tolist(), rng.integers(1, k + 1, query_count), strict=True
        ):
            out.write(f"{' '.join(map(str, query))}\n{query_k}\n")


def write_text_table(out, path, rng, points, outcomes, queries):
    """Write a table with two columns of words before its numbers, and its queries beside it."""

    def lines(rows):
        towns, kinds = (
            rng.integers(5, size=len(rows)).tolist(),
            rng.choice(["own", "rent", "other"], len(rows)),
        )
        numbers = ",".join(["%.4f"] * rows.shape[1])
        return [
            f"town {town},{kind},{numbers % tuple(row)}"
            for town, kind, row in zip(towns, kinds, rows.tolist(), strict=True)
        ]

    names = "town,home," + ",".join(f"x{axis}" for axis in range(points.shape[1]))
    out.write(f"{names},label\n")
    out.writelines(f"{line},c{label}\n" for line, label in zip(lines(points), outcomes, strict=True))
    path.with_suffix(".queries").write_text("\n".join([names, *lines(queries), ""]))


def write(path, kind, shape, count, dims, k, query_count, cases=1):
    """Write that kind of input. A table's queries go beside it, in a file that ends in .queries."""
    rng = np.random.default_rng(zlib.crc32(f"{shape} {count} {dims} {query_count}".encode()))
    with path.open("w") as out:
        if kind == "closest":
            write_closest(out, rng, shape, count, dims, k, query_count, cases)
            return
        points, queries = draw(rng, shape, count, dims, query_count)
        outcomes = rng.standard_normal(count) if kind == "regress" else rng.integers(1, 10, count)
        if shape == "fashion":
            outcomes = read_idx("train-labels-idx1", 8)
        if kind == "text-table":
            write_text_table(out, path, rng, points, outcomes, queries)
        elif kind == "table":  # the queries go beside it, with the same header
            names = ",".join(f"x{axis}" for axis in range(dims))
            out.write(f"{names},label\n")
            write_rows(out, np.column_stack([points, outcomes]), "%.6g", ",")
            with path.with_suffix(".queries").open("w") as query_file:
                query_file.write(names + "\n")
                write_rows(query_file, queries, "%.6g", ",")
        else:
            out.write(f"{count} {dims} {k} {query_count}\n")
            write_rows(out, np.column_stack([points, outcomes]), "%.6g")
            write_rows(out, queries, "%.6g")


def write_points(path, shape, count, dims, query_count):
    """Write unlabelled points as .npy or .csv, and their queries to a second file beside them."""
    rows = SHAPES[shape](np.random.default_rng(count + dims), count + query_count, dims)
    for target, part in ((path.with_stem(f"{path.stem}-queries"), rows[count:]), (path, rows[:count])):
        if path.suffix == ".npy":
            np.save(target, part.astype("f4"))
        else:
            with target.open("w") as out:
                names = ["lat", "lon"] if shape == "lat_lon" else [f"x{axis}" for axis in range(dims)]
                out.write(",".join(names) + "\n")
                write_rows(out, part, "%.6f", ",")


if __name__ == "__main__":
    target = Path(sys.argv[1])
    if target.suffix != ".in":
        sys.exit(write_points(target, sys.argv[2], *map(int, sys.argv[3:])))
    write(target.with_suffix(".partial"), *sys.argv[2:4], *map(int, sys.argv[4:]))
    target.with_suffix(".partial").rename(target)
