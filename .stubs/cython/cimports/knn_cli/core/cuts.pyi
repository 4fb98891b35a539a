from cython import bint

from knn_cli.core.cuts import *

SURE: int
JOINED: int

class Cut:
    sure: int
    start: int
    end: int
    rows: int
    least_seats: int
    most_seats: int
    near: float
    far: float
    left_out: int

class Run:
    start: int
    end: int
    in_band: bint
