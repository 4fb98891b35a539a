"""Leaves a large binary array in its file, for the solver to search in blocks."""

from knn_cli.core.block_reader import BlockReader
from knn_cli.core.errors import UsageError
from knn_cli.core.stored_vectors import HeldVectors, StoredVectors
from knn_cli.formats.table.options import TableOptions
from knn_cli.formats.table.source import Source
from knn_cli.solve.block_plan import is_small
from knn_cli.solve.settings import Settings

# The table options that say nothing about the rows or the columns of an array. Any other needs all of it.
BLOCK_OPTIONS = {"reference_path", "no_id", "query_features", "query_id", "query_encoding"}
BLOCK_OPTIONS |= {"delimiter", "header", "skip", "decimal", "encoding"}


def open_blocks(array: StoredVectors, options: TableOptions, settings: Settings) -> BlockReader | None:
    """Return a reader of the array's blocks, or None if it is to be read whole.

    Raise UsageError if --block-rows asks for blocks, and another option rules them out.
    """
    flags = [options.declared[name].flag for name in sorted(options.given.keys() - BLOCK_OPTIONS)]
    flags += ["--scale"] if settings.scale != "none" else []
    if flags and settings.block_rows:
        raise UsageError(f"{flags[0]} needs the whole array in memory, so --block-rows has no meaning")
    if flags or array.is_vector or not (array.count and settings.index_kind.is_exact):
        return None
    if settings.block_rows is None and is_small(array.count, array.dims):
        return None
    return BlockReader(array, settings.block_rows)


def first_row_as_table(reader: BlockReader) -> Source:
    """Return a table of the first row, for the queries' columns to be matched with."""
    return Source(reader.stored.name, b"", HeldVectors(reader.stored.name, reader.block[:1].copy()))
