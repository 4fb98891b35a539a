"""Feeds mutated samples to every parser, and odd shapes to the search.

Anything but an answer or a KnnError is a finding.

Use: python mutate.py COUNT [FIRST_SEED]. Input number i depends on i alone, so a finding can be replayed.
"""

import io
import os
import random
import struct
import subprocess
import sys
from pathlib import Path

from knn_cli._cpu import instruction_sets
from knn_cli.core.buffer import Buffer
from knn_cli.core.dataset import Problem
from knn_cli.core.errors import KnnError
from knn_cli.core.observer import Observer
from knn_cli.core.points import Points
from knn_cli.core.pool import Pool
from knn_cli.formats.table.detection import read_if_training_format
from knn_cli.formats.table.loader import TableLoader
from knn_cli.formats.table.options import TableOptions
from knn_cli.formats.table.roles import OutcomeKind, TableUse
from knn_cli.formats.table.source import read_source
from knn_cli.formats.vectors.registry import NEIGHBOUR_LISTS
from knn_cli.judge.check.checker import check_outputs
from knn_cli.judge.check.rules import CheckRules
from knn_cli.judge.check.validator import validate_input
from knn_cli.recall.judgement import RecallScorer
from knn_cli.recall.search_problem import SearchProblem
from knn_cli.recall.settings import RecallOptions
from knn_cli.search.brute import screen_choice as choice
from knn_cli.search.brute.index import build_screened
from knn_cli.search.index import UNLIMITED, Workload
from knn_cli.search.tree.index import build_ball, build_kd
from knn_cli.solve.output_options import OutputOptions
from knn_cli.solve.settings import Settings
from knn_cli.solve.streaming import AnswerStream

SAMPLES = Path(__file__).parents[2] / "samples"
INPUTS_AND_ANSWERS = [
    (path.read_bytes(), path.with_suffix(".out").read_bytes()) for path in sorted(SAMPLES.glob("*.in"))
]
INPUTS_AND_ANSWERS.append((b"4 2 2 2\n0 0 1.5\n0 1 2\n1 0 2.0\n1 1 -3\n0.5 0.5\n0 0\n", b"1.75\n1.75\n"))
TABLES = [
    b"x,y,c\n1,2,a\n3.5,4,b\n5,6e1,a\n",
    b'Title\n"1,5";2;1\r\n3;4,25;2\r\n',
    b"a 1 2\nb 3  4\n",
    b"1\t2\t3\n4\t5\t6\n",
    b"id,lat,lon,kind,label\n7,1.5,2,x,a\n9,,4,y,b\n3,5,6,x,a\n",
    b"\x93NUMPY\1\0\x3a\0{'descr': '<i2', 'fortran_order': False, 'shape': (3, 3)}\n" + bytes(range(18)),
    b"\x93NUMPY\1\0\x39\0{'descr': '>f4', 'fortran_order': True, 'shape': (2, 2)}\n" + b"?\0\0\0@\0\0\0" * 2,
]
# Three vectors of two numbers, and two neighbours for each.
VECTORS = {
    "a.fvecs": struct.pack("<" + "i2f" * 3, 2, 1, 2, 2, 3.5, 4, 2, 5, 60),
    "a.bvecs": struct.pack("<" + "i2B" * 3, 2, 1, 2, 2, 3, 4, 2, 5, 60),
    "a.fbin": struct.pack("<2I6f", 3, 2, 1, 2, 3.5, 4, 5, 60),
    "a.i8bin": struct.pack("<2I6b", 3, 2, 1, -2, 3, 4, 5, 60),
    "a.vec": b'3 2\n1 1 2 \n" 3.5 4 \n. . . 5 6e1 \n',
    "glove.txt": b"1 1.25 -2.000001\n2 3.5 4\nnan 0.123456789012 60",
}
RESULTS = {
    "a.ivecs": struct.pack("<9i", 2, 0, 1, 2, 1, 0, 2, 2, -1),
    "a.ibin": struct.pack("<2I6i6f", 3, 2, 0, 1, 1, 0, 2, 1, *range(6)),
    "unnamed": struct.pack("<2I6i", 3, 2, 0, 1, 1, 0, 2, 1),
    "a.csv": b"query,rank,neighbour,distance\n1,1,1,0\n1,2,2,3.2\n2,1,2,0\n",
}
NUMBERS = [
    b"0",
    b"1",
    b"2",
    b"-0",
    b"33",
    b"+.5",
    b"1e150",
    b"-1e-130",
    b"1e999",
    b"1" + b"0" * 15,
    b"2000000000",
    b"9" * 30,
    b"0." + b"1" * 4090,
    b"1e-0000000000000000000007",
]
PIECES = [
    *NUMBERS,
    *(bytes([byte]) for byte in b' \t\n\r\0\x1a\xff,;".-+e?'),
    b"\xef\xbb\xbf",
    "猫".encode(),
    b"nan",
    b"NA",
    b"7" * 5000,
    b" " * 70,
]
POOL = Pool(1)


def mutated(rng, data):
    """The data after a few edits, each a deletion, a random byte, a repeat, an insertion or a new number."""
    for _ in range(rng.choice([1, 1, 1, 2, 3, 8])):
        at, kind = rng.randrange(len(data) + 1), rng.randrange(7)
        length = rng.choice([1, 1, 3, 20, len(data)])
        if kind == 0:
            data = data[:at] + data[at + length :]
        elif kind == 1:
            data = data[:at] + rng.randbytes(1) + data[at + 1 :]
        elif kind == 2:
            data = data[:at] + data[at : at + length] + data[at:]
        elif kind == 3:
            data = data[:at] + rng.choice(PIECES) + data[at:]
        elif data.split():  # often leaves the input valid, so that the search runs too
            head, token, tail = data[at:].partition(rng.choice(data.split()))
            data = data[:at] + head + (rng.choice(NUMBERS) if token else b"") + tail
    return data


def random_settings(rng, *, has_outcomes):
    """Random options. Some combinations are refused, as they would be on the command line."""
    options = {
        "index": rng.choice(["kd", "ball", "brute", "auto"] * 200 + ["lsh"]),
        "metric": rng.choice(
            ["euclidean", "manhattan", "chebyshev"] * 2 + ["cosine", "haversine", "minkowski"]
        ),
        "radius": rng.choice([None, None, 1.0]),
    }
    options["power"] = rng.choice([3, 8, 63]) if options["metric"] == "minkowski" else None
    options["split"] = rng.choice(["auto", "cycle", "variance"]) if options["index"] == "kd" else None
    if has_outcomes:
        options["weights"] = rng.choice(["uniform", "inverse", "gaussian"])
        options["scale"] = rng.choice(["none", "none", "minmax", "zscore"])
        options["ties"], options["regress"] = rng.choice(["first", "share"]), rng.random() < 0.3
    return Settings(**options)


def answer_stream(settings, **printing):
    return AnswerStream(settings, OutputOptions(**printing), POOL, io.BytesIO(), Observer())


def exercise_tables(rng):
    clean, settings = rng.choice(TABLES), random_settings(rng, has_outcomes=True)
    first = read_source("first", io.BytesIO(rng.choice([clean, mutated(rng, clean)])))
    second = read_source("second", io.BytesIO(mutated(rng, clean)))
    choices = TableOptions(
        header=rng.choice([None, None, True, False]), missing=rng.choice([None, "drop", "impute"])
    )
    outcome = rng.choice([OutcomeKind.NONE, OutcomeKind.TARGET if settings.regress else OutcomeKind.LABEL])
    loader = TableLoader(
        choices,
        TableUse(
            outcome,
            settings.build_metric().is_lat_lon,
            is_test=outcome is not OutcomeKind.NONE and rng.random() < 0.3,
            prints_names=True,
        ),
        POOL,
    )
    if outcome is OutcomeKind.NONE:
        is_self_search = rng.random() < 0.5
        reference, queries, *_ = loader.load(first, None if is_self_search else second)
        problem = Problem(reference, reference if is_self_search else queries)
        answer_stream(settings, as_json=rng.random() < 0.5).solve([problem])
    else:
        reference, queries, *_ = loader.load(first, second)
        printing = rng.choice(["as_json", "as_csv" if settings.regress else "probabilities"])
        answer_stream(settings, **{printing: True}).solve([Problem(reference, queries, 2)])


def exercise_vectors(rng):
    """Each reader of vectors, and `recall` on each kind of result."""
    (base_name, base), (query_name, queries), (result_name, result) = (
        (name, rng.choice([data, data, mutated(rng, data)]))
        for name, data in (rng.choice(list(files.items())) for files in (VECTORS, VECTORS, RESULTS))
    )
    settings = Settings(metric=rng.choice(["euclidean", "manhattan", "cosine", "dot"]))
    use = TableUse(OutcomeKind.NONE, prints_names=True, needs_one_hot=True)
    sources = read_source(base_name, io.BytesIO(base)), read_source(query_name, io.BytesIO(queries))
    reference, query_rows, *_ = TableLoader(TableOptions(), use, POOL).load(*sources)
    for rows in (reference, query_rows):
        rows.validate(settings.build_metric(), rows.points)
    search_problem = SearchProblem(base_name, Problem(reference, query_rows), settings, POOL, Observer())
    lists = [
        read_source(result_name, io.BytesIO(data), NEIGHBOUR_LISTS) for data in (result, RESULTS[result_name])
    ]
    rng.shuffle(lists)
    RecallScorer(search_problem, RecallOptions()).scores(lists[0], rng.choice([None, lists[1]]))


def exercise_filters(rng):
    """The packets and the screens, on sizes around their blocks. All must agree with the ball tree."""
    dims, count = rng.choice([1, 2, 5, 8, 12, 17, 65, 129]), rng.choice([1, 5, 31, 33, 65, 100])
    values = rng.choice([[0, 1], [0, 3, 255], [0.1, -2.5, 7, 1e30], [rng.random() for _ in range(99)]])
    points, queries = (
        Points(Buffer.of(b"d", rng.choices(values, k=size * dims)), dims) for size in (count, 101)
    )
    k, settings = rng.randint(1, min(count, 64)), Settings()
    work = Workload(points, queries, k, settings.build_metric(), settings, POOL)
    screen = choice.projected_screen(work, min_share=0) or choice.byte_screen(work)
    indexes = build_ball(work), build_kd(work), build_screened(work, screen)
    found = [index.search(queries, Buffer.repeat(k, 101), UNLIMITED) for index in indexes]
    assert all(own.of(query) == found[0].of(query) for own in found for query in range(101))


def exercise(seed):
    rng = random.Random(seed)
    text, answer = rng.choice(INPUTS_AND_ANSWERS)
    is_training_format = len(text.partition(b"\n")[0].split()) == 4
    settings = random_settings(rng, has_outcomes=is_training_format)
    roll = rng.randrange(200)  # picks what to exercise
    if roll < 80:
        answer_stream(settings, as_json=roll < 20).solve_input(io.BytesIO(mutated(rng, text)))
    elif roll < 100:
        validate_input(mutated(rng, text), settings, POOL)
    elif roll < 120:
        source = io.BytesIO(rng.choice([text, mutated(rng, text)]))
        check_outputs(source, [mutated(rng, answer)], settings, POOL, CheckRules())
    elif roll < 130:
        read_if_training_format(mutated(rng, text), regress=False, pool=POOL)
    elif roll < 150:
        exercise_vectors(rng)
    elif roll < 199:
        exercise_tables(rng)
    else:
        exercise_filters(rng)


def run_range(first, count):
    refused = 0
    for seed in range(first, first + count):
        try:
            exercise(seed)
        except KnnError:
            refused += 1
        except Exception:
            print(f"finding at seed {seed}", file=sys.stderr)
            raise
    print(f"{count} inputs from seed {first}: {count - refused} read, {refused} refused")


if __name__ == "__main__":
    if len(sys.argv) > 2:
        run_range(int(sys.argv[2]), int(sys.argv[1]))
    else:  # a share for each build of the kernels
        share = -(-int(sys.argv[1]) // len(instruction_sets()))
        runs = [
            subprocess.Popen(
                [sys.executable, __file__, str(share), str(at * share)],
                env={**os.environ, "KNN_INSTRUCTION_SET": name},
            )
            for at, name in enumerate(instruction_sets())
        ]
        sys.exit(max(abs(run.wait()) for run in runs))
