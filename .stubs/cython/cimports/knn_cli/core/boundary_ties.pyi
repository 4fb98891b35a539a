from cython import bint

from knn_cli.core.boundary_ties import *

SURE: int
JOINED: int

class Boundary:
    sure: int
    start: int
    end: int
    rows: int
    least_seats: int
    most_seats: int
    near: float
    far: float
    left_out: int

class TiedRun:
    start: int
    end: int
    in_band: bint
