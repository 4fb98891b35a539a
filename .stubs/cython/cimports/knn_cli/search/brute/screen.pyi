from cython import bint

from knn_cli.search.brute.screen import *

PANEL: int
TILE: int
STRIP: int

class QueryBound:
    offset: float
    error: float
    scale: float
    gives_distance: bint
