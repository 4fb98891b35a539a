"""Reads a list of neighbours for each query, from an array of row numbers or from the CSV that knn prints."""

from typing import NamedTuple

import numpy as np

from knn_cli.core.arrays import NO_ROW, Array, as_array
from knn_cli.core.dataset import RowNames
from knn_cli.core.errors import InputError, KnnError, counted, quoted
from knn_cli.core.pool import Pool
from knn_cli.core.stored_vectors import CACHED_VALUES, StoredVectors
from knn_cli.formats.table.cells import Splitter
from knn_cli.formats.table.source import Source, table_text
from knn_cli.formats.table.text_grid import TextGrid, read_grid
from knn_cli.formats.write.escaping import csv_strings

TITLES = ["query", "rank", "neighbour"]
UNKNOWN, AMBIGUOUS = -1, -2  # in place of the row that a cell names


class Rows(NamedTuple):
    """How many rows a file of points or of queries has, and their names if knn prints any."""

    size: int
    names: RowNames | None


def read_lists(source: Source, base: Rows, queries: Rows, max_width: int, pool: Pool) -> Array:
    """Return an int64 matrix with a line for each query, in which NO_ROW fills the empty places.

    The rows of CSV are checked, count from 0 here, and are left out beyond `max_width` places. Those of an
    array are as it has them.
    """
    if source.array:
        return _array_lists(source.array, queries.size)
    text = table_text(source.data, "utf-8")
    splitter = Splitter(text, ",")
    titles, data_start = splitter.row(0)
    if titles[: len(TITLES)] != TITLES:
        raise InputError(1, f"expected .npy, .ivecs, .ibin, HDF5, or CSV that begins {','.join(TITLES)}")
    grid = read_grid(splitter, data_start, len(titles), ".", pool)
    if grid.first_ragged_row is not None:
        line = grid.line_numbers.line_of(grid.first_ragged_row)
        raise InputError(line, f"expected {len(titles)} cells, as in the header")
    query, rank, row = (
        _indexes_in(grid, column, rows, pool)
        for column, rows in enumerate([queries, Rows(base.size, None), base])
    )
    if len(beyond := np.flatnonzero(rank >= np.bincount(query)[query])):
        raise InputError(grid.line_numbers.line_of(beyond[0]), "this query lacks some rank below this one")
    lines = np.flatnonzero(rank < max_width)
    query, rank, row = query[lines], rank[lines], row[lines]
    lists = np.full((queries.size, rank.max(initial=0) + 1), NO_ROW, np.int64)
    lists[query, rank] = lines
    if len(overwritten := lines[lists[query, rank] != lines]):
        raise InputError(
            grid.line_numbers.line_of(overwritten[0]), "this query has this rank twice, as under --ties all"
        )
    lists[query, rank] = row
    return lists


def _array_lists(array: StoredVectors, query_count: int) -> Array:
    """Return the array's integers. One dimension is a single query's list, or a row for each query."""
    if array.dtype.kind not in "iu":
        raise KnnError(f"row numbers are integers, but this holds {array.dtype.name}; are these distances?")
    is_column = array.is_vector and array.dims == query_count
    if not (is_column or array.count == query_count):
        lists, queries = counted(array.count, "list"), counted(query_count, "query", "queries")
        raise KnnError(f"it has {lists} of neighbours, for {queries}")
    rows = np.concatenate(list(array.raw_blocks(CACHED_VALUES // array.dims + 1)), dtype=array.dtype)
    if array.dtype.kind == "u" and array.dtype.itemsize >= 4:  # its largest value is a library's -1
        rows = rows.view(f"i{array.dtype.itemsize}")
    return rows.astype(np.int64, copy=False).reshape(query_count, -1)


def _indexes_in(grid: TextGrid, column: int, rows: Rows, pool: Pool) -> Array:
    """Return the row, from 0, that each cell of the column names. Raise InputError if one names none."""
    if rows.names:
        indexes = _named_rows(grid, column, rows.names, pool)
    else:
        numbers = as_array(grid.values)[column :: grid.width]
        is_row = (numbers >= 1) & (numbers <= rows.size) & (numbers == np.floor(numbers))
        indexes = np.where(is_row, numbers - 1, UNKNOWN).astype(np.int64)
    if len(faults := np.flatnonzero(indexes < 0)):
        if not rows.names:
            cause = f"is no number from 1 to {rows.size}"
        elif indexes[faults[0]] == UNKNOWN:
            cause = "is no row's name; give the options that the file was made with, such as --no-id"
        else:
            cause = "names several rows; make the file with --no-id, and give that here too"
        cell = quoted(grid.cells_of(faults[0])[column])
        raise InputError(grid.line_numbers.line_of(faults[0]), f"the {TITLES[column]} {cell} {cause}")
    return indexes


def _named_rows(grid: TextGrid, column: int, names: RowNames, pool: Pool) -> Array:
    """Look each cell up among the names. Those are printed and read back, so that both are spelled alike."""
    printed = b"0," + b"\n0,".join(csv_strings(names.names))
    name_grid = read_grid(Splitter(table_text(printed, "utf-8"), ","), 0, 2, ".", pool)
    name_grid.convert_to_words([1], pool)
    known = name_grid.words_in(1, [])
    grid.convert_to_words([column], pool)
    cells = grid.words_in(column, list(known.texts))
    row_of_code = np.full(len(cells.texts), UNKNOWN, np.int64)
    row_of_code[as_array(known.codes)] = np.arange(name_grid.row_count)
    row_of_code[np.flatnonzero(as_array(known.counts) > 1)] = AMBIGUOUS
    rows: Array = row_of_code[as_array(cells.codes)]
    return rows
