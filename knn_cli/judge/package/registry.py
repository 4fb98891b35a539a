"""The table of package formats."""

from collections.abc import Callable
from io import BytesIO
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from knn_cli.judge.package.hydro import hydro_files
from knn_cli.judge.package.kattis import kattis_files
from knn_cli.judge.package.problem import PackagedProblem


class PackageFormat(NamedTuple):
    """How one judge wants a problem laid out."""

    files: Callable[[PackagedProblem], dict[str, bytes]]  # gives a problem's files by path
    zip_folder: str = ""  # the folder that must hold them all inside a zip, with its slash

    def zipped(self, files: dict[str, bytes]) -> bytes:
        """Return a zip of the files. Its dates are fixed, so the same files always give the same bytes."""
        packed = BytesIO()
        with ZipFile(packed, "w") as archive:
            for path, content in files.items():
                member = ZipInfo(self.zip_folder + path)
                member.external_attr = 0o644 << 16
                archive.writestr(member, content, ZIP_DEFLATED)
        return packed.getvalue()


PACKAGE_FORMATS = {"kattis": PackageFormat(kattis_files), "hydro": PackageFormat(hydro_files, "problem/")}
