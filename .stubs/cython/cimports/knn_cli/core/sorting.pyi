from knn_cli.core.sorting import *
