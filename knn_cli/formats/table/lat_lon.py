"""Finds a table's latitude and longitude."""

import re

from knn_cli.core.errors import KnnError, counted, quoted
from knn_cli.formats.table.columns import Column, Table
from knn_cli.formats.table.doubts import listed
from knn_cli.formats.table.matrix import rows_holding
from knn_cli.formats.table.names import LATITUDES, LONGITUDES, names_any


def named_lat_lon(columns: list[Column]) -> tuple[list[Column], list[Column]]:
    """Return the columns that are named like a latitude, and those named like a longitude.

    Plain words, as under `long_name`, rule a column out. Numbers that will not parse do not.
    """

    def named(words: set[str]) -> list[Column]:
        return [
            column
            for column in columns
            if names_any(column.name, words)
            and (not column.is_text or all(re.search("[0-9]", word) for _, word in column.categories()))
        ]

    return named(LATITUDES), named(LONGITUDES)


def lat_lon_by_name(columns: list[Column], flag: str) -> list[Column]:
    """Return the latitude and the longitude. If their names leave a doubt, raise KnnError naming `flag`."""
    latitudes, longitudes = named_lat_lon(columns)
    if len(latitudes) == len(longitudes) == 1 and latitudes != longitudes:
        return latitudes + longitudes
    candidates = [*dict.fromkeys(latitudes + longitudes)]
    if not (latitudes and longitudes):
        candidates = [column for column in columns if not column.is_text]
    raise KnnError(
        "the names do not say which is the latitude and which the longitude, among "
        f"{listed(candidates) or 'no numbers'}; name them, latitude first, as in {flag} LAT,LON"
    )


def refuse_longitude_first(table: Table, flag: str) -> None:
    """Raise KnnError if a title or a comment speaks against going by position, as "# lon lat (deg)" does."""
    words = (word for word in table.dialect.preamble.split() if names_any(word, LATITUDES | LONGITUDES))
    if not names_any(first := next(words, "lat"), LATITUDES):
        cause = f"the text above the rows has {quoted(first)}, so they may have the longitude first"
        raise KnnError(f"{cause}; give the columns' numbers, latitude first, as in {flag} 2,1")


def in_lat_lon_order(features: list[Column], flag: str) -> list[Column]:
    """Return the features with the latitude first: as they are, unless their names say the opposite.

    Raise KnnError unless they are two columns of numbers.
    """
    if len(features) != 2:
        raise KnnError(
            "--metric haversine needs a latitude and a longitude, but the table has "
            f"{counted(len(features), 'feature')} ({listed(features)}); name them, "
            f"latitude first, as in {flag} LAT,LON"
        )
    if texts := [
        f"{column} holds {quoted(next(column.categories())[1])}" for column in features if column.is_text
    ]:
        raise KnnError(f"{' and '.join(texts)}; write decimal degrees, or name other columns with {flag}")
    latitudes, longitudes = named_lat_lon(features)
    return features[::-1] if latitudes == features[1:] or longitudes == features[:1] else features


def failed_look_ups(lat_lon: list[Column]) -> list[int]:
    """Return the rows at exactly 0,0, where geocoders put what they cannot find, if there are several."""
    grid = lat_lon[0].grid
    rows = rows_holding(grid.values, grid.width, [column.index for column in lat_lon], 0)
    return rows if len(rows) > 1 and not any(column.is_kept for column in lat_lon) else []
