"""Reads input into problems and writes results as text. Nothing here knows how neighbours are found."""
