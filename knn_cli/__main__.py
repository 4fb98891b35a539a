"""Lets `python -m knn_cli` run the same program as `knn`."""

from knn_cli.cli.entry import main

main()
