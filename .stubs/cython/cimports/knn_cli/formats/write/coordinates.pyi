from knn_cli.formats.write.coordinates import *
