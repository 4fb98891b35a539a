from cython import bint

from knn_cli.search.brute.screen import *

PANEL: int
TILE: int
STRIP: int

class Bearing:
    offset: float
    error: float
    decides: bint
