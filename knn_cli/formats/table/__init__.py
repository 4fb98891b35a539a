"""Reads tables as people save them, and arrays as if they were tables. `loader.py` is the way in.

source, parsing            a file's bytes become a Table
dialect, sample, header    its separator, width, titles and header are detected
cells, grid, columns       its cells are read as numbers or words, and summarised by column
roles                      each column becomes the outcome, a feature or an identifier, or is left out
matching                   the same columns are found in a table of queries
dataset_builder            the features become points, in a Dataset
diagnostics, notes         the user is told what is in doubt, or how the table was understood
"""
