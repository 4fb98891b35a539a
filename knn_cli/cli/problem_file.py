"""Lets an HDF5 file of ann-benchmarks supply the queries and the metric, besides the base."""

import os
from typing import Any

from knn_cli.cli.streams import NO_FILE
from knn_cli.formats.vectors.registry import HDF5, MAGIC_BYTES, array_format, import_reader


def with_problem_file(query_path: str, values: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """Return the queries' file and the options' values, with what they leave open taken from an HDF5 file.

    That is the base or, failing that, the queries.
    """
    base_path = values["reference_path"]
    path = next(filter(_is_hdf5, (base_path, query_path)), None)
    if path and not values.get("metric"):
        values = {**values, "metric": import_reader(HDF5).stated_metric(path)}
    has_own_queries = path and query_path is NO_FILE and not values.get("is_self_search")
    return base_path if has_own_queries else query_path, values


def _is_hdf5(path: str) -> bool:
    if path == "-" or not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return array_format(path, file.read(MAGIC_BYTES)) is HDF5
