"""Writes the short text that `knn judge --feedback` makes for each author."""

import os
from collections.abc import Iterator

from knn_cli.cli.console import printable
from knn_cli.cli.files import write_new_files
from knn_cli.cli.grade_reports import by_submission, limits_in_words
from knn_cli.core.errors import KnnError, counted
from knn_cli.formats.write.alignment import aligned
from knn_cli.judge.check.rejections import abridged
from knn_cli.judge.files.listing import unused_name
from knn_cli.judge.run.grading import RunResult
from knn_cli.judge.run.stored_tests import StoredTest
from knn_cli.judge.run.verdicts import VERDICT_WORDS
from knn_cli.judge.submissions.submission import Submission

MAX_STEM_BYTES = 200  # of the 255 that a file's name may have


class FeedbackFolder:
    """A folder with a new file for each submission. Making this raises KnnError at once if one is taken."""

    def __init__(self, folder: str, submissions: list[Submission]) -> None:
        if os.path.lexists(folder) and not os.path.isdir(folder):
            raise KnnError(f"{folder} is a file, not a folder")
        self._paths: dict[str, str] = {}  # by the submission's name
        taken: set[str] = set()
        for submission in submissions:
            own_name = printable(os.path.basename(submission.name.rstrip("/")))
            stem = own_name.encode()[:MAX_STEM_BYTES].decode(errors="ignore")
            name = unused_name(stem, taken, str.casefold)  # some file systems ignore case
            path = self._paths[submission.name] = os.path.join(folder, f"{name}.txt")
            if os.path.lexists(path):
                raise KnnError(f"{path} exists already; remove the old feedback, or name another folder")

    def write(self, results: list[RunResult], tests: list[StoredTest]) -> None:
        """Write the texts, from the results of all the submissions."""
        texts = {
            self._paths[runs[0].submission.name]: "".join(
                f"{printable(line)}\n" for line in _lines(runs, tests)
            )
            for runs in by_submission(results)
        }
        write_new_files({path: text.encode() for path, text in texts.items()})


def _lines(runs: list[RunResult], tests: list[StoredTest]) -> Iterator[str]:
    """Yield the lines of one author's text. It names no other author."""
    first, passed = runs[0], sum(run.passed for run in runs)
    mark = (
        "no mark yet" if first.verdict.code == "NJ" else f"passed {passed} of {counted(len(tests), 'test')}"
    )
    yield f"{first.submission.name}: {mark}"
    if sources := first.submission.sources:
        yield f"Built from {abridged(sources.compiled_paths(), ', ')}. Limits for {limits_in_words(first)}."
    yield ""
    if not first.has_run:
        yield f"{VERDICT_WORDS[first.verdict.code].capitalize()}: {first.verdict.diagnosis}"
        return
    if failure := next((run for run in runs if not run.passed), None):
        yield f"The first failure is test {failure.test.name}: {VERDICT_WORDS[failure.verdict.code]}."
        if purpose := failure.test.purpose():
            yield f"  The test: {purpose}"
        yield f"  What happened: {failure.verdict.diagnosis}"
        yield ""
    rows = [
        [run.test.name, run.verdict.code, f"{run.seconds:.3f} s", f"{run.memory_mb:.1f} MB"] for run in runs
    ]
    yield from aligned(rows, left=frozenset({0, 1}))
