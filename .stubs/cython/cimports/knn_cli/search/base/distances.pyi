from knn_cli.search.base.distances import *

EUCLIDEAN: int
MANHATTAN: int
CHEBYSHEV: int
BLOCK: int
FAN: int
