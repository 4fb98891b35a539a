"""Runs knn and its rivals in alternation, checks that they agree, and prints Markdown tables."""

import argparse
import filecmp
import shlex
import subprocess
import sys
from statistics import median

from measure import Timing, run_once
from rows import EXTRA_PEERS, SECTIONS
from sides import HERE, KNN, NANOFLANN, WORK

HEADER = "| workload | knn s | MB | against | s | MB | ratio | target |\n|---|--:|--:|---|--:|--:|--:|---|"
MAX_SECONDS = 300
OURS, THEIRS = WORK / "ours.out", WORK / "theirs.out"


def build_nanoflann():
    """Compile the nanoflann peer if it is out of date, or say why it is left out."""
    source = HERE / "nanoflann_peer.cpp"
    if not NANOFLANN.exists() or NANOFLANN.stat().st_mtime < source.stat().st_mtime:
        try:
            subprocess.run(
                ["g++", "-O3", "-march=native", "-std=c++17", "-fopenmp", source, "-o", NANOFLANN],
                check=True,
                capture_output=True,
            )
        except (OSError, subprocess.CalledProcessError):
            print(
                "nanoflann is left out: it needs g++ and the library (Debian: libnanoflann-dev)",
                file=sys.stderr,
            )


def verify(row, rival):
    """Exit unless the rival's output is as right as ours. An approximate rival is not checked."""
    if row.check is None or not rival.exact or filecmp.cmp(OURS, THEIRS, shallow=False):
        return
    checked = subprocess.run(
        [KNN, "check", *row.check, rival.stdin or "", THEIRS, OURS], capture_output=True, text=True
    )
    if checked.returncode:
        raise SystemExit(f"{row.name}: {rival.name} disagrees: {checked.stderr}")


def compare(row, repeats):
    """Time the row's sides, and return the cells of its line in the table.

    Each rival first runs once, and is stopped if it takes much longer than the best so far. Only those near
    the best are then timed in alternation with knn, and medians are reported.
    """

    def clock(timing):
        return getattr(timing, row.clock)

    run_once(row.ours, OURS, MAX_SECONDS)
    first_runs, limit, stopped = {}, MAX_SECONDS, {}
    for rival in row.rivals:
        if timing := run_once(rival, THEIRS, limit):
            verify(row, rival)
            first_runs[rival.name] = timing
            limit = min(limit, (5 if row.show_all else 1.5) * timing.seconds + 0.5)
        else:
            stopped[rival.name] = limit
    best = min(map(clock, first_runs.values()))
    contenders = [
        rival
        for rival in row.rivals
        if rival.name in first_runs and clock(first_runs[rival.name]) <= 1.25 * best
    ]
    runs = {side.name: [] for side in (row.ours, *contenders)}
    for _ in range(repeats if best > 0.1 else 5 * repeats):
        for side in (row.ours, *contenders):
            runs[side.name].append(run_once(side, THEIRS, MAX_SECONDS))
    times = first_runs | {
        name: Timing(*map(median, zip(*timings, strict=True))) for name, timings in runs.items()
    }
    fastest = min(contenders, key=lambda rival: clock(times[rival.name])).name
    ours, theirs = times[row.ours.name], times[fastest]
    ratio = clock(theirs) / clock(ours)
    against = fastest
    if row.show_all:
        against = ", ".join(
            f"{name} {clock(times[name]):.3f}" if name in times else f"{name} over {stopped[name]:.1f}"
            for name, *_ in row.rivals
        )
    target = "" if row.target is None else f"{row.target:.2g}"
    if target and ratio < row.target:
        target += " **missed**"
    return [
        row.name,
        f"{clock(ours):.3f}",
        f"{ours.megabytes:.0f}",
        against,
        f"{clock(theirs):.3f}",
        f"{theirs.megabytes:.0f}",
        f"{ratio:.2f}",
        target,
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of: {' '.join(SECTIONS)}; by default all but growth")
    parser.add_argument("--only", default="", help="only the rows whose name contains this")
    parser.add_argument("--against", default="", help="only the rivals whose name contains this")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument(
        "--peer",
        nargs=3,
        action="append",
        default=[],
        metavar=("NAME", "closest|classify", "COMMAND"),
        help="a further rival for the small standard rows",
    )
    options = parser.parse_args()
    EXTRA_PEERS.extend(
        (name, solving_command, shlex.split(command)) for name, solving_command, command in options.peer
    )
    WORK.mkdir(parents=True, exist_ok=True)
    build_nanoflann()
    for section in options.sections or list(SECTIONS)[:-1]:
        print(f"\n### {section}\n\n{HEADER}")
        for row in SECTIONS[section]():
            rivals = [rival for rival in row.rivals if options.against in rival.name]
            if options.only in row.name and rivals:
                print(f"| {' | '.join(compare(row._replace(rivals=rivals), options.repeats))} |", flush=True)


if __name__ == "__main__":
    main()
