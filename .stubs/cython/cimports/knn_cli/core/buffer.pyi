from knn_cli.core.buffer import *

PADDING: int
LARGE: int
AHEAD: int
