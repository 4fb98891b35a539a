from knn_cli.core.sorting.pairs import *
