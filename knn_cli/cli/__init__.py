"""The command line, which turns arguments into output and an exit code. The process starts in `entry.py`."""

# Each command, in the order of --help, and its module in `commands`. `solve` runs when no command is named.
COMMANDS = {
    "closest": "solve",
    "classify": "solve",
    "regress": "solve",
    "evaluate": "evaluate",
    "recall": "recall",
    "plot": "plot",
    "makedata": "makedata",
    "check": "check",
    "validate": "validate",
    "judge": "judge",
    "stress": "stress",
    "package": "package",
    "solve": "solve",
}
