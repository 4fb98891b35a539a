from knn_cli.formats.scan.label_table import *
