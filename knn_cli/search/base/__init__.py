"""What every index is made of: distances, the best-k list and copies."""

from knn_cli.core.builds import use_widest_build

use_widest_build(__path__)
