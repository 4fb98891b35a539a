from cython import pointer

from knn_cli.search.brute.byte_screen import *

VECTORS: int
SUMS: int
CHUNK: int
GROUP_ROWS: int

class Sums:
    at: pointer[int]

class Encoding:
    step: float
    squared_length: float
    radius: float
