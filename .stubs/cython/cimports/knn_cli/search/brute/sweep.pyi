from knn_cli.search.brute.sweep import *

SURVIVORS: int
