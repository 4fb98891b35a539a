"""Lets an HDF5 file of ann-benchmarks supply the queries and the metric, besides the base."""

import os
from typing import Any

from knn_cli.cli.streams import NO_FILE
from knn_cli.formats.vectors.registry import HDF5, MAGIC_BYTES, array_format, import_reader


def with_problem_file(query_path: str, values: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """Return the queries' file and the options' values, with what they leave open taken from --points."""
    path = values["reference_path"]
    if path == "-" or not os.path.isfile(path):
        return query_path, values
    with open(path, "rb") as file:
        if array_format(path, file.read(MAGIC_BYTES)) is not HDF5:
            return query_path, values
    if not values.get("metric"):
        values = {**values, "metric": import_reader(HDF5).stated_metric(path)}
    return path if query_path is NO_FILE and not values.get("is_self_search") else query_path, values
