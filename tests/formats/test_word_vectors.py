"""In GloVe's and word2vec's text any word is a name, and tables that look a little like them stay tables."""

import csv
import gzip
import json
import random

import pytest
from helpers import POOLS, failure, knn, lines, output

from knn_cli.core.arrays import as_matrix
from knn_cli.core.errors import KnnError
from knn_cli.formats.vectors.word_vectors import read_word_vectors, word_layout

WORDS = [
    "the", ",", '"', "nan", "NA", "#", "2008", "1.50", "1e5", "-", "?", ". . .", "at\u00a0name@domain.com",
    "\u00a0", "\u0085", "2\u00a01/2", "</s>", "猫", ";", "'s", '"a', "|", "the",
]  # fmt: skip
SPELLINGS = ["{:.6f}", "{:.5g}", "{!r}", "{:.3e}", "{:.0f}."]


def text_of(words, vectors, *, header=False, end="\n"):
    top = f"{len(words)} {len(vectors[0])}{end.lstrip(' ')}" if header else ""
    return top + "".join(f"{word} {' '.join(row)}{end}" for word, row in zip(words, vectors, strict=True))


def read(name, text, threads=1):
    data = text.encode()
    points, words = read_word_vectors(data, word_layout(name, data), POOLS[threads])
    return [word.decode() for word in words], as_matrix(points).tolist()


@pytest.mark.parametrize("seed", range(60))
def test_words_and_numbers_are_read_as_written(seed):
    rng = random.Random(seed)
    dims, count = rng.choice([1, 2, 25, 50]), rng.choice([1, 3, 40, 3000 if seed < 9 else 5])
    words = ["of", *rng.choices(WORDS, k=count - 1)]
    vectors = [[rng.choice(SPELLINGS).format(rng.gauss(0, 3)) for _ in range(dims)] for _ in words]
    text = text_of(words, vectors, header=rng.random() < 0.5, end=rng.choice(["\n", " \n", "\r\n", " \r\n"]))
    text = rng.choice(["", "\ufeff"]) + rng.choice([text, text.rstrip(" \r\n"), text + "\n\n"])
    expected = [[float(number) for number in row] for row in vectors]
    assert read(rng.choice(["a.vec", "glove.6B.txt.gz"]), text, threads=5) == (words, expected)


@pytest.mark.parametrize("header", [False, True])
def test_the_command_knows_them_without_a_name_and_prints_every_word(header):
    words = [word for word in WORDS[:-1] if " " not in word] + [". . ."]
    vectors = [[f"{2.0**row:.1f}"] * 25 for row in range(len(words))]
    data = gzip.compress(text_of(words, vectors, header=header).encode())
    arguments = "closest", "--points", "-", "--self", "-k", 1
    answers = [json.loads(line) for line in output(*arguments, "--json", stdin=data).split("\n")[:-1]]
    assert [(each["query"], *each["answer"]) for each in answers] == list(
        zip(words, [words[1], *words[:-1]], strict=True)
    )
    assert [row[0] for row in csv.reader(output(*arguments, stdin=data).split("\n")[1:-1])] == words


def test_bytes_that_are_not_utf8_are_escaped_unless_the_encoding_is_named():
    arguments, data = ("closest", "--points", "-", "--self", "-k", 1), b"2 2\ncaf\xc3 0 0\n\xa9 3 4\n"
    assert "\ncaf\\xc3,1,\\xa9,5\n" in output(*arguments, stdin=data)
    assert "\ncaf\u00c3,1,\u00a9,5\n" in output(*arguments, "--encoding", "latin-1", stdin=data)


def test_queries_and_numbered_rows(tmp_path):
    (base := tmp_path / "a.vec").write_text(lines("2 2/nan 0 0/=1+\x1b1 3 4"))
    done = knn("closest", "--points", base, "-k", 1, stdin=lines('1 2/" 3 3'))
    assert done.stdout.endswith('\n"""",1,\'=1+ 1,1\n')
    assert output("closest", "--points", base, "-k", 1, stdin="1984 0 1\n").endswith("\n1984,1,nan,1\n")
    assert output("closest", "--points", base, "-k", 1, stdin="0 1\n").endswith("\n1,1,nan,1\n")
    assert "a.vec: 2 features; word vectors" in done.stderr
    assert output("closest", "--points", base, "-k", 1, "--no-id", stdin="0,1\n").endswith("\n1,1,1,1\n")
    assert output("closest", "--points", base, "-k", 1, "--no-id", stdin="a 0 1\n").endswith("\n1,1,1,1\n")
    as_table = "--query-id", 1, "--query-features", "2,3"
    assert output("closest", "--points", base, "-k", 1, *as_table, stdin="q 0 1\n").endswith("\nq,1,nan,1\n")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("3 2/a 1 2/b 3 4", "line 1: the header promises 3 words, but the file has 2; is it cut short?"),
        ("1 2/a 1 2/b 3 4", "line 1: the header promises 1 word, but the file has 2"),
        ("2 3/a 1 2/b 3 4", "line 2: expected a word and 3 numbers, found 2"),
        ("a 1 2//b 3", "line 3: expected a word and 2 numbers, found 1"),
        ("a 1 2/2008 3.25", "line 2: expected a word and 2 numbers, found 1"),
        ("a 1 2/b 3 4 5/c", "line 2: expected a word and 2 numbers, found 3"),
        ("a 1 2/b nan 4", "line 2: expected a number, found 'nan'"),
        ("a 1 2/b 3  4", "line 2: the numbers must be separated by single spaces"),
        ("a 1 2/b 1e200 4", "line 2: '1e200' is out of range"),
        ("a 1 2/b 9007199254740993 4", "line 2: '9007199254740993' is an integer past"),
        ("1 0/a 1", "1 to 100000 dimensions"),
    ],
)
def test_a_fault_is_named_at_its_line(text, cause):
    with pytest.raises(KnnError) as error:
        read("a.vec", lines(text))
    assert cause in str(error.value)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "a 1.5 2/b 3 4"),
        ("a.txt", "2 1/5 0.5/6 0.7"),
        ("a.txt", "3 2/1 1/1 3/3 4"),
        ("a.vec", "1.5 2/3 4"),
        ("a.txt", "id " + " ".join(map(str, range(20))) + "/a" + " 0.5" * 20),
        ("a.txt", "/".join(["cat" + " 0.5" * 20] * 2)),
        ("a.txt", "/".join(f"{row}" + " 0.5" * 20 for row in range(3))),
        ("a.txt", "sample " + " ".join(f"{400 + at / 2}" for at in range(20)) + "/a" + " 0.5" * 20),
        ("a.txt", '"a"' + " 0.5" * 20 + '/"b"' + " 1.5" * 20),
        ("gloves2.txt", "name 2020 2021/a 1 2"),
        ("gloves.csv", "name,size 9/a,size 8"),
    ],
)
def test_these_stay_tables(name, text):
    assert word_layout(name, lines(text).encode()) is None


def test_an_option_for_tables_or_a_label_makes_it_a_table(tmp_path):
    (path := tmp_path / "a.vec").write_text(lines("a 1 2/# a comment/b 3 4/c 1 3"))
    arguments = "closest", "--points", path, "--self", "-k", 1
    assert "say --delimiter space" in failure(*arguments)
    assert "\na,1,c,1\n" in output(*arguments, "--delimiter", "space")
    assert output("classify", "--train", path, "-k", 1, stdin="3 5\n") == "b\n"
