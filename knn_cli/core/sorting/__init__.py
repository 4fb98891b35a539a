"""Selection and sorting for kernels."""

from knn_cli.core.builds import use_widest_build

use_widest_build(__path__)
