from knn_cli.predict.tie_sets import *

class Sum:
    rounded: float
    lost: float
