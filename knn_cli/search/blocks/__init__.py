"""Searches a base of any size, one block of rows at a time.

A pass reads the blocks in order, and keeps a *shortlist* for each query: all the rows so far that may be its
neighbours or tie with them. The shortlists then stand in for an index, so that ties are found, ordered and
counted by the same code as for a base in memory.
"""
