from knn_cli.formats.scan.number_parser import *

INTEGER: int
DECIMAL: int
OUT_OF_RANGE: int
WORD: int
TOO_LONG: int
ENDS_LINE: int
ROUNDED: int
NOT_A_NUMBER: int
OVER_READ: int
