from knn_cli.search.kernels.duplicates import *
