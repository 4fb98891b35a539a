"""Writes results as text. `records.py` lays out each output format from the pieces in `fields.py`."""
