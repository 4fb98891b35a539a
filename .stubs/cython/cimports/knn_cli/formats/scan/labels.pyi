from knn_cli.formats.scan.labels import *
