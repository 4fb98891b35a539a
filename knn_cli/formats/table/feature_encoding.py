"""Turns a table's features into axes: one for a column of numbers, and one for each category of text.

A column of many categories gets a tag and a pair of axes instead, which give the same distances. `TagAxes` in
core/points.py explains them.
"""

from typing import NamedTuple

from knn_cli.core.buffer import Buffer
from knn_cli.core.dataset import MISSING, UNSEEN
from knn_cli.core.errors import KnnError
from knn_cli.core.limits import MAX_DIMENSIONS
from knn_cli.core.points import Points
from knn_cli.formats.table.columns import Column
from knn_cli.formats.table.matrix import copy_numbers, set_one_hot
from knn_cli.formats.table.names import composed, likeness

MIN_TAGGED_WIDTH = 9  # categories; fewer are quicker as axes
# A search measures the rows that share a tag with the query apart, which pays only while they are few. So the
# columns after the first few get tags only until about this share of all pairs of rows has one in common.
FIRST_TAGS, MAX_SHARING = 4, 0.5
MIN_SAVING = 3  # tags must leave so many times fewer axes


class Encoded(NamedTuple):
    """A table's features, as a dataset holds them."""

    points: Points
    categories: dict[int, Buffer]  # each row's tag, by the first axis of the column's pair
    unseen_cells: int  # how many cells have a category that the reference table lacks


def _worth_a_tag(widths: dict[Column, int]) -> set[Column]:
    """Return the columns that are to get a tag, given how many one-hot axes each feature would have."""
    tagged: set[Column] = set()
    sharing = 0.0
    for column in sorted((column for column in widths if column.is_text), key=lambda column: -widths[column]):
        sharing += sum(count * count for count in column.category_counts().view()) / column.row_count**2
        if widths[column] >= MIN_TAGGED_WIDTH and (len(tagged) < FIRST_TAGS or sharing <= MAX_SHARING):
            tagged.add(column)
    axes_left = sum(2 if column in tagged else width for column, width in widths.items())
    return tagged if sum(widths.values()) >= MIN_SAVING * axes_left else set()


class FeatureEncoding:
    """The axes of the reference table's features, whose columns of text must have been converted to words.

    The methods that take `columns` apply it to any table: they need that table's column for each feature.
    With `needs_one_hot`, no column gets a tag.
    """

    def __init__(self, features: list[Column], *, needs_one_hot: bool) -> None:
        self.features = features
        self.categories = {  # of each column of text, in the order of their axes
            column: sorted({composed(word) for _, word in column.categories()})
            for column in features
            if column.is_text
        }
        widths = {column: len(self.categories[column]) if column.is_text else 1 for column in features}
        self.tagged = set() if needs_one_hot else _worth_a_tag(widths)
        self.axes: list[range] = []  # of each feature
        self.dims = 0
        for column in features:
            axis_count = 2 if column in self.tagged else widths[column]
            self.axes.append(range(self.dims, self.dims + axis_count))
            self.dims += axis_count
        if self.dims > MAX_DIMENSIONS:
            raise KnnError(f"the categories make {self.dims} features, and the limit is {MAX_DIMENSIONS}")

    def axis_names(self) -> list[str]:
        """Return for each axis the column that it comes from, as messages name it."""
        return [str(column) for column, axes in zip(self.features, self.axes, strict=True) for _ in axes]

    def number_axes(self) -> dict[int, int]:
        """Return a map from the index of each column of numbers to its axis."""
        pairs = zip(self.features, self.axes, strict=True)
        return {column.index: axes.start for column, axes in pairs if not column.is_text}

    def axis_titles(self) -> list[str]:
        """Return a title for each axis of a picture, such as "colour = red". Requires `needs_one_hot`."""
        titles = []
        for column in self.features:
            name = column.name or str(column)
            if column.is_text:
                titles += [f"{name} = {category}" for category in self.categories[column]]
            else:
                titles.append(name)
        return titles

    def one_hot_ranges(self) -> list[range]:
        """Return the axes of each column of text."""
        return [axes for column, axes in zip(self.features, self.axes, strict=True) if column.is_text]

    def pair_axes(self) -> list[int]:
        """Return the first axis of each column that has a tag."""
        return [
            axes.start for column, axes in zip(self.features, self.axes, strict=True) if column in self.tagged
        ]

    def encode(self, columns: list[Column]) -> Encoded:
        """Return those columns as points and tags. The values of the columns' grid may be overwritten."""
        number_axes, texts, tags, unseen_cells = {}, [], {}, 0
        for feature, own, axes in zip(self.features, columns, self.axes, strict=True):
            if feature.is_text:
                categories, unseen = self._categories_by_code(feature, own)
                if feature in self.tagged:
                    tags[axes.start] = categories.take(own.words.codes)
                    categories = categories.capped(0)  # so every seen category has its 1 on the first axis
                texts.append((axes, own.words.codes, categories))
                unseen_cells += unseen
            else:
                number_axes[own.index] = axes.start
        grid = columns[0].grid
        points = copy_numbers(grid.values, grid.width, number_axes, self.dims, may_overwrite=True)
        for axes, codes, categories in texts:
            set_one_hot(points, axes.start, len(axes), codes, categories)
        return Encoded(points, tags, unseen_cells)

    def _categories_by_code(self, feature: Column, own: Column) -> tuple[Buffer, int]:
        """Return the feature's category for each word of `own`, and how many cells have an unseen one.

        Unless the feature is kept, a word also matches a category that it is like, as `Red` is like `red`.
        """
        exact = {word: index for index, word in enumerate(self.categories[feature])}
        alike = {} if feature.is_kept else {likeness(word): index for word, index in exact.items()}
        categories, unseen_cells = [MISSING] * len(own.words.texts), 0
        for code, word in own.categories():
            categories[code] = exact.get(composed(word), alike.get(likeness(word), UNSEEN))
            if categories[code] == UNSEEN:
                unseen_cells += own.words.counts.view()[code]
        return Buffer.of(b"i", categories), unseen_cells
