from knn_cli.judge.check.printed import *
