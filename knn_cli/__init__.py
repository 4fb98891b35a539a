"""An exact k-nearest-neighbour solver in online-judge style. docs/architecture.md is the map of this package."""

import sys

from knn_cli._kernels import KernelFinder

sys.meta_path.insert(0, KernelFinder())
