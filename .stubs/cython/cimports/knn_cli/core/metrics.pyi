from knn_cli.core.metrics import *

SQUARES: int
SIZES: int
LARGEST: int
CUBES: int
