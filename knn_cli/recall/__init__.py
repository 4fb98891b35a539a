"""Judges an approximate search by the share of the true neighbours that it found."""
