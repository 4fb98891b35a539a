from knn_cli.core.buffer import *

PADDING: int
AHEAD: int
