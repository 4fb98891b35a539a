"""Finds the programs that files and folders stand for."""

import os

from knn_cli.core.errors import KnnError, UsageError, counted
from knn_cli.core.observer import Observer
from knn_cli.judge.check.rejections import abridged
from knn_cli.judge.run.languages import LANGUAGE_NAMES, language_of
from knn_cli.judge.run.listing import files_under, natural_order
from knn_cli.judge.run.programs import Program, SourceProgram
from knn_cli.judge.run.runner import Limits


def program_in(path: str, limits: Limits) -> Program:
    """Return the program in a source file or an executable one. Raise UsageError for any other path."""
    if not os.path.exists(path):
        raise UsageError(f"{path} does not exist; a command goes after `--`")
    if not os.path.isdir(path):
        if language := language_of(path):
            return SourceProgram(path, language, limits)
        if os.access(path, os.X_OK):
            return Program([os.path.abspath(path)], limits, path)
    raise UsageError(f"{path} is no source file in {LANGUAGE_NAMES}; a command goes after `--`")


def programs_in(path: str, limits: Limits, observer: Observer) -> list[Program]:
    """Return the program in a file, or one for each source file at any depth in a folder.

    The observer is told of the files in the folder that are left out.
    """
    if not os.path.isdir(path):
        return [program_in(path, limits)]
    languages = {file: language_of(file) for file in sorted(files_under(path), key=natural_order)}
    if not any(languages.values()):
        raise KnnError(f"{path} holds no source file in {LANGUAGE_NAMES}")
    if others := [file for file, language in languages.items() if not language]:
        observer.note(
            f"{counted(len(others), 'file')} not judged, being no {LANGUAGE_NAMES}: {abridged(others, ', ')}"
        )
    return [SourceProgram(file, language, limits) for file, language in languages.items() if language]
