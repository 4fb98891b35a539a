"""Finds a table's latitude and longitude."""

from knn_cli.core.errors import KnnError, counted
from knn_cli.formats.table.columns import Column
from knn_cli.formats.table.diagnostics import describe_columns
from knn_cli.formats.table.names import LATITUDES, LONGITUDES, folded, names_any

HOW_TO_NAME = "name them, latitude first, as in --features lat,lon"


def _named(columns: list[Column], words: set[str]) -> list[Column]:
    """Return the columns of numbers that have one of those words in their names."""
    return [column for column in columns if not column.is_text and names_any(column.name, words)]


def named_lat_lon(columns: list[Column]) -> list[Column]:
    """Return the latitude and the longitude if their names leave no doubt, or else an empty list."""
    latitudes, longitudes = _named(columns, LATITUDES), _named(columns, LONGITUDES)
    if len(latitudes) == len(longitudes) == 1 and latitudes != longitudes:
        return latitudes + longitudes
    return []


def in_lat_lon_order(features: list[Column], *, is_selected: bool) -> list[Column]:
    """Return the two features with the latitude first, going by their names or else by their order.

    Raise KnnError unless they are two columns of numbers. The names x and y are refused as ambiguous,
    unless `is_selected` says that the order was chosen.
    """
    if len(features) != 2 or any(column.is_text for column in features):
        found = f"{counted(len(features), 'feature')} ({describe_columns(features)})"
        raise KnnError(
            f"--metric haversine needs a latitude and a longitude, but the table has {found}; {HOW_TO_NAME}"
        )
    if not is_selected and {folded(column.name) for column in features} == {"x", "y"}:
        raise KnnError(
            "maps put the longitude in x, but not every table does; say --features y,x or --features x,y"
        )
    is_reversed = _named(features, LATITUDES) == features[1:] or _named(features, LONGITUDES) == features[:1]
    return features[::-1] if is_reversed else features
