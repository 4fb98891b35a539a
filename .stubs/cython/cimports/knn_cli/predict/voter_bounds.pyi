from knn_cli.predict.voter_bounds import *

WITHOUT_BAND: int
WITH_BAND: int
