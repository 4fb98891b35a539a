"""Turns what people hand in, alone or as a class, into programs' source files."""
