from knn_cli.core.buffer cimport Buffer
from knn_cli.core.neighbours cimport Neighbours
from knn_cli.search.kernels.top_k cimport TopK

cdef class QueryLists:
    cdef Neighbours found
    cdef TopK* tops  # one for each query
    cdef Buffer top_bytes  # owns the memory of `tops`

cdef class NearestLists(QueryLists):
    cdef Buffer distances, rows  # the candidates of all the lists
    cdef Buffer k_per_query, limits
    cdef Buffer space  # for sorting any one of them
