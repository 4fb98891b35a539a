from cython import bint, pointer

from knn_cli.search.kernels.top_k import *

class TopK:
    distances: pointer[float]
    rows: pointer[int]
    space: pointer[float]
    k: int
    count: int
    surplus: int
    compact_at: int
    kth_distance: float
    kth_row: int
    keeps_all: bint
