from knn_cli.search.brute.screen import *

PANEL: int
TILE: int
STRIP: int
