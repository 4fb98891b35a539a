from knn_cli.search.tree.shortlist import *
