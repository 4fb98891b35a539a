from knn_cli.search.brute.sweep import *

MAX_SURVIVORS: int
MEASURED_TOGETHER: int
