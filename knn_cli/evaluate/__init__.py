"""Measures how well each k predicts rows that it has not seen, for `knn evaluate`."""
