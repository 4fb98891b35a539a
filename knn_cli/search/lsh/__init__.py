"""Approximate search by locality-sensitive hashing."""
