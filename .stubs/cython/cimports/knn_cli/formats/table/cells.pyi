from cython import bint

from knn_cli.formats.table.cells import *

POINT: int
COMMA: int
POINT_OR_THOUSANDS: int
COMMA_OR_THOUSANDS: int
NO_NUMBER: int

class Cell:
    start: int
    end: int
    quoted: bint
    ends_row: bint
