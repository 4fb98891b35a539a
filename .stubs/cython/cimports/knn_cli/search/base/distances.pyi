from knn_cli.search.base.distances import *

BLOCK: int
FAN: int
