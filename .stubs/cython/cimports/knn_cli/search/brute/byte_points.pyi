from knn_cli.search.brute.byte_points import *
