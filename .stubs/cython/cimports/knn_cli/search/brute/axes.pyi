from cython import pointer

from knn_cli.search.brute.axes import *

class Products:
    at: pointer[int]
