from cython import pointer

from knn_cli.search.brute.principal_axes import *

class Products:
    at: pointer[int]
