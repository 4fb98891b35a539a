from knn_cli.search.base.copies import *
