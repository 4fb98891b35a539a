from knn_cli.core.buffer import *

PADDING: int
LARGE_PAGES_FROM: int
AHEAD: int
