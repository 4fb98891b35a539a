from knn_cli.formats.write.number_printer import *

NUMBER_BYTES: int
