"""The options that concern the process, and not its answers."""

import os

from knn_cli.core.limits import MAX_THREADS
from knn_cli.core.options import OUTPUT, SPEED, Options, integer_in, option


class ProcessOptions(Options):
    """Where the output goes, how many threads work, and whether their time is reported."""

    heading = SPEED

    output: str | None = option(
        "--output",
        "Write to this file instead of stdout. A failure leaves it untouched.",
        short="-o",
        check=os.fspath,
        metavar="FILE",
        heading=OUTPUT,
    )
    threads: int | None = option(
        "--threads",
        "Number of threads.  [default: one for each usable core]",
        check=integer_in(1, MAX_THREADS),
        metavar="N",
    )
    timed: bool = option(
        "--time", "Report on stderr how long each phase took, and which index was used.", default=False
    )
