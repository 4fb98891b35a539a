"""Makes random tests from a seed, and says what they are for. It starts no process and writes no file.

A seed must always give the same bytes, so the order and the number of random draws here must never change.
"""
