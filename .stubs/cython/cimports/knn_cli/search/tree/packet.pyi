from cython import pointer

from knn_cli.search.tree.packet import *

MOST_AXES: int
MOST_WANTED: int
CANDIDATES: int
SIDES: int
PACKET_AXES: int
PACKET_KEYS: int

class Four:
    at: pointer[int]

class Lanes:
    queries: pointer[float]
    keys: pointer[int]
    ends_at: pointer[int]
    offers: pointer[int]
    bounds: pointer[int]
    pads: pointer[float]
    away: pointer[float]
    centre: pointer[float]
    lows: pointer[float]
    highs: pointer[float]
    fewest: int
    most: int
