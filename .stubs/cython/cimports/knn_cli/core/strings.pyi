from knn_cli.core.strings import *
