"""Runs programs on tests, under limits, and gives verdicts."""
