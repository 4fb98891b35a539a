from cython import pointer

from knn_cli.search.tree.nodes import *

LEAF: int

class Node:
    size: int
    edges: pointer[int]
    children: pointer[int]
    first_rows: pointer[int]
