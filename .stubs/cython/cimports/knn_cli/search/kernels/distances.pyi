from knn_cli.search.kernels.distances import *

BLOCK: int
FANOUT: int
