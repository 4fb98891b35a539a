from knn_cli.search.tagged.cohorts import *
