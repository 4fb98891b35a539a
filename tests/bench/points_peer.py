"""What a careful Python user would write to list the nearest rows of a table or an array.

Use: python points_peer.py METHOD K POINTS [QUERIES]. Without queries, each row gets its nearest others.
A METHOD is one of the functions below that take points, queries and k, and return distances and rows.
"""

import sys

import numpy as np
import polars as pl

EARTH_RADIUS = 6371.0088


def load(path):
    return np.load(path) if path.endswith(".npy") else pl.read_csv(path).to_numpy(order="c")


def faiss_cosine(points, queries, k):
    import faiss

    points, queries = points.astype("f4", copy=False), queries.astype("f4", copy=False)
    faiss.normalize_L2(points)
    faiss.normalize_L2(queries)
    similarities, rows = faiss.knn(queries, points, k, faiss.METRIC_INNER_PRODUCT)
    return 1 - similarities, rows


def pykdtree(points, queries, k):
    from pykdtree.kdtree import KDTree

    return KDTree(points).query(queries, k)


def unit_vectors(points, queries, k):
    def on_sphere(lat_lon):
        latitudes, longitudes = np.radians(lat_lon).T
        rings = np.cos(latitudes)
        return np.column_stack([rings * np.cos(longitudes), rings * np.sin(longitudes), np.sin(latitudes)])

    chords, rows = pykdtree(on_sphere(points), on_sphere(queries), k)
    return 2 * EARTH_RADIUS * np.arcsin(chords / 2), rows


def ball_tree(points, queries, k):
    from sklearn.neighbors import NearestNeighbors

    model = NearestNeighbors(metric="haversine", algorithm="ball_tree", n_jobs=-1).fit(np.radians(points))
    angles, rows = model.kneighbors(np.radians(queries), k)
    return EARTH_RADIUS * angles, rows


def sklearn_cubes(points, queries, k):
    from sklearn.neighbors import NearestNeighbors

    return NearestNeighbors(p=3, n_jobs=-1).fit(points).kneighbors(queries, k)


if __name__ == "__main__":
    method, k, tables = globals()[sys.argv[1]], int(sys.argv[2]), list(map(load, sys.argv[3:]))
    count = len(tables[-1])
    spare = 1 if len(tables) == 1 else 0  # a row that is its own query finds itself first
    distances, rows = (
        part.reshape(count, -1)[:, spare:] for part in method(tables[0], tables[-1], k + spare)
    )
    columns = {
        "query": np.repeat(np.arange(1, count + 1), k),
        "rank": np.tile(np.arange(1, k + 1), count),
        "neighbour": rows.ravel() + 1,
        "distance": distances.ravel(),
    }
    pl.DataFrame(columns).write_csv(sys.stdout.buffer)
