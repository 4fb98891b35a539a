"""The command line: words in, exit code out. `entry.py` is where the process starts."""

# Each command, and its module in `commands`. `solve` is what runs when no command is named.
COMMANDS = {
    "closest": "solve",
    "classify": "solve",
    "regress": "solve",
    "evaluate": "evaluate",
    "plot": "plot",
    "makedata": "makedata",
    "check": "check",
    "validate": "validate",
    "judge": "judge",
    "stress": "stress",
    "package": "package",
    "solve": "solve",
}
