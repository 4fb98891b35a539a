from cython import pointer

from knn_cli.search.tree.packet import *

MAX_AXES: int
MAX_K: int
MAX_CANDIDATES: int
SIDES: int
PACKET_AXES: int
PACKET_KEYS: int

class FourVectors:
    at: pointer[int]

class Lanes:
    queries: pointer[float]
    keys: pointer[int]
    kth_masks: pointer[int]
    incoming: pointer[int]
    bounds: pointer[int]
    pads: pointer[float]
    from_centre: pointer[float]
    centre: pointer[float]
    lows: pointer[float]
    highs: pointer[float]
    min_k: int
    max_k: int
