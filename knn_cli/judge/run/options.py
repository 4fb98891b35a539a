"""The options that limit a judged program."""

from knn_cli.core.limits import HDU_MEMORY_MB, HDU_SECONDS
from knn_cli.core.options import Options, option, positive_number
from knn_cli.judge.run.runner import Limits


class RunOptions(Options):
    """The limits on each run of a judged program, and whether a presentation error passes."""

    time_limit: float = option(
        "--time-limit",
        "The CPU time that one run may use. Java gets twice that.",
        HDU_SECONDS,
        check=positive_number,
        metavar="SECONDS",
    )
    memory_limit: float = option(
        "--memory-limit",
        "The resident memory that one run may use, stack included.",
        HDU_MEMORY_MB,
        check=positive_number,
        metavar="MB",
    )
    output_limit: float = option(
        "--output-limit", "How much one run may print.", 256, check=positive_number, metavar="MB"
    )
    accept_pe: bool = option(
        "--accept-pe", "Pass an output that is wrong only in spaces or blank lines (PE).", default=False
    )

    def limits(self) -> Limits:
        """Return the limits in the form that a runner takes."""
        return Limits(self.time_limit, self.memory_limit, self.output_limit)
