"""Searches points that have tags: within a scope, among many categories, or apart from a subject.

`TagAxes` in core/points.py defines the tags, and index.py explains the method.
"""
