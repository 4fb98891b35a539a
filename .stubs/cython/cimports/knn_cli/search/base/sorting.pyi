from knn_cli.search.base.sorting import *
