from knn_cli.search.tagged.layer import *
