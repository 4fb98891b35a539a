"""The usual script for ground truth: `faiss.knn` on two arrays, which is in float32 and so not exact.

Use: python vector_peer.py euclidean|cosine|dot K BASE.npy QUERIES.npy OUT.npy
"""

import sys

import faiss
import numpy as np

if __name__ == "__main__":
    metric, k, *paths, output = sys.argv[1:]
    base, queries = (np.load(path).astype("f4", copy=False) for path in paths)
    if metric == "cosine":
        faiss.normalize_L2(base)
        faiss.normalize_L2(queries)
    kind = faiss.METRIC_L2 if metric == "euclidean" else faiss.METRIC_INNER_PRODUCT
    np.save(output, faiss.knn(queries, base, int(k), kind)[1])
