from knn_cli.predict.voter_bounds import *

WITHOUT_TIE_SET: int
WITH_TIE_SET: int
