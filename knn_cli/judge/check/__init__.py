"""Decides whether an output is right for its input, and whether an input is a legal test."""
