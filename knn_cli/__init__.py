"""An exact k-nearest-neighbour solver in the style of an online judge's problem.

docs/architecture.md is the map of this package.
"""

import sys

from knn_cli._kernels import KernelFinder

# From here on, importing a kernel loads its compiled form, in the best build that this processor can run.
sys.meta_path.insert(0, KernelFinder())
