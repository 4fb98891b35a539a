"""Names the files that are mistaken for tables or for arrays, and says what to do with each."""

import re

from knn_cli.core.errors import KnnError
from knn_cli.formats.scan.binary import BLOCK_BYTES

AS_NPY = "and save the array with numpy.save"
# A pattern that recognises each by its first bytes, and what to say about it.
OTHER_FILES = {
    rb"\APK\x03\x04": "a workbook, an .npz or another zip; save the sheet as CSV, or the array as .npy",
    rb"\A\xd0\xcf\x11\xe0": "an Excel workbook; save the sheet as CSV",
    rb"\APAR1": "a Parquet file; write it as CSV, as with pandas' to_csv",
    rb"\AARROW1\0": "an Arrow or Feather file; write it as CSV, as with pandas' to_csv",
    rb"\ASQLite format 3\0": "an SQLite database; export the table, as with sqlite3 -csv -header",
    rb"\A\x28\xb5\x2f\xfd": "compressed with Zstandard; unpack it with zstd -d",
    rb"(?s)\A.{257}ustar[\0 ][0 ][0\0]": "a tar archive; unpack it, and name a file in it",
    rb"\Aply\r?\nformat ": f"a PLY file; read its vertices with plyfile or Open3D, {AS_NPY}",
    rb"\A(# \.PCD .*\n)?VERSION .*\nFIELDS ": f"a PCD point cloud; read it with Open3D, {AS_NPY}",
    rb"(?s)\ALASF.{0,24}\0": f"a LAS or LAZ point cloud; read it with laspy, {AS_NPY}",
    rb"\AMATLAB [0-9.]+ MAT-file": f"a MATLAB file; read it with scipy.io.loadmat or h5py, {AS_NPY}",
    rb"\A\x80[\x02-\x05][\x95c(}\]]": f"a Python pickle, which knn never loads; load it yourself, {AS_NPY}",
    rb'(?s)\A.{4}\0{4}\{"': f"a safetensors file; read it with safetensors.numpy, {AS_NPY}",
    rb"\A\0\0[\x08-\x0e][\x01-\x04]\0": f"an IDX file, as of MNIST; read it with idx2numpy, {AS_NPY}",
    rb"\A\xba\x16\x4f\x2f": "a fastText model; name the .vec file that comes with it",
    rb"\A[0-9]+ [0-9]+\n[^ \n]+ [^\0]*\0": (
        "binary word2vec; write it as text, as with gensim's save_word2vec_format(binary=False)"
    ),
    rb"\Aversion https://git-lfs": "a Git LFS pointer; fetch the file itself with git lfs pull",
}
# The same for text, which is matched once it has been decoded.
OTHER_TEXTS = {
    rb"(?im)^@relation\s[\s\S]*^@attribute\s": "an ARFF file; export it as CSV, or keep the rows below @data",
    rb"\A[-+]?[0-9.]+(?: +qid:[0-9]+)?(?: +[1-9][0-9]*:[-+0-9.eE]+){2,} *\r?\n": (
        "a sparse LIBSVM file; write it as CSV, with a column for each feature"
    ),
    rb"\A(?:[A-Z_]+ *:.*\n)+(?:NODE_COORD|EDGE_WEIGHT)_SECTION": (
        "a TSPLIB file; keep the lines between NODE_COORD_SECTION and EOF, and say --id 1"
    ),
}


def refuse(kinds: dict[bytes, str], data: bytes) -> None:
    """Raise KnnError if the start of the data matches the pattern of one of those kinds of file."""
    for pattern, kind in kinds.items():
        if re.search(pattern, data[:BLOCK_BYTES]):
            raise KnnError(f"this is {kind}")
