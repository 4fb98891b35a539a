"""Reads tables as people save them, and arrays as if they were tables. `loader.py` is the way in.

source, parsing            a file's bytes become a Table
dialect, sample, header    its separator, width, titles and header are detected
cells, grid, columns       its cells are read as numbers or words, and summarised by column
roles, matching            each column gets its role, and the same columns are found in a table of queries
checks, doubts             what may be a mistake becomes a question; a check never changes a role
dataset_builder, notes     the features become points, and the user is told how the table was understood
"""
