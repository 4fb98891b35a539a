from knn_cli.predict.bands import *

class Sum:
    rounded: float
    lost: float
