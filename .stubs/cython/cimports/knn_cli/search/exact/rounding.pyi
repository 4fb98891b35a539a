from knn_cli.search.exact.rounding import *

class Span:
    low: int
    key: int
    high: int
    near: float
    far: float
