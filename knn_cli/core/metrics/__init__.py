"""The metrics. Each is one subclass of `metric.Metric`, and one line in the table below."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.core.metrics.metric import Metric

# The name that --metric takes, and the module and class that define it.
METRICS = {
    "euclidean": ("p_norms", "Euclidean"),
    "manhattan": ("p_norms", "Manhattan"),
    "chebyshev": ("p_norms", "Chebyshev"),
    "minkowski": ("p_norms", "Minkowski"),
    "cosine": ("sphere", "Cosine"),
    "dot": ("inner_product", "InnerProduct"),
    "haversine": ("sphere", "Haversine"),
}


def metric_class(name: str) -> type[Metric]:
    """Return the class of the named metric. Its module is imported only now, which keeps start-up short."""
    module, class_name = METRICS[name]
    __import__(f"{__name__}.{module}")
    found: type[Metric] = getattr(sys.modules[f"{__name__}.{module}"], class_name)
    # Cython keeps C methods out of the class's dictionary, so one that is in it is a plain `def`.
    if plain := [method for method in ("measure", "distance", "divisor") if hasattr(found, method)]:
        raise TypeError(f"no kernel would call {class_name}.{plain[0]}; declare it as the class Metric says")
    return found
