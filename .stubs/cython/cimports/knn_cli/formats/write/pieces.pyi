from knn_cli.formats.write.pieces import *
