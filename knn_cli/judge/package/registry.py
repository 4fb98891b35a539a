"""The table of package formats."""

import posixpath
from collections.abc import Callable, Iterable
from io import BytesIO
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from knn_cli.judge.languages.language import Files
from knn_cli.judge.package.hydro import check_for_hydro, hydro_files, hydro_notes
from knn_cli.judge.package.kattis import check_for_kattis, kattis_files, kattis_memory_mb, kattis_notes
from knn_cli.judge.package.kattis_sources import kattis_sources
from knn_cli.judge.package.limits import PackageLimits, memory_with_runtime
from knn_cli.judge.package.problem import PackagedProblem
from knn_cli.judge.submissions.sources import Sources
from knn_cli.judge.submissions.submission import Submission

FILE_MODE, FOLDER_MODE = 0o100644, 0o40755


class PackageFormat(NamedTuple):
    """How one judge wants a problem laid out."""

    files: Callable[[PackagedProblem, list[Submission], PackageLimits], Files]
    notes: Callable[[PackagedProblem, list[Submission], PackageLimits], Iterable[str]]  # for the user
    check: Callable[[PackagedProblem, PackageLimits], None]  # raises KnnError at what the judge cannot do
    memory_mb: Callable[[float], int]  # gives its limit from that of `knn judge`
    arranged: Callable[[Sources], Sources] = lambda sources: sources  # gives a solution as it is packed
    zip_folder: str = ""  # the folder that must hold all the files inside a zip, with its slash

    def zipped(self, files: Files) -> bytes:
        """Return a zip of the files. Its dates are fixed, so the same files always give the same bytes."""
        members: Files = {}
        for path, content in files.items():
            # DOMjudge finds a solution of several files only by the entry for its folder.
            if folder := posixpath.dirname(self.zip_folder + path):
                members[f"{folder}/"] = b""
            members[self.zip_folder + path] = content
        packed = BytesIO()
        with ZipFile(packed, "w") as archive:
            for path, content in members.items():
                member = ZipInfo(path)
                member.external_attr = (FOLDER_MODE if member.is_dir() else FILE_MODE) << 16
                archive.writestr(member, content, None if member.is_dir() else ZIP_DEFLATED)
        return packed.getvalue()


PACKAGE_FORMATS = {
    "kattis": PackageFormat(kattis_files, kattis_notes, check_for_kattis, kattis_memory_mb, kattis_sources),
    "hydro": PackageFormat(
        hydro_files, hydro_notes, check_for_hydro, memory_with_runtime, zip_folder="problem/"
    ),
}
