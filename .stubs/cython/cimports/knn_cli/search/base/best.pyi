from cython import bint, pointer

from knn_cli.search.base.best import *

class Best:
    distances: pointer[float]
    rows: pointer[int]
    space: pointer[float]
    wanted: int
    count: int
    surplus: int
    tidy_at: int
    worst: float
    worst_row: int
    gathers: bint
