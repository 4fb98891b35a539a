"""The commands: options in, exit code out."""

# Each command's module in `commands`.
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
