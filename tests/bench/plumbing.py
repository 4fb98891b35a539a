"""Times our own parser, printer, label table and sorts against the standard ones, in nanoseconds an item.

Use: python plumbing.py. The loops are compiled, from plumbing_loops.py.
"""

import random
import subprocess
import sys
from time import perf_counter

from sides import HERE, WORK

from knn_cli.core.buffer import Buffer

ITEMS = 600_000


def nanoseconds(loop, *arguments):
    """The best of five runs, for each item."""
    times = []
    for _ in range(5):
        started = perf_counter()
        loop(*arguments)
        times.append(perf_counter() - started)
    return f"{min(times) / ITEMS * 1e9:.1f}"


def table_row(job, ours, others):
    timed = ", ".join(f"{name} {nanoseconds(*call)}" for name, call in others.items())
    return f"| {job} | {nanoseconds(*ours)} | {timed} |"


def main():
    WORK.mkdir(parents=True, exist_ok=True)
    (WORK / "plumbing_loops.py").write_text((HERE / "plumbing_loops.py").read_text())
    subprocess.run(
        [sys.executable, "-m", "Cython.Build.Cythonize", "-qi3", "plumbing_loops.py"],
        cwd=WORK,
        check=True,
        stdout=sys.stderr,
    )
    sys.path.insert(0, str(WORK))
    import plumbing_loops as loops

    rng = random.Random(1)
    values = [rng.random() * 15 for _ in range(ITEMS)]
    keys = Buffer.of(b"d", values)
    print("| job | ours | the standard one |\n|---|--:|---|")
    for digits in (6, 17):
        text = " ".join(f"{value:.{digits}g}" for value in values).encode() + b" "
        print(
            table_row(f"reading {digits} digits", (loops.scan, text), {"strtod": (loops.strtod_each, text)})
        )
    print(table_row("printing", (loops.print_ours, keys), {"Python's own": (loops.print_python, keys)}))
    for distinct in (9, ITEMS):
        tokens = [b"label%d" % rng.randrange(distinct) for _ in values]
        print(
            table_row(
                f"{distinct} labels", (loops.intern_ours, tokens), {"dict": (loops.intern_dict, tokens)}
            )
        )
    for name, size in (("insertion", 3), ("rank", 12), ("rank", 50), ("bucket", 1000)):
        ours, quick, standard = (nanoseconds(loops.sort_runs, keys, size, method) for method in range(3))
        print(f"| {name} sort of {size} | {ours} | qsort {standard}, our quicksort {quick} |")


if __name__ == "__main__":
    main()
