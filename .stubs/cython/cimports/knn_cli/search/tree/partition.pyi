from knn_cli.search.tree.partition import *
