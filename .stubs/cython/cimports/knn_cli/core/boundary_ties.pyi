from cython import bint

from knn_cli.core.boundary_ties import *

CERTAIN: int
TIES_WITH_PREVIOUS: int

class Boundary:
    certain_count: int
    start: int
    end: int
    tied_rows: int
    min_remaining_slots: int
    max_remaining_slots: int
    near: float
    far: float
    left_out: int

class TiedRun:
    start: int
    end: int
    is_tie_set: bint
