"""A table's features as the axes of points: a number takes one, and text one for each category."""

import unicodedata

from knn_cli.core.buffer import Buffer
from knn_cli.core.errors import KnnError
from knn_cli.core.limits import MAX_DIMENSIONS
from knn_cli.core.points import Points
from knn_cli.formats.table.columns import Column
from knn_cli.formats.table.feature_checks import categories_of
from knn_cli.formats.table.matrix import GAP, UNSEEN, place_categories, place_numbers
from knn_cli.formats.table.names import likeness


def _composed(word: str) -> str:
    return unicodedata.normalize("NFC", word)


class FeatureEncoding:
    """Of the training table's features, whose text columns have been spelled out."""

    def __init__(self, features: list[Column]) -> None:
        self.features = features
        self.categories = {
            column: sorted({_composed(word) for _, word in categories_of(column)})
            for column in features
            if column.is_text
        }
        self.spans: list[range] = []
        self.count = 0
        for column in features:
            self.spans.append(range(self.count, self.count + len(self.categories.get(column, [""]))))
            self.count = self.spans[-1].stop
        if self.count > MAX_DIMENSIONS:
            raise KnnError(f"the categories make {self.count} features, and the limit is {MAX_DIMENSIONS}")
        self.unseen = 0  # cells of other tables whose category the training table lacks

    def names(self) -> list[str]:
        return [str(column) for column, span in zip(self.features, self.spans, strict=True) for _ in span]

    def of_numbers(self) -> dict[int, int]:
        """The axis of each column of numbers."""
        pairs = zip(self.features, self.spans, strict=True)
        return {column.number: span.start for column, span in pairs if not column.is_text}

    def titles(self) -> list[str]:
        """Short ones, for pictures."""
        return [
            (column.name or str(column)) + f" = {category}" * column.is_text
            for column in self.features
            for category in self.categories.get(column, [""])
        ]

    def has_missing(self, columns: list[Column]) -> bool:
        return any(own.gaps(feature.is_text) for feature, own in zip(self.features, columns, strict=True))

    def one_hot_ranges(self) -> list[range]:
        return [span for column, span in zip(self.features, self.spans, strict=True) if column.is_text]

    def points_of(self, columns: list[Column]) -> Points:
        """From some table's columns, one for each feature. That table's numbers are used up."""
        triples = list(zip(self.features, columns, self.spans, strict=True))
        texts = [
            (self._categories(feature, own), own.words[1], span)
            for feature, own, span in triples
            if feature.is_text
        ]
        axes = {own.number: span.start for feature, own, span in triples if not feature.is_text}
        points = place_numbers(columns[0].grid.values, columns[0].grid.width, axes, self.count)
        for categories, codes, span in texts:
            place_categories(points, span.start, len(span), codes, categories)
        return points

    def _categories(self, feature: Column, own: Column) -> Buffer:
        """For each of its words. One that differs only in letter case or the like is the same."""
        exact = {word: number for number, word in enumerate(self.categories[feature])}
        alike = {} if feature.kept else {likeness(word): number for word, number in exact.items()}
        categories = [GAP] * len(own.words[0])
        for code, word in categories_of(own):
            categories[code] = exact.get(_composed(word), alike.get(likeness(word), UNSEEN))
            self.unseen += own.words[2].view()[code] * (categories[code] == UNSEEN)
        return Buffer.of(b"i", categories)
