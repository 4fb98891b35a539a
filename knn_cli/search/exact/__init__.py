"""What float64 alone cannot settle: decimal units, large integers and ties."""

from knn_cli.core.builds import use_widest_build

use_widest_build(__path__)
