from knn_cli.formats.write.text import *

HEADING_BYTES: int
