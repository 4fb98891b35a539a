"""Tells which entries of a class are one student's, where Moodle or Canvas has exported each file apart."""

import posixpath
import re
from typing import NamedTuple

# A file in a flat export, or a student's folder for one kind of submission.
MOODLE = re.compile(r"(?P<student>.+_\d+)_assignsubmission_[a-z]+_?(?P<file>.*)")
# The student's name and number, and then the upload's number. A repeated upload has -1, -2 and so on.
CANVAS = re.compile(r"(?P<student>(?P<name>.*?)_(?:(?i:late)_)?\d{3,})_\d{4,}_(?P<file>.+)")


class Student(NamedTuple):
    """The entries that seem to be one student's."""

    name: str  # for reports; with just one entry, that entry's
    entries: dict[str, int]  # their indexes, by the name that the student gave each
    is_certain: bool  # names of Canvas's form may also be a class's number and each student's


def by_student(names: list[str]) -> list[Student]:
    """Group the entries with those names."""
    # Names such as cs_101_2024001_li.c have Canvas's form too, but all start alike.
    is_canvas = len({found["name"] for name in names if (found := CANVAS.fullmatch(name))}) > 1
    students: dict[str | int, dict[str, int]] = {}
    for index, name in enumerate(names):
        student: str | int = index
        if found := MOODLE.fullmatch(name):
            student, name = found["student"], found["file"] or name
        elif is_canvas and (found := CANVAS.fullmatch(name)):
            stem, ending = posixpath.splitext(found["file"])
            student, name = found["student"], re.sub(r"(?<=.)-\d+$", "", stem) + ending
        if name in students.get(student, {}):  # two files of one name are not built together
            student = index
        students.setdefault(student, {})[name] = index
    return [
        Student(
            str(student) if len(entries) > 1 else names[min(entries.values())],
            entries,
            is_certain=bool(MOODLE.fullmatch(names[min(entries.values())])),
        )
        for student, entries in students.items()
    ]
