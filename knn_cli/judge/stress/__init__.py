"""Finds an input that a program fails on, and shrinks it until a person can read it."""
