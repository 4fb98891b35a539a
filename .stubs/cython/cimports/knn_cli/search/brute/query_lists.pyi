from knn_cli.search.brute.query_lists import *
