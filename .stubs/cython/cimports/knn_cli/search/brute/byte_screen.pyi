from cython import pointer

from knn_cli.search.brute.byte_screen import *

VECTORS: int
SUMS: int
CHUNK: int
ROWS: int

class Sums:
    at: pointer[int]

class Coded:
    step: float
    square: float
    radius: float
