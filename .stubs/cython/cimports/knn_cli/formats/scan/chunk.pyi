from knn_cli.formats.scan.chunk import *
