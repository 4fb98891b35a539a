"""The commands, one to a module, except that the solving commands share one.

A command function's docstring is its --help.
"""
