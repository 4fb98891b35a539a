"""Compressed inputs are read as the plain ones are, and binary data is refused by its first block."""

import bz2
import gzip
import lzma
import random
import subprocess
import time

import numpy as np
import pytest
from helpers import KNN, SAMPLES, failure, knn, lines, npy, output, unsanitized, within_memory

COMPRESS = {"gzip": gzip.compress, "bzip2": bz2.compress, "xz": lzma.compress}
HDU, ANSWER = (SAMPLES / "hdu4347.in").read_bytes(), (SAMPLES / "hdu4347.out").read_text()
FRUIT, BIRDS = (SAMPLES / "fruit.in").read_bytes(), (SAMPLES / "birds.csv").read_bytes()
NEAREST = "closest", "--self", "-k", 1, "--points"
READERS = [("solve",), ("evaluate",), ("validate",), NEAREST]
every_compression = pytest.mark.parametrize("compression", COMPRESS)


@pytest.fixture
def save(tmp_path):
    def saved(data, name="input"):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return saved


@every_compression
@pytest.mark.parametrize(
    ("arguments", "data"),
    [
        (["solve"], HDU * 9000),
        (["classify"], FRUIT),
        (["solve"], b""),
        (["validate"], HDU * 2),
        (["evaluate", "-k", 1], FRUIT),
        (["evaluate", "-k", 1], BIRDS),
        (NEAREST, npy(np.random.default_rng(1).normal(size=(9000, 3)))),
    ],
    ids=["HDU", "training", "empty", "validate", "evaluate", "table", "array"],
)
def test_files_and_pipes_read_as_the_plain_data(save, compression, arguments, data):
    middle = len(data) // 2
    packed = COMPRESS[compression](data[:middle]) + COMPRESS[compression](data[middle:])
    assert output(*arguments, "-", stdin=packed) == output(*arguments, "-", stdin=data)
    assert output(*arguments, save(packed)) == output(*arguments, save(data))


def test_plot_unpacks(save, tmp_path):
    output("plot", save(lzma.compress(HDU)), "-o", tmp_path / "picture.svg")
    assert (tmp_path / "picture.svg").stat().st_size


@every_compression
def test_check_unpacks_the_jurys_files_but_not_the_output(save, compression):
    test, answer = save(COMPRESS[compression](HDU)), save(COMPRESS[compression](ANSWER.encode()), "answer")
    assert knn("check", test, SAMPLES / "hdu4347.out", answer).returncode == 0
    assert knn("check", test, answer).returncode == 2


@every_compression
def test_a_signature_may_arrive_byte_by_byte(compression):
    packed = COMPRESS[compression](HDU)
    with subprocess.Popen(KNN, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        for at in range(12):
            process.stdin.write(packed[at : at + 1])
            time.sleep(0.03)
        assert process.communicate(packed[12:])[0].decode() == ANSWER


def test_a_table_may_start_as_bzip2_does():
    assert output(*NEAREST, "-", stdin=lines("BZh9,b/1.5,2/4.5,7"))


def test_many_members_take_linear_time(save):
    packed = gzip.compress(b"\n", 0) * 300_000 + gzip.compress(BIRDS)  # quadratic time would copy a terabyte
    started = time.monotonic()
    assert output("evaluate", "-k", 1, save(packed)) == output("evaluate", "-k", 1, save(BIRDS))
    assert time.monotonic() - started < 60


@every_compression
@pytest.mark.parametrize("damage", ["cut", "flipped", "second stream", "trailing"])
def test_damage_is_one_line_that_names_the_file(save, compression, damage):
    packed = COMPRESS[compression](FRUIT)
    flipped = packed[:20] + bytes([packed[20] ^ 0x55]) + packed[21:]
    damaged = {
        "cut": packed[:-5],
        "flipped": flipped,
        "second stream": packed + flipped,
        "trailing": packed + b"and some more text\n",
    }
    path = save(damaged[damage])
    for arguments in READERS[:3]:
        assert failure(*arguments, path).startswith(f"knn: {path}: the {compression} data is damaged: ")


@unsanitized
@every_compression
@pytest.mark.parametrize("arguments", READERS, ids=lambda arguments: arguments[0])
def test_gigabytes_of_zeros_are_not_unpacked(save, compression, arguments):
    path = save(COMPRESS[compression](bytes(1 << 20)) * 4096)
    assert "line 1: this is binary data" in failure(*arguments, path, preexec_fn=within_memory(600))


@pytest.mark.parametrize(
    "data",
    [
        random.Random(1).randbytes(100_000),
        random.Random(2).randbytes(300).replace(b"\0", b""),
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\1\0",
        np.arange(999, dtype="i2").tobytes(),
        np.linspace(0, 1, 99).tobytes(),
        b"\xff" * 100_000,
        b"\xff\xfe" + bytes(100),
    ],
    ids=["noise", "noise without NUL", "PNG", "int16", "float64", "filler", "zeros after a mark"],
)
def test_binary_data_is_called_that(data):
    for arguments in READERS:
        message = failure(*arguments, "-", stdin=data)
        assert "this is binary data" in message
        assert "--encoding" not in message


@pytest.mark.parametrize(
    ("encoding", "label"),
    [
        ("gbk", "梨"),
        ("cp1252", "pêche"),
        ("utf-16", "梨"),
        ("utf-16-le", "梨"),
        ("utf-16-le", "pear"),
        ("utf-16-be", "pear"),
        ("utf-16-be", "pêche"),
        ("utf-32", "梨"),
    ],
)
def test_text_is_told_its_encoding(encoding, label):
    table = lines(f"size,class/1.5,{label}/2.5,{label}/8.5,fig/9.5,fig").encode(encoding)
    assert f"--encoding {encoding} " in failure("evaluate", stdin=gzip.compress(table)).replace("\n", " ")
    assert label in output("evaluate", "-k", 1, "--encoding", encoding, stdin=table)
