"""The rows for ground truth: `closest --points` against `faiss.knn`, from arrays to an array of rows.

Real word vectors and sentence embeddings take tools of their own to make, as vector_inputs.py says. Until
they are in the benchmark's folder, seeded imitations stand in for them.
"""

import sys

from measure import Side
from sides import FASHION, HERE, WORK, Row, knn, made


def real_or_imitated(name, count, dims):
    """Return a title and the path for real vectors if they have been made, or else for imitations."""
    if (path := WORK / f"{name}-{dims}.npy").exists():
        return f"{name} n={count} d={dims}", path
    path = made(f"points-embeddings-{count}-{dims}-10000.npy", "inputs.py", "embeddings", count, dims, 10_000)
    return f"imitated {name} n={count} d={dims}", path


def byte_clusters(count):
    path = made(f"byte-clusters-{count}.npy", "vector_inputs.py", "byte_clusters", count, 128, 2000)
    return f"byte clusters n={count} d=128 m=2000", path


def ours(path, metric, k, *, piped=False):
    """Return knn's side, with the base as a file or through a pipe."""
    options = "closest", "--metric", metric, "-k", k, "-o", WORK / "ours.npy"
    files = "-" if piped else path, path.with_stem(f"{path.stem}-queries")
    name = "a pipe" if piped else "knn"
    return knn(path if piped else None, *options, "--points", *files, name=name, piped=piped)


def against_faiss(title, path, metric, k, target):
    files = path, path.with_stem(f"{path.stem}-queries"), WORK / "theirs.npy"
    faiss = Side("faiss", [sys.executable, HERE / "vector_peer.py", metric, str(k), *files])
    return Row(f"{title}, {metric}, k={k}", ours(path, metric, k), [faiss], target)


def vectors():
    for k in (10, 100):
        yield against_faiss(*real_or_imitated("words", 300_000, 100), "cosine", k, 3.5)
    yield against_faiss(*real_or_imitated("words", 300_000, 300), "cosine", 100, 3.5)
    for metric, k in (("cosine", 10), ("cosine", 100), ("dot", 100)):
        yield against_faiss(*real_or_imitated("sentences", 100_000, 384), metric, k, 3.5)
    if FASHION.exists():
        for k, target in ((10, 10), (100, 7)):
            path = made("images.npy", "vector_inputs.py", "images")
            yield against_faiss("Fashion-MNIST as bytes", path, "euclidean", k, target)
    yield against_faiss(*byte_clusters(2_000_000), "euclidean", 100, 3.5)
    title, path = byte_clusters(20_000_000)  # which faiss would hold in 10 GB
    yield Row(
        f"{title}, k=100", ours(path, "euclidean", 100), [ours(path, "euclidean", 100, piped=True)], None
    )
