from knn_cli.search.lsh.hashing import *

HASHES: int
TABLE_GROUP: int
GROUP_LANES: int
BOUNDARIES: int
