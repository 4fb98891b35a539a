from cython import pointer

from knn_cli.search.blocks.shortlists import *

class Shortlist:
    distances: pointer[float]
    rows: pointer[int]
    count: int
