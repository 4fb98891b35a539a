"""Splits the text of a judge format into tokens, and reads them as numbers, labels and rows."""
