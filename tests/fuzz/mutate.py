"""Feeds mutated samples to every parser. Anything but an answer or a KnnError is a finding.

Use: python mutate.py COUNT [FIRST_SEED]. Input number i depends on i alone, so a finding can be replayed.
"""

import io
import os
import random
import subprocess
import sys
from pathlib import Path

from knn_cli.core.cpu import instruction_sets
from knn_cli.core.errors import KnnError
from knn_cli.core.observer import Observer
from knn_cli.core.pool import Pool
from knn_cli.formats.table.columns import ColumnChoices
from knn_cli.formats.table.detection import training_format
from knn_cli.formats.table.reader import TrainingTable
from knn_cli.judge.check.checker import check_outputs
from knn_cli.judge.check.validator import validate_input
from knn_cli.search.index import SearchSettings
from knn_cli.solve.settings import Settings
from knn_cli.solve.streaming import Run

SAMPLES = Path(__file__).parents[2] / "samples"
PAIRS = [(path.read_bytes(), path.with_suffix(".out").read_bytes()) for path in sorted(SAMPLES.glob("*.in"))]
PAIRS.append((b"4 2 2 2\n0 0 1.5\n0 1 2\n1 0 2.0\n1 1 -3\n0.5 0.5\n0 0\n", b"1.75\n1.75\n"))
TABLES = [
    b"x,y,c\n1,2,a\n3.5,4,b\n5,6e1,a\n",
    b'Title\n"1,5";2;1\r\n3;4,25;2\r\n',
    b"a 1 2\nb 3  4\n",
    b"1\t2\t3\n4\t5\t6\n",
]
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
    for _ in range(rng.choice([1, 1, 1, 2, 3, 8])):
        at, kind = rng.randrange(len(data) + 1), rng.randrange(7)
        span = rng.choice([1, 1, 3, 20, len(data)])
        if kind == 0:
            data = data[:at] + data[at + span :]
        elif kind == 1:
            data = data[:at] + rng.randbytes(1) + data[at + 1 :]
        elif kind == 2:
            data = data[:at] + data[at : at + span] + data[at:]
        elif kind == 3:
            data = data[:at] + rng.choice(PIECES) + data[at:]
        elif data.split():  # often leaves the input valid, so that the search runs too
            head, token, tail = data[at:].partition(rng.choice(data.split()))
            data = data[:at] + head + (rng.choice(NUMBERS) if token else b"") + tail
    return data


def random_settings(rng, text):
    index = rng.choice(["kd", "ball", "brute", "auto"] * 200 + ["lsh"])
    metric = rng.choice(["euclidean", "manhattan", "chebyshev"][: 2 if index == "lsh" else 3])
    search = SearchSettings(
        index, metric, rng.choice(["auto", "cycle", "variance"]), rng.choice([None, None, 1.0])
    )
    if len(text.partition(b"\n")[0].split()) != 4:
        return Settings(search)
    weights, scale = (
        rng.choice(["uniform", "inverse", "gaussian"]),
        rng.choice(["none", "none", "minmax", "zscore"]),
    )
    return Settings(search, weights=weights, scale=scale, regress=rng.random() < 0.3)


def exercise(seed):
    rng = random.Random(seed)
    text, answer = rng.choice(PAIRS)
    settings, target = random_settings(rng, text), rng.randrange(10)
    if target < 5:
        Run(settings, POOL, io.BytesIO(), Observer(), target == 0).solve_stream(
            io.BytesIO(mutated(rng, text)), None
        )
    elif target == 5:
        validate_input(mutated(rng, text), settings, POOL)
    elif target == 6:
        check_outputs(
            io.BytesIO(rng.choice([text, mutated(rng, text)])), [mutated(rng, answer)], settings, POOL
        )
    elif target == 7:
        training_format(mutated(rng, text), False, POOL)
    else:
        clean = rng.choice(TABLES)
        table = TrainingTable(
            rng.choice([clean, mutated(rng, clean)]),
            ColumnChoices(header=rng.choice([None, None, True, False])),
            rng.random() < 0.2,
        )
        rng.choice([table.read_queries, table.read_test])(mutated(rng, clean))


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
