"""Bytes to tokens, numbers, labels and rows."""

from knn_cli.core.builds import use_widest_build

use_widest_build(__path__)
