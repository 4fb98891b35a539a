"""Bytes to tokens, numbers, labels and rows."""
