from knn_cli.formats.write.escaping import *

CSV_GROWTH: int
JSON_GROWTH: int
ESCAPING_EXTRA: int
