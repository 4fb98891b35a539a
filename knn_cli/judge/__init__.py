"""Judges other programs: runs them, checks their outputs, shrinks their failures and packs problems for them.

It knows nothing of the command line.
"""
