"""Approximate search by multi-probe locality-sensitive hashing.

A *hash* slices space evenly across one random direction. A *table* combines several hashes into a *key*,
and the points with one key share a *bucket*. A query is compared with the points of its own bucket in each
table, and of a few adjacent ones; each bucket that it tries is a *probe*. *Recall* is the share of the true
neighbours that are found so. tuning.py picks the cheapest numbers of these that reach --recall.
"""
