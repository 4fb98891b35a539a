from knn_cli.predict.seating import *

WITHOUT_BAND: int
WITH_BAND: int
