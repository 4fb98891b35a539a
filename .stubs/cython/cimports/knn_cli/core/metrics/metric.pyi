from knn_cli.core.metrics.metric import Metric as Metric

Norm = int
NO_NORM: int
L1: int
L2: int
LINF: int
LP: int
DOT: int
