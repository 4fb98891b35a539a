from knn_cli.search.exact.error_models import *

class Interval:
    low: int
    key: int
    high: int
    near: float
    far: float
