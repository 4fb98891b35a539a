"""Nearest-neighbour indexes. They know nothing of text or labels."""
