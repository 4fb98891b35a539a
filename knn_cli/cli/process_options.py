"""The options that concern the process, and not its answers."""

import os

from knn_cli.core.limits import MAX_THREADS
from knn_cli.core.options import OUTPUT, SPEED, Options, integer_in, option


class ProcessOptions(Options):
    """Where the output goes, how many threads work, and whether their time is reported."""

    heading = SPEED

    output: str | None = option(
        "--output",
        "Write here, whole or not at all.",
        short="-o",
        check=os.fspath,
        metavar="FILE",
        heading=OUTPUT,
    )
    threads: int | None = option(
        "--threads", "[default: the usable cores]", check=integer_in(1, MAX_THREADS), metavar="N"
    )
    timed: bool = option("--time", "Report each phase's time and the index on stderr.", default=False)
